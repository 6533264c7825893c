import { relative, resolve } from 'node:path';
import type { Diagnostic } from '../common/diagnostic.ts';
import { error, throwIfErrors, warning } from '../common/diagnostic.ts';
import { isWithin, normalizePath } from '../common/safe-path.ts';
import { findNode } from '../document/json-node.ts';
import { findHost } from '../hosts/registry.ts';
import { isScripted } from '../hosts/scripted/name.ts';
import { resolveHost } from '../project/host.ts';
import { loadProject } from '../project/load.ts';
import type { Budget, Project } from '../project/types.ts';
import { isAdaptive, isFolder } from '../schema/membership.ts';
import type { Plan } from '../schema/plan.ts';
import type { RunLocation } from '../store/runs.ts';
import type { ArmSpec } from './arms/specs.ts';
import { listArmSpecs, spellFolder } from './arms/specs.ts';
import type { AblationOptions, EvalOptions } from './options.ts';
import type { PolicyDefinition, PolicySettings } from './policies/definition.ts';
import { choosePolicy } from './policies/registry.ts';
import { type Earlier, findResumed } from './resume.ts';

/** What one arm tries. */
export interface ArmSettings {
  /** Absent in a plain run. */
  spec?: ArmSpec;
  host: { name: string; command?: string[] };
  model?: string;
  label?: string;
}

/** What an experiment will use, once options, configuration and the runs being resumed are weighed. */
export interface Settings extends Budget, PolicySettings {
  /** One for a plain run. With more, the first is the base. */
  arms: ArmSettings[];
  policy: PolicyDefinition;
  /** Folders, from the root, that hold other harnesses and so are no part of the working tree's. */
  folders: string[];
  /** Under a cost cap: how many sessions, and how many calls of the judge, may report no cost. */
  maxUnpriced: number;
  /** A scripted run may ask a judge on a built-in host. */
  judge?: boolean;
  /** The command is of no use unless it settles, and the user has chosen no cap. */
  needsAnswer: boolean;
  scenario?: string[];
  tag?: string[];
  /** A run, or true for each scenario's latest result. */
  failed?: boolean | string;
  affected?: boolean;
  concurrency: number;
  isolate?: boolean;
  keep?: boolean;
}

/** An experiment as it was asked for. No code below this reads the options. */
export interface ExperimentRequest {
  project: Project;
  location: RunLocation;
  settings: Settings;
  /** The stored runs to finish, by arm. */
  resumed: Earlier[];
  warnings: Diagnostic[];
  signal?: AbortSignal;
}

type Options = EvalOptions & AblationOptions & { failOnRegression?: boolean };

/** The cap on sessions of an open-ended run that was given only one on cost. */
const MOST_SESSIONS = 10_000;

/** A command that is not `eval` names its own policy. */
export async function resolveOptions(options: Options, own?: PolicyDefinition): Promise<ExperimentRequest> {
  const project = await loadProject(options.path);
  const location = { root: project.root, content: project.content, runs: options.out && resolve(options.out) };
  const resumed = options.resume === undefined ? [] : findResumed(location, options.resume, own !== undefined);
  const plans = resumed.map(({ plan }) => plan);
  const policy = own ?? choosePolicy(options, plans[0]?.policy?.kind);
  const settings = resolveSettings(project, options, plans, policy);
  const hasCap = (options.maxSessions ?? options.maxCost ?? options.resume) !== undefined;
  const faults = [
    ...(policy.check?.(settings, { trials: options.trials, hasCap }) ?? []),
    ...checkCostCap(settings, options),
  ];
  throwIfErrors(faults);
  return { project, location, settings, resumed, warnings: faults, signal: options.signal };
}

/** A resumed run keeps what its flags chose. That includes its caps, which count from zero again so that what they skipped can run. */
function resolveSettings(project: Project, options: Options, plans: Plan[], policy: PolicyDefinition): Settings {
  const { budget, concurrency } = project.eval;
  const resumed = plans.at(-1);
  const earlier = resumed?.meta;
  const stored = resumed?.experiment;
  const specs: (ArmSpec | undefined)[] = policy.arm
    ? [{ name: policy.arm }]
    : (listArmSpecs(options, project.root) ?? stored?.arms ?? [undefined]);
  const isWritten = findNode(project.settings, ['eval', 'budget', 'maxSessions']) !== undefined;
  const chosen = options.maxSessions ?? earlier?.config.maxSessions ?? (isWritten ? budget.maxSessions : undefined);
  // The default cap is sized for fixed trials.
  const maxSessions = chosen ?? (isAdaptive({ policy }) && options.maxCost ? MOST_SESSIONS : budget.maxSessions);
  return {
    ...budget,
    arms: specs.map((spec, index): ArmSettings => {
      const { host, requestedModel } = (plans[index] ?? resumed)?.meta ?? {};
      return {
        spec,
        host: resolveHost(project, spec?.host ?? options.host ?? host),
        model: spec?.model ?? options.model ?? requestedModel ?? project.eval.model,
        label: index === specs.length - 1 ? options.label : undefined,
      };
    }),
    policy,
    margin: options.margin ?? stored?.margin ?? policy.margin,
    rule: options.rule ?? stored?.rule,
    trialsOnly: stored !== undefined && !stored.weighsRules,
    files: listAblated(project.root, options) ?? stored?.files,
    folders: [...specs.map((spec) => spec?.harness), options.write && spellFolder(project.root, options.write)]
      .filter(isFolder)
      .map(normalizePath),
    // A run goes on under the rule that it began with.
    excludesCacheReads: earlier ? earlier.config.excludesCacheReads : budget.excludesCacheReads,
    scenario: options.scenario ?? (resumed && Object.keys(resumed.scenarios)),
    tag: options.tag,
    // A resumed run has made its choice.
    failed: resumed ? undefined : options.failed,
    affected: resumed ? undefined : options.affected,
    trials: options.trials ?? earlier?.config.trials ?? budget.trials,
    maxSessions,
    maxUnpriced: maxSessions === MOST_SESSIONS ? budget.maxSessions : maxSessions,
    judge: options.judge,
    isGated: policy.isGated(options.failOnRegression === true),
    needsAnswer: options.write !== undefined && (chosen ?? options.maxCost) === undefined,
    maxCostUsd: options.maxCost ?? earlier?.config.maxCostUsd ?? budget.maxCostUsd,
    concurrency: options.concurrency ?? earlier?.config.concurrency ?? concurrency,
    shard: options.shard ?? resumed?.shard,
    isolate: options.isolate,
    keep: options.keep,
  };
}

/** The files, and the sections as `file#heading`. */
function listAblated(root: string, { file = [], section = [] }: Options): string[] | undefined {
  const sections = section.map((typed) => {
    const [path = '', ...headings] = typed.split('#');
    return `${locateFile(root, path)}#${headings.join('#')}`;
  });
  const all = [...file.map((path) => locateFile(root, path)), ...sections];
  return all.length > 0 ? all : undefined;
}

/** From the working directory if that leads into the project, and otherwise from the project's root. */
function locateFile(root: string, typed: string): string {
  const path = typed.replaceAll('\\', '/');
  return relative(root, isWithin(root, resolve(path)) ? resolve(path) : resolve(root, path));
}

/** A cap that counts nothing must not be relied on. The configuration's may be meant for another host, so it only warns. */
function checkCostCap({ arms, maxCostUsd }: Settings, { maxCost }: Options): Diagnostic[] {
  return arms.flatMap(({ host, model }) => {
    const { title, lacks } = (!host.command && findHost(host.name)) || {};
    if (!lacks?.cost || maxCostUsd === undefined || isScripted(model)) return [];
    const [report, cap] = maxCost === undefined ? [warning, 'budget.maxCostUsd'] : [error, '--max-cost'];
    return report('host-cannot', `${title} does not report a cost, so ${cap} cannot limit it`, { next: lacks.cost });
  });
}
