import { describeCheck } from '../checks/describe.ts';
import { asksTheSame } from '../checks/question.ts';
import type { Diagnostic } from '../common/diagnostic.ts';
import { findNode } from '../document/json-node.ts';
import { summarizeStoredRuns } from '../experiment/summaries.ts';
import { openReading } from '../harness/collector.ts';
import { renderHarnessAt } from '../harness/load.ts';
import { readRuleSources } from '../harness/sources.ts';
import { HOST_NAMES } from '../hosts/registry.ts';
import { loadChecks, type PlacedCheck } from '../project/placed-checks.ts';
import type { Project } from '../project/types.ts';
import { type Coverage, createLocator, isRule, measureCoverage, type Rule } from '../rules/coverage.ts';
import { listInstructionFiles } from '../rules/instruction-files.ts';
import type { Harness } from '../schema/files.ts';
import type { RuleSource } from '../schema/rule.ts';
import { listStates, type State } from '../stats/present.ts';
import type { RuleSummary, RunSummary, ScenarioSummary } from '../stats/summary.ts';
import { readEvidence } from '../store/evidence.ts';
import { readRun } from '../store/runs.ts';

export interface ProjectCoverage extends Coverage {
  /** The results that the counts come from. Absent before the first run. */
  state?: State<RunSummary>;
  /** Some of those trials had other instructions than today's. */
  hasChanged: boolean;
  /** The rules with trials that do not count, since those had another check or lacked the rule's words. */
  outdated: string[];
  warnings: Diagnostic[];
}

/** What `rules --json` prints. */
export interface RuleList {
  rules: (Pick<Rule, 'name' | 'stale' | 'applied' | 'kept' | 'state' | 'scenarios'> & {
    source: NonNullable<Rule['source']> | null;
  })[];
  untested: { file: string; line: number; text: string }[];
  /** The counts are those of the scripted model. */
  scripted: boolean;
}

/** Today's instructions and rules, with each scenario's latest result. It writes nothing. */
export async function coverProject(project: Project): Promise<ProjectCoverage> {
  const hasChecks = ['scenarios', 'include', 'checks'].some((key) => findNode(project.settings, ['eval', key]));
  const { checks, warnings } = hasChecks ? await loadChecks(project) : { checks: [], warnings: [] };
  const [state] = listStates(summarizeStoredRuns(project).runs);
  const harness = await readHarness(project, state?.host);
  const sources = readRuleSources(project.root, harness.files, checks);
  const outdated = new Set<string>();
  const results = [...Map.groupBy(state?.scenarios ?? [], ({ run }) => run.folder)].flatMap(([folder, group]) => {
    const count = createCounter(folder, checks, createLocator(sources.files), outdated);
    return group.map((result) => ({ ...result, rules: count(result) }));
  });
  return {
    ...measureCoverage(sources.files, checks, results),
    state,
    outdated: [...outdated],
    hasChanged: results.some(
      ({ run, rules }) =>
        rules.length > 0 && run.host === project.eval.host && run.harness?.fingerprint !== harness.fingerprint,
    ),
    warnings: [...project.warnings, ...warnings, ...sources.warnings],
  };
}

/** Gives a stored result's counts for today's rules: those that asked the same then, under any name, of the same words. */
function createCounter(
  folder: string,
  today: PlacedCheck[],
  isGiven: (source: RuleSource) => unknown,
  outdated: Set<string>,
): (result: ScenarioSummary) => RuleSummary[] {
  const { report } = readRun(folder);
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

export function listCoverage({ rules, files, state }: ProjectCoverage): RuleList {
  return {
    rules: rules.map(({ name, source = null, stale, applied, kept, state: own, scenarios }) => ({
      ...{ name, source, stale, applied, kept },
      ...{ state: own, scenarios },
    })),
    untested: files.flatMap(({ path, statements }) =>
      statements.flatMap(({ state: own, line, text }) => (own === 'untested' ? { file: path, line, text } : [])),
    ),
    scripted: state?.scripted ?? false,
  };
}

/** With no host chosen yet, that of the latest run, or else the one that would read the most. */
export async function readHarness(project: Project, ran?: string): Promise<Harness> {
  const known = [project.eval.host, ran].find((name) => name && (HOST_NAMES.includes(name) || project.hosts.has(name)));
  const reading = { ...openReading(project), skipsSources: true };
  const all: Harness[] = [];
  for (const host of known ? [known] : HOST_NAMES)
    all.push((await renderHarnessAt(project, project.root, host, reading)).harness);
  return all.sort((a, b) => b.files.length - a.files.length)[0] as Harness;
}
