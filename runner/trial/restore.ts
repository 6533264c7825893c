import { join } from 'node:path';
import { diffArrays } from 'diff/lib/diff/array.js';
import { LIMITS } from '../common/limits.ts';
import { applyPatch, restoreEmptyFolders } from '../sandbox/apply.ts';
import type { Frozen } from '../sandbox/freeze.ts';
import { freezeChanges } from '../sandbox/freeze.ts';
import { restoreModes } from '../sandbox/modes.ts';
import { fingerprintOutcome } from '../sandbox/patch.ts';
import { rewriteEntry } from '../sandbox/relocate.ts';
import { scanFolder } from '../sandbox/scan.ts';
import type { Tree } from '../schema/tree.ts';
import type { Trial } from '../schema/trial.ts';
import { REDACTED } from '../secrets/hide.ts';
import { readEvidence } from '../store/evidence.ts';
import { fingerprintVersion1, isVersion1, listScrubbedInVersion1 } from '../store/versions/v1.ts';
import type { RunContext } from './context.ts';
import type { Sandbox } from './prepare.ts';

/** Why a trial cannot be graded again. `contradicted` means that the evidence disagrees with itself, not that it is thin. */
export interface Obstacle {
  reason: string;
  contradicted?: boolean;
}

/** A stored trial's patch, and the files in which that hides paths of the machine. */
export interface StoredPatch {
  content: Buffer;
  scrubbed: string[];
  /** It hides secrets as well. */
  isRedacted: boolean;
}

export interface Restored {
  frozen: Frozen;
  /** The changed files that are not as the agent left them, since redaction took something out. */
  lost: string[];
}

/** `folder` is the run's. */
export function readPatch(folder: string, trial: Trial): StoredPatch | Obstacle {
  const { patch, baseline, changes } = trial;
  if (!patch || !baseline) return { reason: 'it has no stored patch and baseline' };
  const content = readEvidence(folder, patch);
  if (!content) return { reason: 'its patch is missing' };
  const scrubbed = isVersion1(trial) ? listScrubbedInVersion1(trial, content) : trial.scrubbed;
  if (patch.state === 'cut') return { reason: 'its patch was cut' };
  const odd = changes?.find(({ kind }) => kind === 'other');
  return odd
    ? { reason: `a patch cannot hold what the agent left at ${odd.path}` }
    : { content, scrubbed: scrubbed ?? [], isRedacted: patch.state === 'redacted' && !scrubbed };
}

export function hasSameBaseline({ folder, baseline }: Sandbox, trial: Trial): boolean {
  return trial.baseline === (isVersion1(trial) ? fingerprintVersion1(scanFolder(folder).tree) : baseline.fingerprint);
}

/** Turns a fresh sandbox into the one that the agent left. `isOthers` picks the paths that services made. */
export async function restoreWork(
  context: RunContext,
  sandbox: Sandbox,
  { trial, patch }: { trial: Trial; patch: StoredPatch },
  isOthers: (path: string) => boolean,
): Promise<Restored | Obstacle> {
  if (patch.isRedacted) return restoreRedacted(context, sandbox, { trial, patch }, isOthers);
  const { folder, baseline } = sandbox;
  const freeze = (): Promise<Frozen> => freezeChanges(folder, baseline, isOthers);
  const { places } = context.createRedactor(folder);
  // The report names these paths, so only those that a scan found are touched.
  const listScrubbed = (tree: Tree): string[] => patch.scrubbed.filter((path) => tree.get(path)?.hash);
  const contradict = (reason: string): Obstacle => ({ reason, contradicted: patch.scrubbed.length === 0 });

  // The patch was taken between files whose paths were already hidden.
  const originalLines = new Map<string, string>();
  const hideLine = (line: string): string => {
    const hidden = places(Buffer.from(line, 'latin1')).toString('latin1');
    originalLines.set(hidden, line);
    return hidden;
  };
  for (const path of listScrubbed(baseline.tree)) rewriteLines(join(folder, path), hideLine);
  const fault = await applyPatch(context.workspace, folder, patch.content);
  if (fault !== undefined) return contradict(`its patch does not apply: ${fault}`);
  restoreEmptyFolders(folder, trial.emptyFolders ?? [], isOthers);

  const frozen = await freeze();
  const outcome = isVersion1(trial)
    ? fingerprintVersion1(scanFolder(folder, { skip: isOthers }).tree)
    : fingerprintOutcome(baseline, frozen);
  // Version 1 hashed the paths that its patch hides.
  const isUnknowable = isVersion1(trial) && patch.scrubbed.length > 0;
  if (outcome !== trial.outcome && !isUnknowable)
    return contradict('its patch does not give the files that were graded');

  const showLine = (line: string): string =>
    originalLines.get(line) ?? line.replaceAll('<sandbox>', () => Buffer.from(folder).toString('latin1'));
  for (const path of listScrubbed(frozen.tree)) rewriteLines(join(folder, path), showLine);
  const wasRestored = restoreModes(folder, baseline, frozen, trial.modes ?? []);
  return { frozen: wasRestored || patch.scrubbed.length > 0 ? await freeze() : frozen, lost: [] };
}

/** The patch was taken between redacted files. A secret on a line that the agent left alone comes back from the baseline. */
async function restoreRedacted(
  context: RunContext,
  { folder, baseline }: Sandbox,
  { trial, patch }: { trial: Trial; patch: StoredPatch },
  isOthers: (path: string) => boolean,
): Promise<Restored | Obstacle> {
  const freeze = (): Promise<Frozen> => freezeChanges(folder, baseline, isOthers);
  const redactor = context.createRedactor(folder);
  const changed = (trial.changes ?? []).map(({ path }) => path);
  const originals = new Map<string, { real: Buffer; hidden: Buffer }>();
  for (const path of new Set(changed.filter((path) => baseline.tree.get(path)?.hash))) {
    rewriteEntry(join(folder, path), (real) => {
      const hidden = redactor.bytes(real);
      if (hidden !== real) originals.set(path, { real, hidden });
      return hidden;
    });
  }
  const obstacle = { reason: 'its patch was redacted' };
  if ((await applyPatch(context.workspace, folder, patch.content)) !== undefined) return obstacle;
  restoreEmptyFolders(folder, trial.emptyFolders ?? [], isOthers);

  const patched = await freeze();
  const touched = new Set(originals.keys());
  for (const path of new Set([...touched, ...patched.changes.map(({ path }) => path)])) {
    if (!patched.tree.get(path)?.hash) continue;
    rewriteEntry(join(folder, path), (content) => {
      if (content.toString('latin1').replaceAll('\0', '').includes(REDACTED)) touched.add(path);
      const original = originals.get(path);
      return original ? showLines(content, original) : content;
    });
  }
  const frozen = await freeze();
  const isExact = fingerprintOutcome(baseline, frozen) === trial.outcome;
  const found = new Set(frozen.changes.map(({ path }) => path));
  const isWhole = (path: string): boolean => trial.files?.find((copy) => copy.path === path)?.state !== 'redacted';
  const lost = changed.filter(
    (path) => touched.has(path) || !found.has(path) || !isWhole(path) || path.includes(REDACTED),
  );
  if (!isExact && (lost.length === 0 || trial.changeCount)) return obstacle;
  const wasRestored = restoreModes(folder, baseline, frozen, trial.modes ?? []);
  return { frozen: wasRestored ? await freeze() : frozen, lost: isExact ? [] : lost };
}

/** Redaction keeps each line's number, so each line that is still as in `hidden` is the same line of `real`. */
function showLines(content: Buffer, { real, hidden }: { real: Buffer; hidden: Buffer }): Buffer {
  const split = (bytes: Buffer): string[] => bytes.toString('latin1').split('\n');
  const realLines = split(real);
  const parts = diffArrays(split(hidden), split(content), { maxEditLength: LIMITS.changes });
  let at = 0;
  const lines = parts?.flatMap(({ added, removed, value }) => {
    if (added) return value;
    at += value.length;
    return removed ? [] : realLines.slice(at - value.length, at);
  });
  return lines ? Buffer.from(lines.join('\n'), 'latin1') : content;
}

function rewriteLines(file: string, rewrite: (line: string) => string): void {
  rewriteEntry(file, (content) =>
    Buffer.from(content.toString('latin1').split('\n').map(rewrite).join('\n'), 'latin1'),
  );
}
