import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { LIMITS } from '../common/limits.ts';
import { sha256 } from '../schema/fingerprint.ts';
import type { StoredFile } from '../schema/stored-file.ts';
import type { Entry } from '../schema/tree.ts';
import type { Redactor } from '../store/redact.ts';
import { type Baseline, fingerprintEntries, readContent } from './baseline.ts';
import { type Diff, diffFiles, type FilePair, type FileVersion } from './diff.ts';
import { type Frozen, pickChanges } from './freeze.ts';
import type { Workspace } from './workspace.ts';

export interface Patch {
  content: Buffer;
  state: StoredFile['state'];
  /** The size of the unredacted patch, with the files that it leaves out. */
  bytes: number;
  /** The files in which it hides paths of the machine, if it hides nothing else. */
  scrubbed: string[];
  /** Of the baseline and the changes, with those paths hidden. */
  outcome: string;
  /** Unredacted, for the checks. */
  real: { content: Buffer; pairs: FilePair[] };
}

/**
 * The agent's changes as a patch that `git apply` takes. Both sides are redacted before they are compared, since a
 * binary patch would hide a secret from a later search.
 */
export async function createPatch(
  workspace: Workspace,
  { folder, baseline }: { folder: string; baseline: Baseline },
  frozen: Frozen,
  redactor: Redactor,
): Promise<Patch> {
  const pairs: FilePair[] = [];
  let room = 2 * LIMITS.patchBytes;
  let omitted = 0;
  let cut = frozen.changes.length > LIMITS.changes;
  const sized = pickChanges(frozen.changes, LIMITS.changes).map(({ path }) => {
    const [before, after] = [baseline.tree.get(path), frozen.tree.get(path)];
    return { path, before, after, bytes: (before?.bytes ?? 0) + (after?.bytes ?? 0) };
  });
  for (const { path, before, after, bytes } of sized.sort((a, b) => a.bytes - b.bytes)) {
    if (before?.kind === 'other' || after?.kind === 'other') continue;
    const fits = bytes <= room;
    const old = fits ? toVersion(before, baseline.read(path)) : undefined;
    const now = fits ? toVersion(after, readContent(join(folder, path), after)) : undefined;
    if ((before && !old) || (after && !now)) {
      cut = true;
      omitted += bytes;
    } else {
      room -= bytes;
      pairs.push({ path, before: old, after: now });
    }
  }
  const real = await diffFiles(workspace, pairs);
  const diffOf = async (others: FilePair[], ...known: [FilePair[], Diff][]): Promise<Diff> =>
    known.find(([list]) => isDeepStrictEqual(list, others))?.[1] ?? diffFiles(workspace, others);
  const scrubbedPairs = pairs.map((pair) => redactPair(pair, redactor.places, pair.path));
  const safePairs = pairs.map((pair) => redactPair(pair, redactor.bytes, redactor.text(pair.path)));
  const scrubbed = await diffOf(scrubbedPairs, [pairs, real]);
  const safe = await diffOf(safePairs, [pairs, real], [scrubbedPairs, scrubbed]);

  const isLike = (other: Diff): boolean =>
    other === safe || withoutHashes(other.content) === withoutHashes(safe.content);
  const rewritten = isLike(scrubbed) ? scrubbedPairs.filter((pair, index) => pair !== pairs[index]) : [];
  const hashes = new Map(rewritten.flatMap(({ path, after }) => (after ? [[path, sha256(after.content)]] : [])));
  return {
    content: safe.content,
    state: cut || safe.cut ? 'cut' : isLike(real) ? 'whole' : 'redacted',
    bytes: real.content.length + omitted,
    scrubbed: rewritten.map(({ path }) => path),
    outcome: fingerprintOutcome(baseline, frozen, hashes),
    real: { content: real.content, pairs },
  };
}

/** `hashes` stand in for those of some changed files. */
export function fingerprintOutcome(baseline: Baseline, frozen: Frozen, hashes = new Map<string, string>()): string {
  const entries = frozen.changes.map(({ path }): [string, Entry | undefined] => {
    const entry = frozen.tree.get(path);
    return [path, entry && { ...entry, hash: hashes.get(path) ?? entry.hash }];
  });
  return fingerprintEntries(entries, baseline.fingerprint);
}

function toVersion(entry: Entry | undefined, content: Buffer | undefined): FileVersion | undefined {
  return entry && content && { content, link: entry.kind === 'link', executable: entry.executable };
}

/** Returns the same pair when it holds nothing to hide. */
function redactPair(pair: FilePair, redact: (content: Buffer) => Buffer, path: string): FilePair {
  const [before, after] = [pair.before, pair.after].map(
    (version) => version && { ...version, content: redact(version.content) },
  );
  const same = path === pair.path && before?.content === pair.before?.content && after?.content === pair.after?.content;
  return same ? pair : { path, before, after };
}

/** A secret outside every hunk changes only the hashes and the hunks' headings, and the patch still applies. */
function withoutHashes(patch: Buffer): string {
  return patch.toString('latin1').replace(/^index \w+\.\.\w+.*\n(?!GIT binary patch)|(?<=^@@ [-+\d, ]+ @@).*/gm, '');
}
