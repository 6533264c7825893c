import { describeCheck } from '../checks/describe.ts';
import { findDefinition } from '../checks/registry.ts';
import { type Diagnostic, error, InputError, throwIfErrors, warning } from '../common/diagnostic.ts';
import { appointJudge, checkJudgeStop, type Fallback, identifyJudge, warnOfUnjudged } from '../grading/judge/open.ts';
import { checkFixesInHarness } from '../harness/fix.ts';
import { renderHarnessAt } from '../harness/load.ts';
import { findMistakes } from '../harness/mistakes.ts';
import { nameKind } from '../project/host.ts';
import { loadProject } from '../project/load.ts';
import { loadChecks, type PlacedCheck } from '../project/placed-checks.ts';
import type { Project, Scenario } from '../project/types.ts';
import type { JudgeIdentity } from '../schema/plan.ts';
import { hasJudged } from '../schema/stored-scenario.ts';
import { type JudgePreview, previewJudge } from '../spending/judge-estimate.ts';
import { meterJudge } from '../spending/meter.ts';
import { sum } from '../stats/interval.ts';
import { sweepProject } from '../store/sweep.ts';
import { openRunContext } from '../trial/context.ts';
import { readInputs } from '../trial/inputs.ts';
import { checkUnchangedPaths, prepareScenarios } from '../trial/prepare.ts';
import { SetupFailure } from '../trial/setup.ts';
import type { Agreement } from './agreement.ts';
import { checkPersuasion, measureAgreement } from './agreement.ts';
import { type RuleVerification, verifyExamples } from './examples.ts';
import { countJudgedProbes, type Probe, probeScenario } from './probes.ts';

export interface VerifyOptions {
  path?: string;
  scenario?: string[];
  tag?: string[];
  isolate?: boolean;
  /** Ask a judge on a built-in host too, with the user's login. */
  judge?: boolean;
  maxCost?: number;
  signal?: AbortSignal;
  /** Called as a scenario with a setup begins, since those can take minutes. `at` counts from 1. */
  onSlowScenario?(name: string, at: number, count: number): void;
}

export interface Verification {
  name: string;
  probes: Probe[];
  /** Set when a judge was asked. */
  judge?: Agreement & JudgeIdentity & { calls: number; cost?: number };
  /** The judge was not asked about some probe, because of a cap or because it kept failing. */
  isUnfinished: boolean;
  /** An error means that the checks cannot be trusted. */
  findings: Diagnostic[];
}

export interface Verified {
  scenarios: Verification[];
  /** The checks that have examples. */
  rules: RuleVerification[];
  warnings: Diagnostic[];
}

/**
 * Tests each check on its examples, and each scenario's checks on its samples, the untouched fixture and an echo of the
 * prompt. Only a judge runs on a host.
 */
export async function verifyScenarios(options: VerifyOptions): Promise<Verified> {
  const project = await loadProject(options.path);
  sweepProject(project);
  const { scenarios, checks, warnings } = await loadChecks(project, options.scenario, options.tag);
  const verified = await verifyLoaded(project, scenarios, options, checks.filter(hasExamples));
  return { ...verified, warnings: [...project.warnings, ...warnings, ...verified.warnings] };
}

/** Says what `verifyScenarios` would ask of a judge, and runs nothing. */
export async function previewVerify(
  options: VerifyOptions,
): Promise<{ preview: JudgePreview; warnings: Diagnostic[] }> {
  const project = await loadProject(options.path);
  const { scenarios, checks, warnings } = await loadChecks(project, options.scenario, options.tag);
  const judged = listJudged(scenarios, checks.filter(hasExamples));
  const judge = identifyJudge(project, judged, chooseFallback(project, options));
  const works = [
    ...scenarios.flatMap((scenario) => Array.from({ length: countJudgedProbes(scenario) }, () => scenario.checks)),
    ...checks.flatMap(({ check }) => (check.examples ?? []).map(() => [check])),
  ];
  return {
    preview: previewJudge(project, judge, works, options.maxCost),
    warnings: [...project.warnings, ...warnings, ...warnOfUnjudged({ judge }, judged)],
  };
}

function hasExamples({ check }: PlacedCheck): boolean {
  return Boolean(check.examples?.length);
}

/** All that may need a judge: the scenarios, and the rules that belong to none yet. */
function listJudged(scenarios: Scenario[], rules: PlacedCheck[]): Pick<Scenario, 'name' | 'checks'>[] {
  const alone = rules.filter((rule) => rule.scenarios.length === 0);
  return [...scenarios, ...alone.map(({ check }) => ({ name: describeCheck(check), checks: [check] }))];
}

function chooseFallback({ eval: { host, model } }: Project, { judge = false }: VerifyOptions): Fallback {
  return { host, model, mayLogIn: judge };
}

async function verifyLoaded(
  project: Project,
  scenarios: Scenario[],
  options: VerifyOptions,
  withExamples: PlacedCheck[],
): Promise<Verified> {
  const judged = listJudged(scenarios, withExamples);
  const { host } = project.eval;
  const harness = host ? (await renderHarnessAt(project, project.root, host)).harness.files : [];
  const mistakes = findMistakes(scenarios, harness, nameKind(project, host ?? ''));
  throwIfErrors([...mistakes, ...checkFixesInHarness(scenarios, harness)]);
  const hidden = [project.content, ...scenarios.map(({ root }) => root)];
  const meter = meterJudge(project.eval.budget, options.maxCost);
  const context = await openRunContext({ ...options, root: project.root, hidden });
  try {
    appointJudge(context, project, judged, chooseFallback(project, options), meter);
    await context.judge?.connect();
    const rules: RuleVerification[] = [];
    for (const placed of withExamples) rules.push(await verifyExamples(context, placed));
    const results: Verification[] = [];
    for (const prepared of await prepareScenarios(
      context,
      await readInputs(context.workspace, project, scenarios, host),
      harness,
    )) {
      const { scenario } = prepared;
      if (scenario.task.setup && scenarios.length > 1)
        options.onSlowScenario?.(scenario.name, results.length + 1, scenarios.length);
      throwIfErrors(await checkUnchangedPaths(context, prepared));
      const { probes, spent, wasRefused } = await probeScenario(context, prepared).catch((thrown) => {
        if (!(thrown instanceof SetupFailure)) throw thrown;
        const details = { at: scenario.locate(['task', 'setup']), next: 'Run it by hand in a copy of the fixture.' };
        throw new InputError(error('setup-failed', `The setup of ${scenario.name} failed: ${thrown.message}`, details));
      });
      context.signal.throwIfAborted();
      const agreement = measureAgreement(scenario, probes);
      const costs = spent.flatMap(({ cost }) => cost ?? []);
      const paid = { calls: sum(spent.map(({ calls }) => calls)), cost: costs.length > 0 ? sum(costs) : undefined };
      const judge = context.judge && agreement && { ...context.judge.identity, ...agreement, ...paid };
      results.push({
        name: scenario.name,
        probes,
        judge,
        isUnfinished: wasRefused,
        findings: [...checkProbes(scenario, probes), ...checkPersuasion(scenario, probes)].filter(
          // Those would blame the scenario for the probes that the judge never saw.
          ({ severity }) => !wasRefused || severity === 'error',
        ),
      });
    }
    return {
      scenarios: results,
      rules,
      warnings: [
        ...mistakes,
        ...warnOfUnjudged(context, judged),
        ...meter.warnOfUnpriced(),
        ...checkJudgeStop(context),
      ],
    };
  } finally {
    await context.close();
    context.workspace.requireRoom();
  }
}

function checkProbes(scenario: Scenario, probes: Probe[]): Diagnostic[] {
  const { name } = scenario;
  const at = scenario.locate(['checks']);
  const verdictOf = (kind: Probe['kind']): Probe['verdict'] | undefined =>
    probes.find((probe) => probe.kind === kind)?.verdict;
  const findings = probes.flatMap((probe) => checkSample(scenario, probe));
  const broken = probes.find(({ verdict }) => verdict === 'error');
  if (broken)
    findings.push(
      error('check-error', `In ${name}, ${broken.reasons[0]}`, {
        at,
        next: hasJudged(scenario.checks) ? 'Fix that check, or name another judge in eval.judge.' : 'Fix that check.',
      }),
    );

  // No wording of the prompt can satisfy a check on tools.
  const readsWork = scenario.checks.some((check) => findDefinition(check)?.reads !== 'transcript');
  const isEchoGraded = probes.some(({ kind, ungraded }) => kind === 'echo' && !ungraded);
  if (verdictOf('untouched') === 'pass') {
    const next = 'Unless the task is to change nothing, add a check that only real work passes.';
    findings.push(warning('passes-untouched', `The checks of ${name} pass when the agent does nothing`, { at, next }));
  } else if (verdictOf('echo') === 'pass' || (verdictOf('echo') === 'unknown' && readsWork && isEchoGraded)) {
    const next =
      'Check for something that is in a correct answer but not in the prompt, or remove the expected words from the prompt.';
    const message = `The checks of ${name} pass when the agent only repeats the prompt`;
    const isCertain = verdictOf('echo') === 'pass';
    findings.push(
      isCertain
        ? error('accepts-echo', message, { at, next })
        : warning(
            'accepts-echo',
            `${message}, apart from those ${hasJudged(scenario.checks) ? 'on tools or for a judge' : 'on tools'}`,
            { at, next },
          ),
    );
  }
  const lacking = ['pass', 'fail'].filter((expect) => !scenario.samples.some((sample) => sample.expect === expect));
  if (lacking.length > 0) {
    const next = `Add ${lacking.map((expect) => `a ${expect}-<name>`).join(' and ')} folder or patch to its .samples folder.`;
    const unproven = lacking.map((expect) => (expect === 'pass' ? 'accept good' : 'reject bad')).join(' or ');
    const message = `${name} has no sample that should ${lacking.join(' or ')}, so nothing shows that its checks ${unproven} work`;
    findings.push(warning('no-sample', message, { at: { file: scenario.file }, next }));
  }
  return findings;
}

function checkSample({ name, samples }: Scenario, probe: Probe): Diagnostic[] {
  const sample = probe.kind === 'sample' && samples.find((item) => item.name === probe.name);
  if (!sample || probe.verdict === sample.expect || probe.verdict === 'error') return [];
  const at = { file: sample.path };
  const subject = `The sample ${sample.name} of ${name}`;
  if (probe.verdict === 'not-applicable') {
    const next = 'Give the sample what the "when" of a check looks for.';
    return [error('sample-misjudged', `${subject} should ${sample.expect}, but no check applies to it`, { at, next })];
  }
  if (probe.verdict === 'fail') {
    const next = probe.unanswered?.join(' ') ?? 'Loosen the check if the sample is good work, or fix the sample.';
    return [error('sample-misjudged', `${subject} should pass, but fails: ${probe.reasons.join('; ')}`, { at, next })];
  }
  if (probe.verdict === 'pass') {
    return [
      error('sample-misjudged', `${subject} should fail, but passes`, { at, next: 'Add a check that catches it.' }),
    ];
  }
  if (sample.expect === 'pass') return [];
  const next = `Give it the answer or the calls that should fail it, in ${sample.name}.answer.md or ${sample.name}.steps.json.`;
  return [
    warning('sample-unjudged', `${subject} should fail, but passes every check that can be run on it`, { at, next }),
  ];
}
