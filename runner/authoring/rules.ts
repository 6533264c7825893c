import type { Diagnostic } from '../common/diagnostic.ts';
import { findNode } from '../document/json-node.ts';
import { summarizeStoredRuns } from '../experiment/summaries.ts';
import { renderHarnessAt } from '../harness/load.ts';
import { readRuleSources } from '../harness/sources.ts';
import { HOST_NAMES } from '../hosts/registry.ts';
import { loadProject } from '../project/load.ts';
import { loadChecks } from '../project/placed-checks.ts';
import type { Project } from '../project/types.ts';
import { type Coverage, measureCoverage, type Rule } from '../rules/coverage.ts';
import type { Harness } from '../schema/files.ts';
import { type State, traceStates } from '../stats/present.ts';
import type { RunSummary } from '../stats/summary.ts';

export interface ProjectCoverage extends Coverage {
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
export async function coverProject(path?: string): Promise<ProjectCoverage> {
  const project = await loadProject(path);
  const hasChecks = ['scenarios', 'include', 'checks'].some((key) => findNode(project.settings, ['eval', key]));
  const { checks, warnings } = hasChecks ? await loadChecks(project) : { checks: [], warnings: [] };
  const state = traceStates(summarizeStoredRuns(project).runs)[0]?.at(-1);
  const harness = await readHarness(project, state?.host);
  const sources = readRuleSources(project.root, harness.files, checks);
  const results = state?.scenarios ?? [];
  return {
    ...measureCoverage(sources.files, checks, results),
    state,
    hasChanged: results.some(
      ({ run, rules }) => rules && run.host === project.eval.host && run.harness?.fingerprint !== harness.fingerprint,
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
async function readHarness(project: Project, ran?: string): Promise<Harness> {
  const known = [project.eval.host, ran].find((name) => name && (HOST_NAMES.includes(name) || project.hosts.has(name)));
  const all: Harness[] = [];
  for (const host of known ? [known] : HOST_NAMES)
    all.push((await renderHarnessAt(project, project.root, host)).harness);
  return all.sort((a, b) => b.files.length - a.files.length)[0] as Harness;
}
