import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { ignoreFailure } from '../common/failures.ts';
import { pickVariables } from '../process/environment.ts';
import { readStart } from '../process/open-file.ts';
import type { FileContent } from '../schema/files.ts';
import type { Tree } from '../schema/tree.ts';
import { findSecretFields, findSecretsInFile, findSecretVariables, isSettingsFile } from '../secrets/find.ts';
import type { ScenarioInputs } from './inputs.ts';

type File = Pick<FileContent, 'path' | 'content'>;

/** How much of a fixture is searched beforehand. Any text that a trial brings out of the rest is searched when it is stored. */
const SEARCHED_BYTES = { file: 256 * 1024, settings: 8 * 1024 * 1024, other: 1024 * 1024 };

const DEPENDENCIES = /(^|\/)(node_modules|site-packages|vendor|\.git)\//;

/** Credentials in Trialbook's own environment, which setup may print. */
export function listOwnSecrets(): string[] {
  return findSecretFields(pickVariables(Object.keys(process.env)), 'settings');
}

export interface SecretSources {
  harness?: readonly File[];
  /** Of fixtures, and the hidden files. */
  files?: readonly File[];
  /** Prompts, commands and checks. */
  scenarios?: unknown;
  /** The variables that `eval.env` or a check names. */
  names?: string[];
}

export function findSecrets({ harness = [], files = [], scenarios, names = [] }: SecretSources): string[] {
  return [
    ...new Set([
      ...harness.flatMap((file) => findSecretsInFile(file, true)),
      ...files.flatMap((file) => findSecretsInFile(file)),
      ...findSecretFields(scenarios, 'text'),
      ...findSecretVariables(pickVariables(names), names),
    ]),
  ];
}

/** Of a project's own folder, which is too large to search whole: the files that hold its variables. */
export function readEnvFiles(root: string): File[] {
  return globSync(['**/.env*', '**/*.env'], {
    cwd: root,
    dot: true,
    deep: 3,
    ignore: ['**/{.git,node_modules}/**'],
  }).flatMap(
    (path) => ignoreFailure(() => ({ path, content: readStart(join(root, path), SEARCHED_BYTES.file).content })) ?? [],
  );
}

/** The commits of one repository share most of their files, so `searched` keeps those that were seen. */
export function listSources(inputs: readonly ScenarioInputs[], searched: Tree): SecretSources {
  const fixtures = new Map(inputs.map(({ fixture }) => [fixture.fingerprint, fixture]));
  const files = [...fixtures.values()].flatMap(({ folder, tree }) => {
    const unseen = new Map([...tree].filter(([path, { hash }]) => searched.get(path)?.hash !== hash));
    for (const [path, entry] of unseen) searched.set(path, entry);
    return readLikelyFiles(folder, unseen);
  });
  return {
    files: [
      ...files,
      ...inputs.flatMap(({ hidden }) => hidden.filter(({ content }) => content.length <= SEARCHED_BYTES.file)),
    ],
    scenarios: inputs.map(({ scenario: { task, checks }, changes }) => [task, checks, changes?.toString()]),
  };
}

/** The files of a folder that may hold credentials, less those that `searched` has too. Those near the root come first. */
export function readLikelyFiles(folder: string, tree: Tree, searched?: Tree): File[] {
  const room = { ...SEARCHED_BYTES };
  const candidates: { path: string; bytes: number; depth: number }[] = [];
  for (const [path, { kind, bytes, hash }] of tree) {
    if (kind !== 'file' || bytes > room.file || DEPENDENCIES.test(path)) continue;
    if (!hash || searched?.get(path)?.hash !== hash) candidates.push({ path, bytes, depth: path.split('/').length });
  }
  return candidates
    .sort((a, b) => a.depth - b.depth || a.bytes - b.bytes)
    .flatMap(({ path, bytes }) => {
      // What else setup makes is built from code that was searched already.
      const kind = isSettingsFile(path) ? 'settings' : searched ? undefined : 'other';
      // Opening a file costs about as much as searching a kilobyte.
      if (!kind || room[kind] < bytes + 1024) return [];
      room[kind] -= bytes + 1024;
      return ignoreFailure(() => ({ path, content: readStart(join(folder, path), bytes).content })) ?? [];
    });
}
