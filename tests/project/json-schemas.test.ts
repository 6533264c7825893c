import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { configSchema } from '../../runner/project/config-schema.ts';
import { generateJsonSchemas } from '../../runner/project/json-schemas.ts';
import { scenarioSchema } from '../../runner/project/scenario-schema.ts';
import { REPOSITORY, scenario } from '../support/project.ts';

const FOLDER = join(REPOSITORY, 'public/schema');
const read = (name) => JSON.parse(readFileSync(join(FOLDER, name), 'utf8'));

const CONFIG = {
  content: 'content',
  eval: { host: 'mine', scenarios: '*.json', include: ['a'], env: ['A'], budget: { trials: 900, maxCostUsd: 0.5 } },
  hosts: { mine: { command: ['sh', '{root}/agent.sh'] } },
  harness: { files: ['.\\CLAUDE.md'] },
  site: { title: 'T', url: 'https://example.org', base: '/evals/' },
  packs: ['./packs/review'],
};
const SCENARIO = scenario({
  task: { fixture: { commit: 'abcdef1' }, setup: [] },
  checks: [
    { type: 'command', run: ['true'] },
    { type: 'file-contains', path: './a', pattern: 'b', negate: true },
    { type: 'json-value', path: 'a', pointer: '/b', equals: { c: [null] } },
    { type: 'diff-allowlist', allow: [] },
    { type: 'skill-used', skill: 'a' },
  ],
});

test('public/schema is current; npm run schemas writes it', () => {
  expect(Object.fromEntries(readdirSync(FOLDER).map((name) => [name, read(name)]))).toEqual(generateJsonSchemas());
});

describe.each([
  ['trialbook.json', configSchema, CONFIG],
  ['scenario.json', scenarioSchema, SCENARIO],
])('%s', (name, schema, example) => {
  const accepts = new Ajv({ strict: false, validateFormats: false }).compile(read(name));

  test('accepts a full example and refuses an unknown key', () => {
    expect([schema.safeParse(example).success, accepts(example)]).toEqual([true, true]);
    expect(accepts({ ...example, extra: 1 })).toBe(false);
  });

  test('accepts each variation that zod accepts', async () => {
    const values = fc.oneof(fc.constantFrom(undefined, '', 'a', './a/', 0, 1, 51, true, [], {}), fc.jsonValue());
    const outcomes = await fc.sample(fc.tuple(fc.constantFrom(...listPaths(example)), values), {
      seed: 3,
      numRuns: 1500,
    });
    const valid = outcomes
      .map(([path, value]) => replace(example, path, value))
      .filter((document) => schema.safeParse(document).success);
    expect(valid.length).toBeGreaterThan(50);
    expect(valid.filter((document) => !accepts(document))).toEqual([]);
  });
});

function listPaths(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[key], ...listPaths(inner).map((path) => [key, ...path])]);
}

function replace(document, path, value) {
  const copy = structuredClone(document);
  path.slice(0, -1).reduce((holder, key) => holder[key], copy)[path.at(-1)] = value;
  return JSON.parse(JSON.stringify(copy));
}
