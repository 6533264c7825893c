import { join } from 'node:path';
import { collectErrors, dropRepeats } from '../../common/collect-errors.ts';
import { type Diagnostic, error, throwIfErrors } from '../../common/diagnostic.ts';
import { compareText, decodeText } from '../../common/text.ts';
import { inspect, listPrefixes } from '../../disk/disk.ts';
import { sha256 } from '../../schema/fingerprint.ts';
import { fingerprintSources } from '../fingerprints.ts';
import type { NativeHost } from '../hosts.ts';
import { type Compiled, compile } from '../render/compile.ts';
import type { Sources } from '../sources/sources.ts';
import { checkAbsent } from './built.ts';
import {
  formatManifest,
  formatRecord,
  manifestPath,
  matchesEntry,
  readManifest,
  readOwned,
  recordPath,
} from './manifest.ts';
import type { ManifestEntry } from './manifest-schema.ts';
import { isSame, toNativeFile } from './native.ts';

const UNSAFE = 'materialization-unsafe-path';

/** One file to write, or without `content`, to remove. */
export interface Change {
  host: NativeHost;
  path: string;
  content?: Buffer;
  /** A manifest or its record, which the output does not mention. */
  bookkeeping?: boolean;
}

export interface BuildPlan {
  /** In the order in which to make them: each host's manifest comes after its files. */
  changes: Change[];
  /** Every file that the build owns afterwards. */
  owned: ManifestEntry[];
  warnings: Diagnostic[];
}

/** Works out a whole build before anything is written. Throws InputError with all that stands in its way. */
export function planBuild(sources: Sources): BuildPlan {
  const compiled = compile(sources);
  throwIfErrors(compiled.diagnostics);
  const diagnostics = [...compiled.diagnostics];
  const origin = fingerprintSources(sources);
  const plans = sources.hosts.flatMap(
    (host) => collectErrors(diagnostics, () => planHost(sources, compiled, host, origin)) ?? [],
  );
  const owned = plans.flatMap((plan) => plan.owned);
  const warnings = dropRepeats([...diagnostics, ...plans.flatMap((plan) => plan.warnings), ...checkShared(owned)]);
  throwIfErrors(warnings);
  return { changes: plans.flatMap((plan) => plan.changes), owned, warnings };
}

function planHost(sources: Sources, compiled: Compiled, host: NativeHost, origin: string): BuildPlan {
  const { root } = sources.resolver.home;
  const earlier = readManifest(root, host, 'materialization-invalid-manifest') ?? [];
  const isAbsent = (entry: ManifestEntry): boolean => compiled.absent.some((absent) => isSame(absent, entry));
  const kept = earlier.filter((entry) => isAbsent(entry) && inspect(join(root, entry.path)));
  const wanted = compiled.prompts.map((prompt) => toNativeFile(prompt, host, sources.outDirs));
  const paths = new Set([...wanted, ...earlier.filter((entry) => !kept.includes(entry))].map(({ path }) => path));
  const warnings = checkAbsent(compiled, kept);
  const changes: Change[] = [];

  for (const path of [...paths].sort(compareText)) {
    const content = wanted.find((file) => file.path === path)?.content;
    const entry = earlier.find((listed) => listed.path === path);
    const current = collectErrors(warnings, () => readOwned(root, path, UNSAFE));
    if (entry && current && content && decodeText(current) === decodeText(content)) continue;
    if (current && !(entry && matchesEntry(current, entry))) warnings.push(describeConflict(root, path, entry));
    else if (current || content) changes.push({ host, path, content });
    warnings.push(...checkParents(root, path));
  }

  const owned = [
    ...wanted.map(({ kind, id, path, content }) => ({ kind, id, path, sha256: sha256(content) })),
    ...kept,
  ];
  const books = { [recordPath(host)]: formatRecord(owned, origin), [manifestPath(host)]: formatManifest(host, owned) };
  for (const [path, content] of Object.entries(books)) {
    if (!readOwned(root, path, UNSAFE)?.equals(content)) changes.push({ host, path, content, bookkeeping: true });
    warnings.push(...checkParents(root, path));
  }
  return { changes, owned, warnings };
}

function describeConflict(root: string, path: string, entry: ManifestEntry | undefined): Diagnostic {
  const at = { file: join(root, path) };
  return entry
    ? error('materialization-drift', `${path} was edited after it was built, and a build would lose the edit.`, {
        at,
        next: 'Move the edit to the sources, then delete the file.',
      })
    : error('materialization-collision', `${path} already exists, and was not written by a build.`, {
        at,
        next: 'Move or delete it, or give the agent or skill another id.',
      });
}

function checkParents(root: string, path: string): Diagnostic[] {
  const blocker = listPrefixes(path).find((prefix) => prefix !== path && inspect(join(root, prefix))?.isFile());
  if (!blocker) return [];
  const details = { at: { file: join(root, blocker) }, next: 'Move or delete it.' };
  return [error('materialization-collision', `${blocker} is a file, where the build needs a folder.`, details)];
}

function checkShared(owned: ManifestEntry[]): Diagnostic[] {
  const shared = [...Map.groupBy(owned, ({ path }) => path)].filter(([, entries]) => entries.length > 1);
  const next = `Change "outDir" in "options", which is for OpenCode's files alone.`;
  return shared.map(([path]) => error('materialization-collision', `Both hosts would write ${path}.`, { next }));
}
