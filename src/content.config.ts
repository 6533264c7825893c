import { defineCollection } from 'astro:content';
import { DEFINITIONS } from './data/collection/definitions.ts';

export const collections = {
  runs: defineCollection(DEFINITIONS.runs),
  packs: defineCollection(DEFINITIONS.packs),
};
