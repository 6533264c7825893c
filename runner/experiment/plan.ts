import { dropExamples } from '../checks/registry.ts';
import { throwIfErrors } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { compareText } from '../common/text.ts';
import { RELEASE } from '../common/version.ts';
import { hasAgent } from '../harness/agents.ts';
import { checkShadows } from '../harness/baseline.ts';
import type { Host } from '../hosts/host.ts';
import { isScripted } from '../hosts/scripted/name.ts';
import type { Machine } from '../machine/machine.ts';
import { nameKind } from '../project/host.ts';
import { CHECK_TIMEOUT_MS } from '../schema/command.ts';
import type { Harness } from '../schema/files.ts';
import { isVariant } from '../schema/membership.ts';
import type { JudgeIdentity, Plan, PlannedScenario } from '../schema/plan.ts';
import { SETUP_TIMEOUT_MS } from '../schema/scenario.ts';
import { FORMAT_VERSION } from '../schema/trial.ts';
import { Bundle } from '../store/bundle.ts';
import { nameModel } from '../store/derive.ts';
import { createIdentities } from '../store/identity.ts';
import type { Redactor } from '../store/redact.ts';
import { addJudge } from '../trial/fingerprints.ts';
import type { ScenarioInputs } from '../trial/inputs.ts';
import { copyFixtureText } from './fixture-copies.ts';
import { nameRole } from './policies/policy.ts';
import type { Arm, Experiment } from './prepare.ts';
import { requireSamePlan } from './resume.ts';
import type { Settings } from './settings.ts';

const LISTED_FILES = 200;

type HostFacts = Pick<Host, 'version' | 'model' | 'effort'>;

/** The run that an arm is stored as. */
export interface ArmPlan {
  plan: Plan;
  /** The files of the harness and the fixtures, to store beside the plan. */
  files: Map<string, Buffer>;
}

/** Plans each arm's run. It refuses to resume a run whose plan would now differ. */
export function planArms(
  { project, settings, context, arms, policy, seed, suite }: Experiment,
  hosts: HostFacts[],
): ArmPlan[] {
  const redactor = context.createRedactor();
  const identities = createIdentities(arms.length);
  const specs = arms.flatMap(({ spec }) => spec ?? []);
  const stored = specs.map((spec, index) => ({ ...spec, runId: identities[index]?.runId ?? '' }));
  const id = stored.at(-1)?.runId;
  const { margin, rule, files: only, trialsOnly } = settings;
  const isNarrowed = [settings.scenario, settings.tag, rule, settings.failed, settings.affected].some(Boolean);
  const weighsRules = (arms.length > 1 && !trialsOnly) || undefined;
  const question = { margin, weighsRules, rule, sections: policy.sections, files: only };
  return arms.map((arm, index) => {
    const { spec, host, harness, warnings } = arm;
    if (settings.isGated) requireSeenHarness(arm, nameKind(project, host.name));
    const role = nameRole(index, arms.length);
    const { entry, files } = planHarness(harness, redactor);
    const fixtures = new Bundle('fixtures', redactor);
    const scenarios = arm.inputs.map((input) => {
      const { name, task } = input.scenario;
      const lacksAgent =
        task.agent !== undefined &&
        isVariant(spec) &&
        (spec?.harness === 'none' || !hasAgent(harness.files, nameKind(project, host.name), task.agent));
      return [
        name,
        { ...planScenario(input, fixtures, settings, context.judge?.identity), defaultAgent: lacksAgent || undefined },
      ];
    });
    const plan = redactor.record<Plan>({
      ...(identities[index] as Pick<Plan, 'runId' | 'startedAt'>),
      formatVersion: FORMAT_VERSION,
      status: 'running',
      shard: settings.shard,
      label: arm.label,
      experiment: id === undefined ? undefined : { id, arm: index, arms: stored, ...question },
      gate: settings.isGated && role !== 'base' ? 'open' : undefined,
      policy: { kind: settings.policy.kind, seed: policy.usual && seed },
      warnings: warnings.length > 0 ? warnings.map(({ code, message }) => ({ code, message })) : undefined,
      meta: {
        ...planMeta(settings, context.machine, arm, hosts[index] ?? { model: arm.model }),
        ...(isNarrowed ? { suite } : { wholeSuite: true }),
        judge: context.judge?.identity,
      },
      harness: entry,
      scenarios: Object.fromEntries(scenarios),
    });
    if (arm.earlier) requireSamePlan(arm.earlier, plan);
    return { plan, files: new Map([...files, ...fixtures.files]) };
  });
}

/** A gate would pass any edit to instructions that its trials do not get. Elsewhere these are warnings. */
function requireSeenHarness({ harness, inputs, warnings }: Arm, host: string): void {
  const paths = harness.files.map(({ path }) => path);
  const unseen = [
    ...warnings.filter(({ code }) => code === 'stale-harness'),
    ...inputs.flatMap(({ scenario, fixture }) => checkShadows(scenario, host, [...fixture.tree.keys()], paths)),
  ];
  throwIfErrors(
    unseen.map((fault) => ({
      ...fault,
      severity: 'error',
      message: `The gate cannot see your edit. ${fault.message}`,
    })),
  );
}

function planMeta(settings: Settings, machine: Machine, arm: Arm, host: HostFacts): Plan['meta'] {
  const { trials, timeoutMs, maxSessions, maxTokens, excludesCacheReads, maxCostUsd, concurrency } = settings;
  const scripted = isScripted(arm.model);
  const requestedModel = scripted ? arm.model : host.model;
  return {
    atlante: RELEASE,
    host: arm.host.name,
    ...nameModel(scripted ? 'scripted' : (requestedModel ?? 'unknown')),
    config: {
      trials,
      timeoutMs,
      maxSessions,
      maxTokens,
      excludesCacheReads,
      setupTimeoutMs: SETUP_TIMEOUT_MS,
      checkTimeoutDefaultMs: CHECK_TIMEOUT_MS,
      maxCostUsd,
      concurrency,
    },
    hostVersion: host.version,
    requestedModel,
    effort: host.effort,
    ...(scripted && { scripted }),
    ...machine.describe(arm.host.command ? 'script' : 'session'),
    commit: arm.commit,
    dirty: arm.dirty,
  };
}

function planScenario(
  input: ScenarioInputs,
  fixtures: Bundle,
  settings: Settings,
  judge?: JudgeIdentity,
): PlannedScenario {
  const { scenario, fixture, fingerprints } = input;
  const { description, tags, minPassRate, pack, task, checks, sharedChecks, budget } = scenario;
  const files = [...fixture.tree.keys()].sort(compareText).slice(0, LISTED_FILES);
  return {
    description,
    tags,
    minPassRate,
    pack,
    task,
    checks: checks.map(dropExamples),
    sharedChecks,
    timeoutMs: budget?.timeoutMs ?? settings.timeoutMs,
    maxTurns: budget?.maxTurns ?? settings.maxTurns,
    fixture: { files, count: fixture.tree.size, copies: copyFixtureText(input, fixtures) },
    fingerprints: { ...fingerprints, checks: addJudge(fingerprints.checks, checks, judge) },
  };
}

/** The harness's entry in the plan, and the files to store beside it. */
function planHarness(harness: Harness, redactor: Redactor): { entry: Plan['harness']; files: Map<string, Buffer> } {
  const { fingerprint, sourceFingerprint, stale } = harness;
  const bundle = new Bundle('harness', redactor);
  const files = harness.files.map((file) => ({ ...bundle.addCopy(file, LIMITS.harnessBytes), yields: file.yields }));
  return { entry: { fingerprint, sourceFingerprint, ...(stale && { stale }), files }, files: bundle.files };
}
