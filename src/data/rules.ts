import { asksTheSame } from '../../runner/checks/question.ts';
import { type Coverage, measureCoverage, type Rule, type UsedCheck } from '../../runner/rules/coverage.ts';
import { listInstructionFiles } from '../../runner/rules/instruction-files.ts';
import { countRules, type RuleResults } from '../../runner/rules/results.ts';
import type { FileContent } from '../../runner/schema/files.ts';
import { type Latest, listStates, type State } from '../../runner/stats/present.ts';
import { readEvidence } from '../../runner/store/evidence.ts';
import { href, trialRoute } from './links.ts';
import { openRun } from './run-source.ts';
import { getRuns, type SiteRun } from './runs.ts';

/** The instructions as the latest run stored them, with each scenario's latest result. */
export interface SiteCoverage extends Coverage, Pick<RuleResults<SiteRun>, 'outdated'> {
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
  const checks = listChecks(state);
  const { folder, report } = openRun(state.source);
  const stored = report.harness?.files ?? [];
  const files = stored.flatMap((file): FileContent[] => {
    const content = file.state !== 'private' && !file.binary && readEvidence(folder, file);
    return content ? [{ path: file.path, content, executable: file.executable ?? false }] : [];
  });
  const quoted = checks.flatMap(({ check }) => check.source?.file ?? []);
  const withheld = stored.flatMap(({ path, state: kept }) => (kept === 'private' && path.endsWith('.md') ? path : []));
  const today = { checks, files: listInstructionFiles(files, quoted) };
  const { results, outdated } = countRules(state.scenarios, today, ({ source }) => openRun(source));
  const coverage = measureCoverage(today.files, checks, results);
  // Nothing here shows whether the words are still in a file that was withheld.
  for (const rule of coverage.rules) rule.stale &&= !withheld.includes(rule.source?.file ?? '');
  return { ...coverage, state: { ...state, scenarios: results }, withheld, outdated };
}

/** The site reads no scenario, so each has its own checks as it last ran them, and the latest run's `eval.checks`. */
function listChecks({ scenarios }: State<SiteRun>): UsedCheck[] {
  const stored = scenarios.map(({ name, run }) => {
    const { checks = [], sharedChecks = 0 } = openRun(run.source).report.scenarios[name] ?? {};
    const count = checks.length - sharedChecks;
    return { name, own: checks.slice(0, count), shared: checks.slice(count), time: Date.parse(run.startedAt) };
  });
  const { shared = [] } = stored.toSorted((a, b) => b.time - a.time)[0] ?? {};
  return [
    // The first releases stored the shared checks as each scenario's own.
    ...stored.flatMap(({ name, own }) =>
      own
        .filter((check) => !shared.some((other) => other.name === check.name && asksTheSame(check, other)))
        .map((check) => ({ check, scenarios: [name] })),
    ),
    ...shared.map((check) => ({ check, scenarios: stored.map(({ name }) => name) })),
  ];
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
