import { clip } from '../../runner/common/text.ts';
import { formatList } from '../../runner/common/units.ts';
import { type ArmsResult, joinArms } from '../../runner/stats/experiments/arms.ts';
import { listCountedRuns } from '../../runner/stats/history.ts';
import { haveSameChecks } from '../../runner/stats/present.ts';
import { describeArms } from '../../runner/wording/arms.ts';
import { compareRuns, type NotedComparison } from '../../runner/wording/notes.ts';
import type { SiteRun } from './runs.ts';

export interface SiteExperiment {
  id: string;
  /** One for each arm. */
  runs: [SiteRun, ...SiteRun[]];
  /** When its trials began, which a regrade does not change. */
  startedAt: string;
  /** What it set out to learn, after the label if it has one. */
  title: string;
  headline: string;
  /** The verdict that colours it. */
  tone: string;
  /** Absent for an ablation. */
  result?: ArmsResult<NotedComparison>;
  /** A shard that a merge stands for. */
  isMerged: boolean;
}

const TONES = ['regressed', 'not-comparable', 'improved', 'no-worse', 'inconclusive'];

/** The ablations, and the experiments of which every arm is there, the latest first. */
export function listExperiments(all: SiteRun[]): SiteExperiment[] {
  const counted = new Set(listCountedRuns(all).map(({ runId }) => runId));
  return [...Map.groupBy(all, ({ experiment }) => experiment?.id)]
    .flatMap(([id, members]): SiteExperiment[] => {
      const [base, ...candidates] = id ? chooseRuns(members, counted) : [];
      if (!id || !base) return [];
      const runs: SiteExperiment['runs'] = [base, ...candidates];
      const result = joinArms(
        runs,
        candidates.map((candidate) => compareRuns(base, candidate)),
      );
      const verdicts = result?.arms.map(({ comparison }) => comparison?.verdict as string);
      const answer = result
        ? { headline: describeArms(result).headline, tone: TONES.find((tone) => verdicts?.includes(tone)) ?? '' }
        : { headline: base.outline.ablation ?? '', tone: 'ablation' };
      const { label, startedAt } = members.find(({ runId }) => runId === id) ?? base;
      const title = [label?.trim() && clip(label, 80), result ? nameArms(result) : 'Which sections matter']
        .filter(Boolean)
        .join(' · ');
      const isMerged = base.shard !== undefined && !members.some(({ runId }) => counted.has(runId));
      return answer.headline ? [{ id, runs, startedAt, title, ...answer, result, isMerged }] : [];
    })
    .sort((a, b) => Date.parse(b.startedAt) - Date.parse(a.startedAt));
}

/** The experiments that have lost an arm, each with the runs that are left of it. */
export function listIncomplete(all: SiteRun[]): { left: SiteRun[]; missing: string[] }[] {
  return [...Map.groupBy(all, ({ experiment }) => experiment?.id).values()].flatMap((left) => {
    const arms = left[0]?.experiment?.arms ?? [];
    const missing = arms.flatMap(({ name }, arm) =>
      left.some(({ experiment }) => experiment?.arm === arm) ? [] : name,
    );
    return missing.length > 0 ? { left, missing } : [];
  });
}

/** The latest regrade of each arm if they all have the same checks, and otherwise the originals. */
function chooseRuns(members: SiteRun[], counted: Set<string>): SiteRun[] {
  const arms = members[0]?.experiment?.arms ?? [];
  const latest = arms.flatMap(
    (_, arm) => members.find(({ runId, experiment }) => experiment?.arm === arm && counted.has(runId)) ?? [],
  );
  const isAlike = (run: SiteRun): boolean => haveSameChecks(latest[0] ?? run, run);
  const originals = arms.flatMap((arm) => members.find(({ runId }) => runId === arm.runId) ?? []);
  return [latest.every(isAlike) ? latest : [], originals].find((runs) => runs.length === arms.length) ?? [];
}

function nameArms({ arms }: ArmsResult): string {
  const [base, ...others] = arms.map(({ name, harness }) => (name === 'base' ? (harness ?? name) : name));
  return `${formatList(
    others.map((name) => clip(name, 40)),
    4,
  )} against ${clip(base ?? '', 40)}`;
}
