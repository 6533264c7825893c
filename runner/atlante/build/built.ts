import { join } from 'node:path';
import { collectErrors } from '../../common/collect-errors.ts';
import { type Diagnostic, error, InputError, throwIfErrors } from '../../common/diagnostic.ts';
import { locate } from '../../document/json-node.ts';
import type { NativeHost } from '../hosts.ts';
import type { Compiled } from '../render/compile.ts';
import type { Sources } from '../sources/sources.ts';
import { manifestPath, matchesEntry, readManifest, readOwned } from './manifest.ts';
import type { ManifestEntry } from './manifest-schema.ts';
import { isSame, type NativeFile, toNativeFile } from './native.ts';

const UNVERIFIED = 'native-outputs-not-verified';

export type BuiltFile = NativeFile & ManifestEntry;

/** The files of a host's manifest as they stand, each checked against its hash. Undefined when nothing was built. */
export function readBuiltFiles(
  root: string,
  host: NativeHost,
  only?: (entry: ManifestEntry) => boolean,
): BuiltFile[] | undefined {
  const faults: Diagnostic[] = [];
  const entries = readManifest(root, host, UNVERIFIED)?.filter(only ?? Boolean);
  const files = entries?.flatMap((entry) => collectErrors(faults, () => readEntry(root, entry)) ?? []);
  throwIfErrors(faults);
  return files;
}

/** What a build would leave, in memory: the rendered files, and those of `root` that only Atlante can render. */
export function previewBuild(sources: Sources, compiled: Compiled, host: NativeHost, root: string): NativeFile[] {
  const isAbsent = (entry: ManifestEntry): boolean => compiled.absent.some((absent) => isSame(absent, entry));
  const kept = compiled.absent.length > 0 ? collectErrors([], () => readBuiltFiles(root, host, isAbsent)) : undefined;
  return [...compiled.prompts.map((prompt) => toNativeFile(prompt, host, sources.outDirs)), ...(kept ?? [])];
}

/** A reference to a ready-made instance is an error, unless Atlante has already built what it would give. */
export function checkAbsent({ absent }: Compiled, built: Pick<ManifestEntry, 'kind' | 'id'>[]): Diagnostic[] {
  return absent.flatMap(({ fault, ...identity }): Diagnostic[] => {
    if (fault?.severity !== 'error' || !built.some((file) => isSame(file, identity))) return fault ? [fault] : [];
    const message = `${fault.message} The ${identity.kind} "${identity.id}" stays as it was built.`;
    return [{ ...fault, severity: 'warning', message }];
  });
}

export function describeUnbuilt(root: string, host: NativeHost): Diagnostic {
  const message = `The harness has not been built for ${host}: there is no ${manifestPath(host)} in ${root}.`;
  return error(UNVERIFIED, message, { next: 'Run: trialbook build' });
}

export function checkMaterialized({ hosts, own }: Sources, host: NativeHost): Diagnostic[] {
  if (hosts.includes(host)) return [];
  const message = `The harness is built for ${hosts.join(' and ')}, not for ${host}.`;
  const next = `Write "hosts": ${JSON.stringify([...hosts, host])} (it needs the v0.2 "$schema"), then run: trialbook build`;
  return [error('eval-host-not-materialized', message, { at: locate(own, ['hosts']), next })];
}

function readEntry(root: string, entry: ManifestEntry): BuiltFile {
  const content = readOwned(root, entry.path, UNVERIFIED);
  if (content && matchesEntry(content, entry)) return { ...entry, content, executable: false };
  const [fault, next] = content
    ? ['was edited after the build', 'Move the edit to the sources, delete the file, and run: trialbook build']
    : ['is missing', 'Run: trialbook build'];
  const at = { file: join(root, entry.path) };
  throw new InputError(error(UNVERIFIED, `The built file ${entry.path} ${fault}.`, { at, next }));
}
