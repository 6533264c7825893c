import { defineCollection } from 'astro:content';
import settings from 'virtual:trialbook/settings';
import { runEntrySchema } from './data/collection/run-entry.ts';
import { createRunsLoader } from './data/collection/runs-loader.ts';
import { createPacksLoader, packEntrySchema } from './packs/loader.ts';

export const collections = {
  runs: defineCollection({ loader: createRunsLoader(settings), schema: runEntrySchema }),
  packs: defineCollection({ loader: createPacksLoader(settings.content), schema: packEntrySchema }),
};
