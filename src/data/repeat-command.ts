import { formatCommand } from '../../runner/common/units.ts';
import { findExperiment, isAblation, isAdaptive, spellArm } from '../../runner/schema/membership.ts';
import type { Report } from '../../runner/schema/report.ts';

/** The command that makes another run like this one. `spent` is the sessions that it took, which with --resume may exceed its cap. */
export function formatRepeatCommand(report: Report, spent = 0): string {
  const { meta, scenarios, shard, pair, derivedFrom, formatVersion, experiment } = report;
  if (derivedFrom?.kind === 'regrade') return formatCommand(['trialbook', 'regrade', ...derivedFrom.runs]);
  const names = Object.keys(scenarios);
  const isFixed = !isAdaptive(report);
  const sessions = isFixed ? names.length * meta.config.trials * (findExperiment(report)?.arms.length ?? 1) : spent;
  const isModelKnown = formatVersion === undefined && meta.model !== 'unknown';
  const arms = pair || isAblation(report) ? [] : (experiment?.arms ?? []);
  // What this run's arm chose for itself says nothing of the others.
  const own = arms[experiment?.arm ?? 0];
  const flags = Object.entries({
    '--host': own?.host ? undefined : meta.host,
    '--model': own?.model ? undefined : (meta.requestedModel ?? (isModelKnown ? meta.model : undefined)),
    '--trials': isFixed ? meta.config.trials : undefined,
    '--max-sessions': Math.max(sessions, meta.config.maxSessions),
    '--max-cost': meta.config.maxCostUsd,
    '--against': pair?.against,
    '--arm': arms.map(spellArm),
    '--margin': experiment?.margin,
    '--shard': shard && `${shard.index}/${shard.count}`,
    '--file': experiment?.files,
  }).flatMap(([flag, values = []]) => [values].flat().flatMap((value) => [flag, String(value)]));
  const command = isAblation(report) ? ['ablate'] : ['eval', ...(isFixed ? [] : ['--until-settled'])];
  const chosen = names.flatMap((name) => ['--scenario', name]);
  return formatCommand(['trialbook', ...command, ...flags, ...(meta.isolated ? ['--isolate'] : []), ...chosen]);
}
