import { formatCommand } from '../../common/units.ts';
import type { Gate } from '../../experiment/gates.ts';
import { MOST_FRESH_TRIALS } from '../../experiment/policies/settle-breaks.ts';
import { isBaseOf, listResumeWords } from '../../schema/membership.ts';
import { listTrials, type Report } from '../../schema/report.ts';

interface Place {
  /** What names the run on the command line. */
  reference: string;
  path?: string;
  /** Of all arms so far. */
  sessions?: number;
}

/** The command that gets the trials that a gate lacks. Empty if it lacks none. */
export function suggestSettling(gate: Gate, report: Report, base: Report | undefined, place: Place): string {
  const { reference, path, sessions = listTrials(report).length + (base ? listTrials(base).length : 0) } = place;
  const resume = listResumeWords(report, reference, path);
  const canResume = report.harness !== undefined && report.derivedFrom?.kind !== 'regrade';
  if (gate.flag !== '--fail-on-regression') {
    const words = [...resume, ...(gate.least === undefined ? [] : [gate.flag, String(gate.least)])];
    const isOwed = gate.shortfalls.some(({ ungraded }) => ungraded.length > 0);
    return gate.status === 3 && isOwed && canResume ? `To run them: ${formatCommand(words)}` : '';
  }
  if (!base || gate.breaks.length === 0 || gate.comparison?.verdict === 'regressed') return '';
  if (report.shard) return 'Merge the shards, and apply the gate to the whole run.';
  const names = [...new Set(gate.breaks.flatMap(({ scenarios }) => scenarios))];
  const more = (report.experiment?.arms.length ?? 2) * MOST_FRESH_TRIALS * names.length;
  const lead = 'So few trials can fall like that by chance. To settle it';
  const isOwnQuestion = gate.comparison?.rule === (report.experiment?.rule ?? null);
  if (canResume && isBaseOf(base, report) && isOwnQuestion) {
    const cost = report.meta.config.maxCostUsd === undefined ? '' : ', with a higher --max-cost if that was reached';
    return `${lead}${cost}: ${formatCommand([...resume, gate.flag, '--max-sessions', String(sessions + more)])}`;
  }
  const commit = base.meta.dirty ? undefined : base.meta.commit;
  const words = [
    ...['trialbook', 'eval', ...(path ? [path] : []), '--against', commit?.slice(0, 12) ?? 'HEAD'],
    ...['--host', report.meta.host, ...(report.meta.requestedModel ? ['--model', report.meta.requestedModel] : [])],
    ...names.flatMap((name) => ['--scenario', name]),
    ...['--trials', String(MOST_FRESH_TRIALS), '--max-sessions', String(more), gate.flag],
  ];
  return `${lead}${commit ? '' : ", with a ref that has the base's harness in place of HEAD"}: ${formatCommand(words)}`;
}
