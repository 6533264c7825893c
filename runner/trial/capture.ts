import { join } from 'node:path';
import { LIMITS } from '../common/limits.ts';
import type { SessionResult } from '../hosts/host.ts';
import { readStart } from '../process/open-file.ts';
import { countIgnored, type Frozen, pickChanges } from '../sandbox/freeze.ts';
import { listModes } from '../sandbox/modes.ts';
import type { Patch } from '../sandbox/patch.ts';
import { createPatch } from '../sandbox/patch.ts';
import { compareRepository } from '../sandbox/repository.ts';
import type { StoredCopy } from '../schema/stored-file.ts';
import type { Trial } from '../schema/trial.ts';
import { totalTokens } from '../schema/trial.ts';
import type { Bundle } from '../store/bundle.ts';
import type { RunContext } from './context.ts';
import type { Sandbox } from './prepare.ts';

/** Atlante's `diff` field. */
const DIFF_CHARS = 20_000;

/** More is read than is stored, so that redaction sees the whole of a secret that the cut would split. */
const MARGIN = 64 * 1024;

/** Stores what the agent did to the files. This must come before any check runs. */
export async function captureChanges(
  context: RunContext,
  sandbox: Sandbox,
  frozen: Frozen,
  bundle: Bundle,
): Promise<{ facts: Partial<Trial>; diff: Patch['real'] }> {
  const patch = await createPatch(context.workspace, sandbox, frozen, bundle.redactor);
  const start = patch.content.toString('utf8', 0, 4 * DIFF_CHARS + 4);
  const changes = pickChanges(frozen.changes, LIMITS.changes);
  const [modes, ignored] = [listModes(sandbox.baseline, frozen), countIgnored(frozen)];
  const facts = {
    diff: start.length > DIFF_CHARS ? `${start.slice(0, DIFF_CHARS).toWellFormed()}\n… truncated` : start,
    baseline: sandbox.baseline.fingerprint,
    outcome: patch.outcome,
    changes: [...changes],
    ...(changes.length < frozen.changes.length && { changeCount: frozen.changes.length }),
    ...(frozen.emptyFolders.length > 0 && { emptyFolders: frozen.emptyFolders.slice(0, LIMITS.changes) }),
    ...(await compareRepository(context.workspace, sandbox.folder, sandbox.baseline.repository)),
    ...(modes.length > 0 && { modes: modes.slice(0, LIMITS.changes) }),
    ...(ignored.length > 0 && { ignored: ignored.slice(0, LIMITS.changes) }),
    ...(patch.scrubbed.length > 0 && { scrubbed: patch.scrubbed }),
    patch: bundle.addRedacted('changes.patch', patch.content, patch.state, patch.bytes),
    files: copyChanged(sandbox.folder, frozen, bundle),
  };
  return { facts, diff: patch.real };
}

/** Stores what the host said and measured. */
export function keepSession(session: SessionResult, bundle: Bundle): Partial<Trial> {
  const { durationMs, usage, cost, model, transcript, end } = session;
  const answer = session.answer === '' ? undefined : bundle.add('answer.txt', Buffer.from(session.answer));
  const denied = (transcript?.events ?? []).flatMap((event) =>
    event.type === 'tool' && event.status === 'denied'
      ? bundle.quote(`${event.tool} ${event.target ?? ''}`.trim(), 200)
      : [],
  );
  return {
    durationMs,
    ...(usage && { tokens: totalTokens(usage), usage }),
    ...(!usage && end.status !== 'fault' && { budgetUnmonitored: true }),
    cost,
    model,
    ...(denied.length > 0 && { denied: [...new Set(denied)].slice(0, 20) }),
    answer: answer && session.answerCut ? { ...answer, state: 'cut' } : answer,
    transcript: transcript && bundle.addTranscript(transcript),
  };
}

function copyChanged(folder: string, frozen: Frozen, bundle: Bundle): StoredCopy[] {
  const written = frozen.changes.filter(({ change, kind }) => change !== 'deleted' && kind === 'file');
  let room: number = LIMITS.patchBytes;
  return pickChanges(written, LIMITS.storedFiles).flatMap(({ path }) => {
    const entry = frozen.tree.get(path);
    const bytes = Math.min(entry?.bytes ?? 0, LIMITS.storedFileBytes);
    if (bytes > room) return [];
    room -= bytes;
    const start = readStart(join(folder, path), LIMITS.storedFileBytes + MARGIN);
    return bundle.addCopy({ path, executable: entry?.executable, ...start });
  });
}
