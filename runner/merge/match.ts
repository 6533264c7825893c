import { type Diagnostic, error } from '../common/diagnostic.ts';
import { formatList } from '../common/units.ts';
import { findArm, spellArm } from '../schema/membership.ts';
import { isRouted } from '../schema/models.ts';
import type { Report } from '../schema/report.ts';
import {
  alignBase,
  checkComparable,
  hasHarnessChanged,
  listUnreachedBudgets,
  matchFingerprints,
} from '../stats/comparability.ts';
import { summarizeRun } from '../stats/summarize.ts';
import { DEFAULT_EFFORT, type RunSummary } from '../stats/summary.ts';
import type { StoredRun } from '../store/runs.ts';
import { describeDifference } from '../wording/differences.ts';

/** Shards must be more than comparable: they are one run, with one harness and one plan of trials. */
export function findMismatches(shards: StoredRun[]): Diagnostic[] {
  const summaries = shards.map(({ report }) => summarizeRun(report));
  // A shard with no answer from the model agrees with any that asked for the same one, so it is a poor measure.
  const first = summaries.find(({ modelUnconfirmed }) => !modelUnconfirmed) ?? summaries[0];
  if (!first) return [];
  return summaries.flatMap((other) => {
    const differences = other === first ? [] : listDifferences(first, other);
    const message = `${nameShard(first)} and ${nameShard(other)} are not parts of one run: ${formatList(differences, 8)}`;
    const next = 'Run every shard from the same commit, with the same flags apart from --shard.';
    return differences.length > 0 ? [error('shard-mismatch', message, { next })] : [];
  });
}

function listDifferences(first: RunSummary, other: RunSummary): string[] {
  // A host that routes each request may have been answered by other models in each shard.
  const isFree = isRouted(first.requestedModel) && first.requestedModel === other.requestedModel;
  const { comparable, differences } = checkComparable(isFree ? alignBase(first, other, ['model']) : first, other);
  const settings: Record<string, (run: RunSummary) => string | number | undefined> = {
    'the number of shards': ({ shard }) => shard?.count,
    'the number of trials': ({ budget }) => budget.trials,
    'the set of scenarios': ({ scenarios }) => scenarios.map(({ name }) => name).join(' '),
    'the effort level': ({ effort }) => effort ?? DEFAULT_EFFORT,
    'the list of arms': ({ experiment }) => experiment?.arms.map(spellArm).join(' '),
    '--rule': ({ experiment }) => experiment?.rule,
    '--margin': ({ experiment }) => experiment?.margin,
    ...(first.scripted && other.scripted && { 'the scripted sample': ({ requestedModel }) => requestedModel }),
  };
  const unequal = Object.entries(settings).flatMap(([what, read]) =>
    read(first) === read(other)
      ? []
      : [`${what} differs (${read(first) ?? 'not set'}, then ${read(other) ?? 'not set'})`],
  );
  if (comparable === null) return [...unequal, 'their fingerprints are of different versions'];
  const others = [...differences, ...listUnreachedBudgets(first, other)].map(describeDifference);
  return [...new Set([...unequal, ...others, ...listHarnessDifferences(first, other)])];
}

/** What the host was given must agree. Equal sources do not prove it, but they point to the cause. */
function listHarnessDifferences(first: RunSummary, other: RunSummary): string[] {
  if (hasHarnessChanged(first, other) === false) return [];
  const sameSources = matchFingerprints(first.harness?.sourceFingerprint, other.harness?.sourceFingerprint);
  const cause = " though its sources agree (a built file was edited, or holds the name of the project's folder)";
  const ref = findArm(first)?.harness;
  if (ref !== undefined) return [`the harness of ${ref} differs from one machine to another`];
  return [`the harness differs${sameSources ? cause : ''}`];
}

function nameShard({ runId, shard }: Pick<Report, 'runId' | 'shard'>): string {
  return `${runId} (shard ${shard?.index}/${shard?.count})`;
}
