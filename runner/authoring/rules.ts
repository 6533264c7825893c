import type { Diagnostic } from '../common/diagnostic.ts';
import { findNode } from '../document/json-node.ts';
import { summarizeStoredRuns } from '../experiment/summaries.ts';
import { openReading } from '../harness/collector.ts';
import { renderHarnessAt } from '../harness/load.ts';
import { readRuleSources } from '../harness/sources.ts';
import { HOST_NAMES } from '../hosts/registry.ts';
import { loadChecks } from '../project/placed-checks.ts';
import type { Project } from '../project/types.ts';
import { type Coverage, measureCoverage, type Rule } from '../rules/coverage.ts';
import { countRules, type RuleResults } from '../rules/results.ts';
import type { Harness } from '../schema/files.ts';
import { listStates, type State } from '../stats/present.ts';
import type { RunSummary } from '../stats/summary.ts';
import { readRun } from '../store/runs.ts';

export interface ProjectCoverage extends Coverage, Pick<RuleResults<RunSummary>, 'outdated'> {
  /** The results that the counts come from. Absent before the first run. */
  state?: State<RunSummary>;
  /** Some of those trials had other instructions than today's. */
  hasChanged: boolean;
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
  const today = { checks, files: sources.files };
  const { results, outdated } = countRules(state?.scenarios ?? [], today, ({ folder }) => readRun(folder));
  return {
    ...measureCoverage(sources.files, checks, results),
    state,
    outdated,
    hasChanged: results.some(
      ({ run, rules }) =>
        rules.length > 0 && run.host === project.eval.host && run.harness?.fingerprint !== harness.fingerprint,
    ),
    warnings: [...project.warnings, ...warnings, ...sources.warnings],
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
