import { join } from 'node:path';
import { execa } from 'execa';
import { type Plan, planSchema } from '../runner/schema/plan.ts';
import { reportSchema } from '../runner/schema/report.ts';
import type { Transcript } from '../runner/schema/transcript.ts';
import type { Trial } from '../runner/schema/trial.ts';
import { Bundle } from '../runner/store/bundle.ts';
import { readEvidence } from '../runner/store/evidence.ts';
import { attemptFolder } from '../runner/store/layout.ts';
import { createRedactor } from '../runner/store/redact.ts';
import { createRun } from '../runner/store/writer.ts';
import type { Bench } from './bench.ts';
import { createProject, FINDING } from './project.ts';
import { createText, type Text } from './text.ts';

export const RUN_TRIALS = 30;

const SCENARIOS = ['credit-review', 'invoice-review', 'refund-review'];
const FINDINGS = { pass: FINDING, fail: 'invoiceTotal looks right.' };

/** Its reviews open as `Text.review` does, so that the positions of the checks' matches hold for every review. */
const AGENT = `finding='${FINDINGS.pass}'
[ $((TRIALBOOK_TRIAL % 5)) = 4 ] && finding='${FINDINGS.fail}'
printf '# Review\\n\\n%s\\n' "$finding" > review.md
echo '// Reviewed.' >> invoice.js
`;

export interface History {
  root: string;
  /** Stores the run of a day, counted from 0, and returns its folder. */
  store(day: number): Promise<string>;
}

/**
 * A project that gains runs through the store's writer. Each has the plan and the verdicts of one real run, in which
 * one trial in five fails, and gives every trial a review and a patch of its own.
 */
export async function createHistory(bench: Bench, name: string, { transcripts = false } = {}): Promise<History> {
  const root = createProject(bench, name, { agent: AGENT, scenarios: SCENARIOS, allow: ['review.md', 'invoice.js'] });
  const flags = `--trials ${RUN_TRIALS / SCENARIOS.length} --max-sessions ${RUN_TRIALS} --min-pass-rate 0.8 --out model`;
  const run = execa({ cwd: root, env: bench.env, extendEnv: false });
  const { stdout } = await run`${bench.trialbook} eval --json ${flags.split(' ')}`;
  const report = reportSchema.parse(JSON.parse(stdout));
  const model = planSchema.parse(report);
  const harness = new Map(
    model.harness.files.map((file) => [file.file, readEvidence(join(root, 'model', model.runId), file) as Buffer]),
  );
  const redactor = createRedactor([], {});

  async function store(day: number): Promise<string> {
    bench.signal.throwIfAborted();
    const startedAt = new Date(Date.UTC(2026, 0, 1 + day)).toISOString();
    const runId = `${startedAt.slice(0, 19).replaceAll(':', '-')}-0000`;
    const plan: Plan = { ...model, runId, startedAt, status: 'running' };
    const writer = await createRun(join(root, 'content/runs'), plan, harness);
    const slots = SCENARIOS.flatMap((scenario) =>
      (report.scenarios[scenario]?.trials ?? []).map((trial) => ({ scenario, trial })),
    );
    await Promise.all(
      slots.map(({ scenario, trial }, n) => {
        const text = createText(day * RUN_TRIALS + n);
        const bundle = new Bundle(attemptFolder({ scenario, i: trial.i }, 1), redactor);
        const transcript = transcripts ? bundle.addTranscript(createTranscript(text)) : undefined;
        return writer.addAttempt(scenario, { ...replaceEvidence(trial, text, bundle), transcript }, bundle.files);
      }),
    );
    return writer.finish('complete').folder;
  }
  return { root, store };
}

function replaceEvidence(trial: Trial, text: Text, bundle: Bundle): Trial {
  const finding = trial.verdict === 'pass' ? FINDINGS.pass : FINDINGS.fail;
  const review = bundle.addCopy({ path: 'review.md', content: Buffer.from(text.review(finding)) });
  const diff = text.patch();
  return {
    ...trial,
    checks: trial.checks?.map((check) =>
      check.evidence.stored ? { ...check, evidence: { ...check.evidence, stored: review } } : check,
    ),
    files: [review],
    diff,
    patch: bundle.add('changes.patch', Buffer.from(diff)),
  };
}

/** A little over 1 MB, in 1,000 steps. */
function createTranscript(text: Text): Transcript {
  const events = Array.from({ length: 1000 }, (_, n): Transcript['events'][number] => {
    const target = `src/file-${n}.js`;
    return { type: 'tool', tool: 'read', name: 'read', target, output: text.code(16), status: 'ok', atMs: 500 * n };
  });
  return { events, complete: true };
}
