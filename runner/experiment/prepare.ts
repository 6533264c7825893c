import { findMissingProgram } from '../checks/programs.ts';
import { listNeeds } from '../checks/registry.ts';
import { dropRepeats } from '../common/collect-errors.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import { throwIfErrors, warning } from '../common/diagnostic.ts';
import { isWithin } from '../common/safe-path.ts';
import { compareText } from '../common/text.ts';
import { formatList } from '../common/units.ts';
import { appointJudge, recallJudge, warnOfUnjudged } from '../grading/judge/open.ts';
import type { LoadedHarness } from '../harness/assemble.ts';
import { loadHarness } from '../harness/load.ts';
import { checkScenarios } from '../harness/validate.ts';
import type { Host } from '../hosts/host.ts';
import { openHost } from '../hosts/open.ts';
import { isScripted } from '../hosts/scripted/name.ts';
import { loadScenarios } from '../project/scenarios.ts';
import type { Sample, Scenario } from '../project/types.ts';
import { readProjectState } from '../sandbox/commit.ts';
import { sha256 } from '../schema/fingerprint.ts';
import { findArm } from '../schema/membership.ts';
import { hasJudged, listPlacedParts } from '../schema/stored-scenario.ts';
import { type Caps, Meter } from '../spending/meter.ts';
import { runsFolder } from '../store/runs.ts';
import { dealSlots } from '../store/slots.ts';
import type { RunContext } from '../trial/context.ts';
import { openRunContext } from '../trial/context.ts';
import type { ScenarioInputs } from '../trial/inputs.ts';
import { readInputs } from '../trial/inputs.ts';
import { pickSamples } from '../trial/scripts.ts';
import type { ArmHarness } from './arms/harness.ts';
import { cutArmHarness, leaveOutFolders, loadArmHarness } from './arms/harness.ts';
import type { Selection } from './options.ts';
import type { OpenPolicy } from './policies/definition.ts';
import type { Job } from './policies/policy.ts';
import { listEarlier } from './policies/policy.ts';
import { type Earlier, listStoredSessions } from './resume.ts';
import { selectAffected } from './selection/affected.ts';
import { narrowScenarios } from './selection/narrow.ts';
import type { ArmSettings, ExperimentRequest, Settings } from './settings.ts';

/** One harness, host and model, with all that can be known of its trials without starting a program of the user's. */
export interface Arm extends ArmSettings, ArmHarness {
  inputs: ScenarioInputs[];
  /** For the scripted model, by scenario. */
  samples?: Map<string, Sample[]>;
  /** What the project has for this host that trials will not get. */
  leftOut: string[];
  /** The stored run that it resumes. */
  earlier?: Earlier;
}

export interface Experiment extends Omit<ExperimentRequest, 'signal'> {
  policy: OpenPolicy;
  context: RunContext;
  meter: Meter;
  arms: Arm[];
  /** The names of all of the project's scenarios. */
  suite: string[];
  /** For the policy's tosses. */
  seed: number;
  /** Under `--affected`. */
  selection?: Selection;
}

/** Refuses every mistake in the input before any host starts. The caller closes the context. */
export async function prepareExperiment({ signal, ...request }: ExperimentRequest): Promise<Experiment> {
  const { project, location, settings, resumed } = request;
  const stored = [project.content, runsFolder(location)];
  const state = readProjectState(
    project.root,
    stored.filter((path) => path !== project.root && isWithin(project.root, path)),
  );
  const { scenarios: named, known: suite, warnings } = await loadScenarios(project, settings.scenario, settings.tag);
  const scenarios = narrowScenarios(named, settings, location);
  const diagnostics = [...request.warnings, ...project.warnings, ...warnings, ...warnOfMissingPrograms(scenarios)];
  const workingTree = new Map<string, LoadedHarness>();
  for (const host of new Set(settings.arms.map((arm) => arm.host.name))) {
    const loaded = leaveOutFolders(await loadHarness(project, host), settings.folders);
    workingTree.set(host, loaded);
    diagnostics.push(...loaded.warnings, ...(await checkScenarios(project, scenarios, loaded, host)));
  }
  throwIfErrors(diagnostics);

  const hidden = [...stored, ...named.map(({ root }) => root)];
  const context = await openRunContext({
    root: project.root,
    isolate: settings.isolate,
    hidden,
    signal,
    earlier: resumed.map(({ plan }) => plan.meta),
    onlyScripts: settings.arms.every(({ host }) => host.command) && !scenarios.some(({ checks }) => hasJudged(checks)),
  });
  try {
    const arms: Arm[] = [];
    for (const [index, wanted] of settings.arms.entries()) {
      const { spec, host, model = '' } = wanted;
      const ref = spec?.harness;
      const own = workingTree.get(host.name) as LoadedHarness;
      // With fewer stored runs than arms, the plans will differ, which refuses the resumption.
      const earlier = resumed[index] ?? resumed.at(-1);
      const pinned = earlier && findArm(earlier.plan)?.harness === ref ? earlier.plan.meta.commit : undefined;
      // A command host refuses the scripted model in words of its own.
      const scripted = isScripted(model) && !host.command ? pickSamples(model, scenarios) : undefined;
      const whole: ArmHarness =
        ref === undefined
          ? { harness: own.harness, warnings: own.warnings, ...(await state) }
          : await loadArmHarness(context.workspace, project, host.name, { ref, pinned, own });
      const inputs =
        arms.find((arm) => arm.host.name === host.name)?.inputs ??
        (await readInputs(context.workspace, project, scenarios, host.name, earlier?.plan.scenarios));
      const harness = spec?.without ? await cutArmHarness(whole, spec.without, inputs) : whole;
      // These are stored with the run, since they bear on what its result and its comparison with the base mean.
      const caveats = dropRepeats([
        ...harness.warnings,
        ...(arms[0]?.warnings ?? []),
        ...inputs.flatMap((input) => input.warnings),
      ]);
      arms.push({
        ...wanted,
        ...harness,
        warnings: caveats,
        inputs,
        samples: scripted?.picked,
        leftOut: own.leftOut,
        earlier,
      });
      diagnostics.push(...caveats, ...(scripted?.warnings ?? []));
    }
    const selection = settings.affected ? selectAffected(arms, location) : undefined;
    const chosen = scenarios.filter(({ name }) => !selection?.leftOut.includes(name));
    for (const arm of arms)
      arm.inputs = arm.inputs.filter(({ scenario }) => !selection?.leftOut.includes(scenario.name));

    const [{ host: baseHost, model: baseModel }] = settings.arms as [ArmSettings];
    const meter = new Meter(
      allotCost(
        settings,
        chosen.map(({ name }) => name),
      ),
    );
    const isFree = settings.arms.every(({ model }) => isScripted(model));
    const fallback = resumed[0]
      ? recallJudge(resumed[0].plan.meta, settings.judge)
      : { host: baseHost.name, model: baseModel, ...(isFree && { mayLogIn: settings.judge ?? false }) };
    appointJudge(context, project, chosen, fallback, meter);
    diagnostics.push(...warnOfUnjudged(context, chosen));
    // The same harnesses get the same tosses, so that a host with no chance in it gives the same experiment again.
    const seed =
      resumed[0]?.plan.policy?.seed ??
      Number.parseInt(sha256(arms.map(({ harness }) => harness.fingerprint).join()).slice(0, 7), 16);
    const policy = await settings.policy.open({
      settings,
      scenarios: chosen.toSorted((a, b) => compareText(a.name, b.name)),
      harness: arms[0]?.harness.files ?? [],
      seed,
    });
    return {
      ...request,
      context,
      meter,
      arms,
      suite,
      policy,
      seed,
      selection,
      warnings: dropRepeats([...diagnostics, ...(policy.warnings ?? []), ...warnOfTwins(arms)]),
    };
  } catch (thrown) {
    await context.close();
    throw thrown;
  }
}

/** Checks each host's version, sign-in and model, and adds it to `hosts` by arm. Its credentials are then redacted. */
export async function connectHosts({ project, context, arms }: Experiment, hosts: Host[]): Promise<void> {
  for (const arm of arms) {
    const first = arms.findIndex((other) => other.host.name === arm.host.name && other.model === arm.model);
    const host =
      hosts[first] ??
      (await openHost({
        ...arm.host,
        root: project.root,
        model: arm.model,
        namesAgent: arm.inputs.some(({ scenario }) => scenario.task.agent !== undefined),
        paths: {
          fixtures: arm.inputs.flatMap(({ scenario }) => scenario.fixtureFiles),
          harness: arms.flatMap(({ harness }) => harness.files.map(({ path }) => path)),
        },
        env: project.eval.env,
        scratch: context.workspace.createFolder(),
        signal: context.signal,
      }));
    context.watchSecrets(host.secrets);
    hosts.push(host);
  }
  await context.judge?.connect();
}

export async function closeHosts(hosts: Host[]): Promise<void> {
  for (const host of new Set(hosts)) await host.close();
}

/** What the policy asks for first, which for fixed trials is all that is planned. A stored session is only graded. */
export function listJobs(experiment: Experiment): Job[] {
  const records = experiment.arms.map(({ earlier }) => earlier ?? { attempts: [], ungraded: [] });
  const stored = new Set(records.flatMap(listStoredSessions).map(({ trial }) => trial));
  const results = listEarlier(records.map(({ attempts }) => attempts)).map((result) =>
    result.trial && stored.has(result.trial) ? { ...result, isEarlier: false } : result,
  );
  return experiment.policy.start().next(results, [], experiment.settings.maxSessions);
}

/** A shard gets the share of the cost cap that it has of the trials. */
function allotCost({ maxCostUsd, maxUnpriced, shard, trials }: Settings, scenarios: string[]): Caps {
  if (!shard || maxCostUsd === undefined) return { maxCostUsd, maxUnpriced };
  const share = dealSlots(scenarios, trials, shard).length / (scenarios.length * trials);
  return { maxCostUsd: maxCostUsd * share, maxUnpriced: Math.ceil(maxUnpriced * share), isShare: true };
}

function warnOfTwins(arms: Arm[]): Diagnostic[] {
  const kinds = new Set(arms.map(({ harness, host, model }) => `${harness.fingerprint} ${host.name} ${model}`));
  if (kinds.size === arms.length) return [];
  const ignored = arms.at(-1)?.harness.files.flatMap((file) => (file.private ? file.path : [])) ?? [];
  const message = 'Two arms have the same harness, so any difference between them is chance';
  return [
    warning('same-harness', message, {
      next:
        ignored.length > 0
          ? `Check that the ref is from before your edit. No commit has ${formatList(ignored)}, so every arm gets today's.`
          : 'Check that the ref is from before your edit. If you edited atlante.jsonc, run trialbook build first.',
    }),
  ];
}

function warnOfMissingPrograms(scenarios: Scenario[]): Diagnostic[] {
  return scenarios.flatMap(({ name, checks, locate }) =>
    listPlacedParts(checks).flatMap(([check, place]) => {
      const program = findMissingProgram(listNeeds(check).command);
      if (!program) return [];
      const message = `A check of ${name} runs "${program}", which is not on PATH`;
      const next =
        'Install it, or give its path. If it is still missing after the first trial, the others are skipped.';
      return warning('program-not-found', message, { at: locate(place), next });
    }),
  );
}
