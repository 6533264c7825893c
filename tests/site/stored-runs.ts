import { join } from 'node:path';
import { checkSchema } from '../../runner/checks/registry.ts';
import { fingerprint } from '../../runner/schema/fingerprint.ts';
import { Bundle } from '../../runner/store/bundle.ts';
import { attemptFolder } from '../../runner/store/layout.ts';
import { createRedactor } from '../../runner/store/redact.ts';
import { createRun } from '../../runner/store/writer.ts';

const CHECK = checkSchema.parse({ type: 'file-exists', path: 'review.md' });

const startOf = (day) => new Date(Date.UTC(2026, 0, day, 9)).toISOString();

export const nameRun = (day) =>
  `${startOf(day).slice(0, 19).replaceAll(':', '-')}-${day.toString(16).padStart(4, '0')}`;

/**
 * Stores a run under `root`/content through the store's writer, for what the CLI would be slow to make or never makes.
 * `day` places it in January 2026 and gives its id. `scenarios` has a list of trials for each name; a trial is a verdict,
 * or fields of its record with `files`, `patch` and `events` as their content. A `status` of running leaves it unfinished.
 */
export async function storeRun(
  root,
  { day = 1, scenarios = { review: ['pass'] }, harness = 'Review.\n', ...options } = {},
) {
  const { status = 'complete', stopReason, meta, stale, task = 'Review invoice.js.', ...rest } = options;
  const startedAt = startOf(day);
  const redactor = createRedactor([]);
  const bundle = new Bundle('harness', redactor);
  const files = [bundle.addCopy({ path: 'AGENTS.md', content: Buffer.from(harness) })];
  const trials = Math.max(1, ...Object.values(scenarios).map(({ length }) => length));
  const planned = {
    task: { fixture: 'eval/fixture', prompt: task },
    checks: [CHECK],
    timeoutMs: 60_000,
    fixture: { files: ['invoice.js'], count: 1 },
    fingerprints: { fixture: fingerprint('fixture'), task: fingerprint(task), checks: fingerprint(CHECK) },
  };
  const config = { trials, timeoutMs: 60_000, maxSessions: 1000, maxTokens: 100_000 };
  const plan = {
    runId: nameRun(day),
    formatVersion: 1,
    status: 'running',
    startedAt,
    meta: { atlante: 'trialbook@0.0.0', host: 'opencode', model: 'test/small', modelVersion: 'small', config, ...meta },
    harness: { fingerprint: fingerprint(harness), stale, files },
    scenarios: Object.fromEntries(Object.keys(scenarios).map((name) => [name, planned])),
    ...rest,
  };
  const writer = await createRun(join(root, 'content/runs'), plan, bundle.files);
  for (const [scenario, list] of Object.entries(scenarios)) {
    for (const [i, trial] of list.entries()) {
      const evidence = new Bundle(attemptFolder({ scenario, i }, 1), redactor);
      const record = recordTrial(typeof trial === 'string' ? { verdict: trial } : trial, evidence);
      await writer.addAttempt(scenario, { i, ...record }, evidence.files);
    }
  }
  if (status === 'running') writer.release();
  else writer.finish(status, stopReason);
  return { id: plan.runId, folder: writer.folder };
}

function recordTrial({ verdict = 'pass', files = {}, patch, events, ...rest }, evidence) {
  const found = { path: 'review.md', exists: verdict === 'pass' };
  const isChecked = verdict === 'pass' || verdict === 'fail';
  return {
    verdict,
    durationMs: 1500,
    tokens: 1200,
    cost: 0.02,
    checks: isChecked ? [{ index: 0, type: CHECK.type, verdict, evidence: found, definition: CHECK }] : undefined,
    changes: Object.keys(files).map((path) => ({ path, change: 'added', kind: 'file' })),
    files: Object.entries(files).map(([path, text]) => evidence.addCopy({ path, content: Buffer.from(text) })),
    patch: patch === undefined ? undefined : evidence.add('changes.patch', Buffer.from(patch)),
    transcript: events && evidence.addTranscript({ events, complete: true }),
    ...rest,
  };
}
