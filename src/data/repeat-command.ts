import { formatCommand } from '../../runner/common/units.ts';
import type { Report } from '../../runner/schema/report.ts';

/** The command that makes another run like this one. */
export function formatRepeatCommand({ meta, scenarios, shard, pair, derivedFrom, formatVersion }: Report): string {
  if (derivedFrom?.kind === 'regrade') return formatCommand(['trialbook', 'regrade', ...derivedFrom.runs]);
  const names = Object.keys(scenarios);
  const sessions = names.length * meta.config.trials * (pair ? 2 : 1);
  const isModelKnown = formatVersion === undefined && meta.model !== 'unknown';
  const flags = Object.entries({
    '--host': meta.host,
    '--model': meta.requestedModel ?? (isModelKnown ? meta.model : undefined),
    '--trials': meta.config.trials,
    '--max-sessions': Math.max(sessions, meta.config.maxSessions),
    '--max-cost': meta.config.maxCostUsd,
    '--against': pair?.against,
    '--shard': shard && `${shard.index}/${shard.count}`,
  }).flatMap(([flag, value]) => (value === undefined ? [] : [flag, String(value)]));
  const chosen = names.flatMap((name) => ['--scenario', name]);
  return formatCommand(['trialbook', 'eval', ...flags, ...(meta.isolated ? ['--isolate'] : []), ...chosen]);
}
