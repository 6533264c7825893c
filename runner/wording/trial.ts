import { adviseOnCheck, describeResult } from '../checks/describe.ts';
import { formatDuration, formatList, formatNumber, plural } from '../common/units.ts';
import type { CheckResult } from '../schema/check-result.ts';
import { isScored } from '../schema/check-result.ts';
import { scoreTrial } from '../schema/score.ts';
import { type Fault, isGraded, type Note, type Trial, wasStopped } from '../schema/trial.ts';

/** By why the judge was not asked. */
const JUDGE_ADVICE = new Map([
  ['absent', 'Name a judge in eval.judge, then use trialbook regrade on this run. A scripted run also needs --judge.'],
  ['refused', 'Use trialbook regrade on this run. It pays only for the votes that are missing.'],
]);

const FAULTS: Record<Fault, { what: string; advice: string }> = {
  startup: { what: 'the host did not start', advice: 'Run the host by hand to see that it starts.' },
  auth: { what: 'the provider rejected the sign-in', advice: 'Sign in to the host again, or replace the API key.' },
  'model-unavailable': {
    what: 'the model is unavailable',
    advice: 'Set --model or eval.model to a model of a provider that the host is signed in to.',
  },
  'usage-limit': { what: "the account's usage limit is reached", advice: 'Wait for the limit to reset, or raise it.' },
  'rate-limit': { what: 'the provider is rate-limiting', advice: 'Wait, or run fewer trials at once with -j.' },
  provider: { what: 'the provider failed or could not be reached', advice: "Check the provider's status and address." },
  'harness-not-loaded': {
    what: 'the host did not load the intended agent or plugin',
    advice: 'Read the recorded error. For an agent, check task.agent and its front matter.',
  },
  host: { what: 'the host did not finish', advice: 'Read the recorded error and the end of the transcript.' },
  setup: {
    what: 'the setup command failed',
    advice: 'Run task.setup, and any task.services, by hand in a copy of the fixture.',
  },
  sandbox: { what: 'the sandbox failed', advice: 'Check the space and permissions of the temporary folder.' },
  check: { what: 'a check could not run', advice: 'Fix the check, then use trialbook regrade on this run.' },
  rebuild: { what: 'the trial cannot be rebuilt', advice: "Run the scenario again to grade it with today's checks." },
};

/** Why a trial got its verdict, from the checks that failed, each reason once. None for a pass. */
export function listReasons(trial: Trial): string[] {
  const checks = [...new Set(listUnpassed(trial).map(describeResult))];
  switch (trial.verdict) {
    case 'pass':
      return [];
    case 'fail':
      return [
        ...(checks.length === 0 || trial.cutShort ? [trial.error ?? 'no reason was recorded'] : []),
        ...checks,
        ...(trial.denied?.length ? [`the host denied ${formatList(trial.denied)}`] : []),
      ];
    case 'timeout':
      return [`the host was stopped at its time limit, after ${formatDuration(trial.durationMs)}`, ...checks];
    case 'budget-exceeded':
      if (trial.limit)
        return [`the host was stopped at its limit on model calls${trial.error ? ` (${trial.error})` : ''}`, ...checks];
      return [`the host was stopped over its token limit${describeTokens(trial)}`, ...checks];
    case 'skipped-budget':
      return [trial.error ?? 'the session cap was reached before this trial'];
    case 'not-applicable':
      return ['none of its scored checks applied'];
    case 'infra-error':
      return trial.error ? [describeFault(trial.fault, trial.error)] : checks;
  }
}

const DENIED_IN_PASS: Note = {
  code: 'denied-in-pass',
  message:
    'The host denied a call that no check counts, so this pass may be its doing. To fail an attempt, use tool-used.',
};

/** Its warnings. A check of the files cannot tell a rule that was kept from one that the host enforced. */
export function listTrialNotes({ warnings = [], verdict, denied = [], checks = [] }: Trial): Note[] {
  const isDoubtful =
    verdict === 'pass' &&
    denied.some((call) => /^(shell|edit|write|read)\b/.test(call)) &&
    !checks.some(({ evidence }) => evidence.denied);
  return isDoubtful ? [...warnings, DENIED_IN_PASS] : warnings;
}

/** Its reasons, each with what makes it the same in another trial. One that names steps or quotes a judge goes by its check. */
export function classifyReasons(trial: Trial): { kind: string; text: string }[] {
  const worded = trial.checks?.filter(({ evidence }) => evidence.wanted ?? evidence.votes) ?? [];
  return listReasons(trial).map((text, at) => {
    // These differ only in the figure at which they were stopped.
    if (at === 0 && (trial.verdict === 'timeout' || trial.verdict === 'budget-exceeded'))
      return { kind: `${trial.verdict} ${trial.limit}`, text };
    const check = worded.find((result) => describeResult(result) === text);
    return { kind: check ? `${check.index} ${check.verdict}` : text, text };
  });
}

function describeTokens({ tokens, usage }: Trial): string {
  const cached = usage?.cacheRead ? `, of which ${formatNumber(usage.cacheRead)} were cache reads` : '';
  return tokens ? `, at ${formatNumber(tokens)}${cached}` : '';
}

function listUnpassed({ checks = [] }: Trial): CheckResult[] {
  return checks.filter((check) => isScored(check) && (check.verdict === 'fail' || check.verdict === 'error'));
}

export function describeFault(fault: Fault | undefined, message: string): string {
  return fault ? `${FAULTS[fault].what}: ${message}` : message;
}

/** The verdict in a sentence. */
export function describeTrial(trial: Trial): string {
  const count = trial.checks?.filter((check) => isScored(check) && check.verdict !== 'not-applicable').length ?? 0;
  if (trial.verdict === 'pass')
    return count > 1
      ? `Passed all ${plural(count, trial.checks?.every(isScored) ? 'check' : 'scored check')}${trial.checks?.some(({ verdict }) => verdict === 'not-applicable') ? ' that applied' : ''}.`
      : 'Passed.';
  const [first = 'no reason was recorded'] = listReasons(trial);
  const lead = { fail: 'Failed', timeout: 'Timed out', 'budget-exceeded': 'Over budget' }[trial.verdict as string];
  return `${lead ?? 'Not graded'}: ${first.replace(/\.$/, '')}${countOtherFailures(trial)}.`;
}

/** The failed checks that a trial's first reason does not name. */
function countOtherFailures(trial: Trial): string {
  const { length } = listUnpassed(trial);
  if (wasStopped(trial)) return length > 0 ? `, and it had already failed ${plural(length, 'check')}` : '';
  return trial.verdict === 'fail' && length > 1 ? ` (and ${plural(length - 1, 'more check')})` : '';
}

/** Its score, if it has several scored checks. */
export function findScore(trial: Trial): number | undefined {
  return isGraded(trial) && (trial.checks ?? []).filter(isScored).length > 1 ? scoreTrial(trial) : undefined;
}

/** What to look at next, for each kind of failure that the trial had. */
export function listAdvice(trial: Trial): string[] {
  if (trial.transcript) return adviseOnTrial(trial);
  return adviseOnTrial(trial).flatMap(
    (advice) =>
      advice
        .split(/(?<=\.) /)
        .filter((sentence) => !sentence.includes('transcript'))
        .join(' ') || [],
  );
}

function adviseOnTrial(trial: Trial): string[] {
  const hasBroken = wasStopped(trial) && trial.checks !== undefined;
  const unfinished = hasBroken
    ? 'The trial did not complete, so its other checks did not run.'
    : 'The trial did not complete, so it does not show that the instructions are wrong.';
  switch (trial.verdict) {
    case 'pass':
      return [];
    case 'fail': {
      if (trial.cutShort) return ['Read the end of the transcript to see whether the instructions led to this.'];
      const failed = listUnpassed(trial).filter(({ verdict }) => verdict === 'fail');
      return [...new Set(failed.flatMap((check) => adviseOnCheck(check) ?? []))];
    }
    case 'timeout':
      return [`${unfinished} Before you raise budget.timeoutMs, read the transcript to see what took the time.`];
    case 'budget-exceeded':
      if (trial.limit)
        return [`${unfinished} Before you raise budget.maxTurns, read the transcript to see what used the calls.`];
      return [`${unfinished} Before you raise budget.maxTokens, read the transcript to see what used the tokens.`];
    case 'skipped-budget':
      if (trial.error?.startsWith('a check needs')) return ['Install the program, and finish the run with --resume.'];
      return ['Raise the cap with --max-sessions or --max-cost, and finish the run with --resume.'];
    case 'not-applicable':
      return ['Change the task so that it calls for what the checks test, or add a check with no "when".'];
    case 'infra-error': {
      const unjudged = listUnpassed(trial).find(({ evidence }) => evidence.unjudged)?.evidence.unjudged;
      if (unjudged)
        return [
          JUDGE_ADVICE.get(unjudged) ?? 'Check that the judge can answer, then use trialbook regrade on this run.',
        ];
      if (trial.fault === 'check' && !trial.checks)
        return ['Finish the run with --resume, which grades this session without repeating it.'];
      const advice = adviseOnFault(trial.fault ?? 'host');
      // With these the agent did finish.
      return [trial.fault === 'check' || trial.fault === 'rebuild' ? advice : `${unfinished} ${advice}`];
    }
  }
}

export function adviseOnFault(fault: Fault): string {
  return FAULTS[fault].advice;
}

/** What the host says that it gave the model, by the name of each part. A part that it does not tell of is absent. */
export function describeReceived({ received }: Trial): [string, string][] {
  const skills = received?.skills?.map(({ name, description }) =>
    description === false ? `${name} (name only)` : name,
  );
  return Object.entries({ Given: received?.instructions, Skills: skills }).flatMap(([part, names]) =>
    names ? [[part, formatList(names, 30) || 'none']] : [],
  );
}
