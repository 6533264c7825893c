import { formatCommand } from '../../runner/common/units.ts';
import type { StoredArm } from '../../runner/schema/experiment.ts';
import { areSiblings, findAgainst, isAblation, isAdaptive, isAtRef, spellArm } from '../../runner/schema/membership.ts';
import type { Report } from '../../runner/schema/report.ts';
import type { RunSummary } from '../../runner/stats/summary.ts';

/** What one arm ran with. */
export type ArmChoice = Pick<StoredArm, 'host' | 'model'> & Pick<RunSummary, 'commit' | 'confinement' | 'hostVersion'>;

/** By arm, for the other arms of a run's experiment that are among `runs`. No run records the flags that they went by. */
export function listArmChoices(run: RunSummary, runs: RunSummary[]): (ArmChoice | undefined)[] {
  return (run.experiment?.arms ?? []).map((_, arm) => {
    const other = runs.find((each) => each.experiment?.arm === arm && areSiblings(each, run));
    if (!other) return undefined;
    const { host, requestedModel: model, commit, confinement, hostVersion } = other;
    return { host, model, commit, confinement, hostVersion };
  });
}

/** The command that makes another run like this one. `spent` is the sessions that it took, which with --resume may exceed its cap. */
export function formatRepeatCommand(report: Report, others: (ArmChoice | undefined)[], spent = 0): string {
  const { meta, scenarios, shard, derivedFrom, experiment } = report;
  if (derivedFrom?.kind === 'regrade')
    return formatCommand(['trialbook', 'regrade', ...derivedFrom.runs, ...listSwitches(report, others)]);
  const names = Object.keys(scenarios);
  const isFixed = !isAdaptive(report);
  const sessions = isFixed ? names.length * meta.config.trials * (report.experiment?.arms.length ?? 1) : spent;
  const isFile = (name: string): boolean =>
    !name.includes('#') || Boolean(report.harness?.files.some(({ path }) => path === name));
  const flags = Object.entries({
    ...spellArms(report, others),
    '--trials': isFixed ? meta.config.trials : undefined,
    '--max-sessions': Math.max(sessions, meta.config.maxSessions),
    '--max-cost': meta.config.maxCostUsd,
    '--concurrency': meta.config.concurrency,
    '--rule': experiment?.rule,
    '--margin': experiment?.margin,
    '--shard': shard && `${shard.index}/${shard.count}`,
    '--file': experiment?.files?.filter(isFile),
    '--section': experiment?.files?.filter((name) => !isFile(name)),
  }).flatMap(([flag, values = []]) => [values].flat().flatMap((value) => [flag, String(value)]));
  const gate = report.gate ? ['--fail-on-regression'] : [];
  const command = isAblation(report) ? ['ablate'] : ['eval', ...(isFixed ? gate : [`--${report.policy?.kind}`])];
  const chosen = names.flatMap((name) => ['--scenario', name]);
  return formatCommand(['trialbook', ...command, ...flags, ...listSwitches(report, others), ...chosen]);
}

/** What the arms left open is one flag if they all ran with the same, and is otherwise written into each of them. */
function spellArms(report: Report, others: (ArmChoice | undefined)[]): Record<string, string | string[] | undefined> {
  const { meta, formatVersion, experiment } = report;
  const isModelKnown = formatVersion === undefined && meta.model !== 'unknown';
  const own = {
    commit: meta.commit,
    host: meta.host,
    model: meta.requestedModel ?? (isModelKnown ? meta.model : undefined),
  };
  const arms = isAblation(report) ? [] : (experiment?.arms ?? []);
  if (arms.length === 0) return { '--host': own.host, '--model': own.model };

  const choices = arms.map((_, arm) => (arm === experiment?.arm ? own : others[arm]));
  const [host, model] = (['host', 'model'] as const).map((key) => {
    const values = new Set(choices.flatMap((choice, arm) => (choice && !arms[arm]?.[key] ? [choice[key]] : [])));
    return values.size === 1 ? [...values][0] : undefined;
  });
  const specs = arms.map((spec, arm) => ({
    ...spec,
    // HEAD or a branch may have moved since.
    harness: (isAtRef(spec) && choices[arm]?.commit?.slice(0, 12)) || spec.harness,
    host: spec.host ?? (host ? undefined : choices[arm]?.host),
    model: spec.model ?? (model ? undefined : choices[arm]?.model),
  }));
  const ref = findAgainst(specs);
  return { '--host': host, '--model': model, '--against': ref, '--arm': ref === undefined ? specs.map(spellArm) : [] };
}

function listSwitches({ meta, derivedFrom }: Report, others: (ArmChoice | undefined)[]): string[] {
  const confinement = meta.confinement ?? (meta.isolated ? 'all' : undefined);
  // A command host, which has no version, is unconfined without any flag.
  const isUnconfined = [meta, ...others].some((arm) => arm?.confinement === 'none' && arm.hostVersion !== undefined);
  const asksJudge = meta.scripted && meta.judge && derivedFrom?.kind !== 'regrade';
  return [
    ...(confinement === 'all' ? ['--isolate'] : []),
    ...(isUnconfined ? ['--no-isolate'] : []),
    ...(asksJudge ? ['--judge'] : []),
  ];
}
