import { join } from 'node:path';
import { checkSchema } from '../../runner/checks/registry.ts';
import { fingerprint } from '../../runner/schema/fingerprint.ts';
import { summarizeRun } from '../../runner/stats/summarize.ts';
import { deriveReport } from '../../runner/store/derive.ts';
import { createRun } from '../../runner/store/writer.ts';

const VERDICTS = { p: 'pass', f: 'fail', t: 'timeout', b: 'budget-exceeded', o: 'infra-error', s: 'skipped-budget' };
const CHECK = checkSchema.parse({ type: 'file-contains', path: 'review.md', pattern: 'quantity' });

let made = 0;

/** `passed` passes, then failures up to `graded`. */
export const trialsOf = (passed, graded) => 'p'.repeat(passed) + 'f'.repeat(graded - passed);

/**
 * A report, each a minute after the last. A scenario is a letter of VERDICTS for each trial, or `{ trials, … }` with
 * more of its plan. `changes` replaces keys of the plan, and `changes.meta` those of its meta.
 */
export function makeReport(scenarios, changes = {}) {
  const { plan, attempts } = makeRecords(scenarios, changes);
  return deriveReport(plan, attempts);
}

export const makeSummary = (scenarios, changes) => summarizeRun(makeReport(scenarios, changes));

/** Stores such a run in a project's `content/runs`, through the real writer. */
export async function storeRun(project, scenarios, changes = {}) {
  const { plan, attempts } = makeRecords(scenarios, changes);
  const writer = await createRun(join(project.root, 'content/runs'), { ...plan, status: 'running' }, new Map());
  for (const { scenario, trial } of attempts) await writer.addAttempt(scenario, trial);
  return plan.status === 'running' ? writer : writer.finish(plan.status);
}

/** The same report as Atlante would have written it. */
export function asAtlante({ runId, meta, scenarios }) {
  const strip = ([name, { trials, passRate }]) => [name, { trials, passRate }];
  return { runId, meta, scenarios: Object.fromEntries(Object.entries(scenarios).map(strip)) };
}

function makeRecords(scenarios, changes) {
  const entries = Object.entries(scenarios).map(([name, one]) => [name, one.trials ? one : { trials: one }]);
  const startedAt = changes.startedAt ?? new Date(Date.UTC(2026, 0, 1, 0, made)).toISOString();
  const trials = Math.max(1, ...entries.map(([, one]) => one.trials.length));
  const config = { trials, timeoutMs: 60_000, maxSessions: 100, maxTokens: 9000, ...changes.meta?.config };
  const plan = {
    runId: `${startedAt.slice(0, 19).replaceAll(':', '-')}-${(made++).toString(16).padStart(4, '0')}`,
    formatVersion: 1,
    status: 'complete',
    startedAt,
    harness: { fingerprint: fingerprint(made), files: [] },
    ...changes,
    meta: { atlante: 'trialbook@0.1.0', host: 'shell', model: 'm1', modelVersion: 'm1', ...changes.meta, config },
    scenarios: Object.fromEntries(entries.map(([name, one]) => [name, planScenario(one)])),
  };
  const attempts = entries.flatMap(([scenario, one]) =>
    [...one.trials].map((letter, i) => ({
      formatVersion: 1,
      scenario,
      trial: { ...makeTrial(letter, i), ...one.each },
    })),
  );
  return { plan, attempts };
}

function planScenario({ trials: _trials, each: _each, ...changes }) {
  const same = fingerprint('same');
  return {
    task: { fixture: 'eval/fixture', prompt: 'Review.' },
    checks: [CHECK],
    timeoutMs: 60_000,
    fixture: { files: [], count: 0 },
    ...changes,
    fingerprints: { fixture: same, task: same, checks: same, ...changes.fingerprints },
  };
}

function makeTrial(letter, i) {
  const verdict = VERDICTS[letter];
  if (letter === 's') return { i, verdict, durationMs: 0 };
  if (letter === 'o') return { i, verdict, durationMs: 500, fault: 'provider', error: 'Overloaded' };
  const evidence = { path: 'review.md', pattern: 'quantity' };
  const checks = 'pf'.includes(letter) ? [{ index: 0, type: CHECK.type, verdict, evidence }] : undefined;
  return { i, verdict, durationMs: 2000, tokens: 1000, cost: 0.01, checks };
}
