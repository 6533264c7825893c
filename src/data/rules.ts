import { type Coverage, measureCoverage, type Rule, type UsedCheck } from '../../runner/rules/coverage.ts';
import { listInstructionFiles } from '../../runner/rules/instruction-files.ts';
import type { FileContent } from '../../runner/schema/files.ts';
import { type Latest, listStates, type State } from '../../runner/stats/present.ts';
import { readEvidence } from '../../runner/store/evidence.ts';
import { href, trialRoute } from './links.ts';
import { openRun } from './run-source.ts';
import { getRuns, type SiteRun } from './runs.ts';

/** The instructions as the latest run stored them, with each scenario's latest result. */
export interface SiteCoverage extends Coverage {
  state: State<SiteRun>;
  /** Files of instructions that git ignores, whose text no run stores. */
  withheld: string[];
}

const known = new WeakMap<SiteRun[], SiteCoverage | undefined>();

/** Undefined before the first run. */
export async function getCoverage(): Promise<SiteCoverage | undefined> {
  const { runs } = await getRuns();
  if (!known.has(runs)) {
    const [state] = listStates(runs);
    known.set(runs, state && readCoverage(state));
  }
  return known.get(runs);
}

function readCoverage(state: State<SiteRun>): SiteCoverage {
  const checks = [...Map.groupBy(state.scenarios, ({ run }) => run.source).entries()].flatMap(([source, own]) => {
    const { scenarios } = openRun(source).report;
    return own.flatMap(({ name }) =>
      (scenarios[name]?.checks ?? []).map((check): UsedCheck => ({ check, scenarios: [name] })),
    );
  });
  const { folder, report } = openRun(state.source);
  const stored = report.harness?.files ?? [];
  const files = stored.flatMap((file): FileContent[] => {
    const content = file.state !== 'private' && !file.binary && readEvidence(folder, file);
    return content ? [{ path: file.path, content, executable: file.executable ?? false }] : [];
  });
  const quoted = checks.flatMap(({ check }) => check.source?.file ?? []);
  const withheld = stored.flatMap(({ path, state: kept }) => (kept === 'private' && path.endsWith('.md') ? path : []));
  const coverage = measureCoverage(listInstructionFiles(files, quoted), checks, state.scenarios);
  // Nothing here shows whether the words are still in a file that was withheld.
  for (const rule of coverage.rules) rule.stale &&= !withheld.includes(rule.source?.file ?? '');
  return { ...coverage, state, withheld };
}

/** The trials of the latest results that broke a rule. */
export function listBreaches(
  { name }: Pick<Rule, 'name'>,
  results: Latest<SiteRun>[],
): { result: Latest<SiteRun>; i: number; link: string }[] {
  return results.flatMap((result) =>
    (result.rules?.find((rule) => rule.name === name)?.broken ?? []).map((i) => ({
      result,
      i,
      link: href(trialRoute(result.run.source, result.name, i)),
    })),
  );
}

/** The anchor of a statement on the page of rules. */
export function statementAnchor({ files }: Coverage, path: string, line: number): string {
  const index = files.findIndex((file) => file.path === path);
  const statement = files[index]?.statements.find(({ endLine }) => endLine >= line);
  return `file-${index + 1}${statement ? `-L${statement.line}` : ''}`;
}
