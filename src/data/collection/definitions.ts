import settings from 'virtual:trialbook/settings';
import { createPacksLoader, packEntrySchema } from '../../packs/loader.ts';
import { runEntrySchema } from './run-entry.ts';
import { createRunsLoader } from './runs-loader.ts';

/** The content collections. Astro loads them for the development server, and renderer/collections.ts for a build. */
export const DEFINITIONS = {
  runs: { loader: createRunsLoader(settings), schema: runEntrySchema },
  packs: { loader: createPacksLoader(settings.content), schema: packEntrySchema },
};
