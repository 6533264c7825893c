import { describeCheck } from '../checks/describe.ts';
import { asksTheSame } from '../checks/question.ts';
import type { RuleSource } from '../schema/rule.ts';
import type { Latest } from '../stats/present.ts';
import type { RuleSummary, RunSummary, ScenarioSummary } from '../stats/summary.ts';
import { readEvidence } from '../store/evidence.ts';
import type { StoredRun } from '../store/runs.ts';
import { createLocator, type InstructionFile, isRule, type UsedCheck } from './coverage.ts';
import { listInstructionFiles } from './instruction-files.ts';

type OpenRun = Pick<StoredRun, 'folder' | 'report'>;

export interface RuleResults<Run extends RunSummary> {
  results: (Latest<Run> & { rules: RuleSummary[] })[];
  /** The rules with trials that do not count, since those had another check or lacked the rule's words. */
  outdated: string[];
}

/** Each result with its counts for today's rules: those that asked the same then, under any name, of the same words. */
export function countRules<Run extends RunSummary>(
  latest: Latest<Run>[],
  today: { checks: UsedCheck[]; files: InstructionFile[] },
  open: (run: Run) => OpenRun,
): RuleResults<Run> {
  const outdated = new Set<string>();
  const isGiven = createLocator(today.files);
  const runs = new Set(latest.map(({ run }) => run));
  const counters = new Map([...runs].map((run) => [run, createCounter(open(run), today.checks, isGiven, outdated)]));
  const results = latest.map((result) => ({ ...result, rules: counters.get(result.run)?.(result) ?? [] }));
  return { results, outdated: [...outdated] };
}

function createCounter(
  { folder, report }: OpenRun,
  today: UsedCheck[],
  isGiven: (source: RuleSource) => unknown,
  outdated: Set<string>,
): (result: ScenarioSummary) => RuleSummary[] {
  const stored = (report.harness?.files ?? []).map((file) => ({
    ...file,
    executable: file.executable ?? false,
    content: readEvidence(folder, file) ?? Buffer.alloc(0),
  }));
  const quoted = today.flatMap(({ check }) => check.source?.file ?? []);
  const locate = createLocator(listInstructionFiles(stored, quoted));
  const isWhole = stored.length > 0 && stored.every(({ state }) => state === 'whole');
  return ({ name: scenario, rules = [] }) => {
    const old = Map.groupBy(report.scenarios[scenario]?.checks ?? [], describeCheck);
    const own = today
      .filter(({ check, scenarios }) => isRule(check) && scenarios.includes(scenario))
      .map(({ check }) => check);
    return [...Map.groupBy(own, describeCheck)].flatMap(([name, checks]) => {
      const isSame = ({ name: then }: RuleSummary): boolean =>
        old.get(then)?.length === checks.length &&
        checks.every((check) => old.get(then)?.some((other) => asksTheSame(check, other)));
      const wasGiven = !isWhole || checks.every(({ source }) => !source || locate(source) || !isGiven(source));
      const counts = wasGiven
        ? rules.filter(isSame).sort((a, b) => Number(b.name === name) - Number(a.name === name))[0]
        : undefined;
      if (!counts) outdated.add(name);
      return counts ? { ...counts, name } : [];
    });
  };
}
