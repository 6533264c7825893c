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
  const { privateFiles, redactor } = bundle;
  const marked = frozen.changes.map((change) =>
    privateFiles.isGiven(change.path, frozen.tree.get(change.path)?.hash) ? { ...change, private: true } : change,
  );
  const whole = await createPatch(context.workspace, sandbox, frozen, redactor);
  bundle.noteChanged(
    whole.real.pairs.flatMap(({ path, after }) =>
      privateFiles.isGiven(path) ? { path, hash: null, content: after?.content } : [],
    ),
  );
  const shown = { ...frozen, changes: marked.filter((change) => !change.private) };
  let patch =
    shown.changes.length < marked.length ? await createPatch(context.workspace, sandbox, shown, redactor) : whole;
  // Once a secret in it is redacted, a private line is no longer known by its text.
  if (patch.content.includes('[redacted]') && privateFiles.maskPatch(patch.real.content) !== patch.real.content) {
    const bytes = (content: Buffer): Buffer => redactor.bytes(privateFiles.maskBytes(content));
    patch = await createPatch(context.workspace, sandbox, shown, { ...redactor, bytes });
  }
  const content = privateFiles.maskPatch(patch.content);
  const start = content.toString('utf8', 0, 4 * DIFF_CHARS + 4);
  const changes = pickChanges(marked, LIMITS.changes);
  const [modes, ignored] = [listModes(sandbox.baseline, frozen), countIgnored(frozen)];
  const facts = {
    diff: start.length > DIFF_CHARS ? `${start.slice(0, DIFF_CHARS).toWellFormed()}\n… truncated` : start,
    baseline: sandbox.baseline.fingerprint,
    outcome: patch.outcome,
    changes: [...changes],
    ...(changes.length < frozen.changes.length && { changeCount: frozen.changes.length }),
    ...(frozen.emptyFolders.length > 0 && { emptyFolders: frozen.emptyFolders.slice(0, LIMITS.changes) }),
    ...(await compareRepository(context.workspace, sandbox.baseline.repository, frozen.repository)),
    ...(modes.length > 0 && { modes: modes.slice(0, LIMITS.changes) }),
    ...(ignored.length > 0 && { ignored: ignored.slice(0, LIMITS.changes) }),
    ...(patch.scrubbed.length > 0 && { scrubbed: patch.scrubbed }),
    patch: bundle.addRedacted('changes.patch', content, patch.state, patch.bytes),
    files: copyChanged(sandbox.folder, frozen, bundle),
  };
  return { facts, diff: whole.real };
}

/** Stores what the host said and measured. */
export function keepSession(session: SessionResult, bundle: Bundle): Partial<Trial> {
  const { durationMs, usage, cost, model, received, transcript, end } = session;
  bundle.redactor.learn([session.answer, transcript?.events]);
  const answer = session.answer === '' ? undefined : bundle.addAnswer(session.answer);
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
    received,
    ...(denied.length > 0 && { denied: [...new Set(denied)].slice(0, 20) }),
    answer: answer && session.answerCut ? { ...answer, state: 'cut' } : answer,
    transcript: transcript && bundle.addTranscript(transcript),
  };
}

function copyChanged(folder: string, frozen: Frozen, bundle: Bundle): StoredCopy[] {
  // A change that is already marked comes from a stored trial, and the rebuilt sandbox lacks it.
  const written = frozen.changes.filter((item) => item.change !== 'deleted' && item.kind === 'file' && !item.private);
  let room: number = LIMITS.patchBytes;
  return pickChanges(written, LIMITS.storedFiles).flatMap(({ path }) => {
    const entry = frozen.tree.get(path);
    const bytes = Math.min(entry?.bytes ?? 0, LIMITS.storedFileBytes);
    if (bytes > room) return [];
    room -= bytes;
    const start = readStart(join(folder, path), LIMITS.storedFileBytes + MARGIN);
    return bundle.addCopy({ path, executable: entry?.executable, hash: entry?.hash, ...start });
  });
}
