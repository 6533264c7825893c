import { describeCheck } from '../../runner/checks/describe.ts';
import { pickQuestion } from '../../runner/checks/question.ts';
import { type Coverage, measureCoverage, type Rule, type UsedCheck } from '../../runner/rules/coverage.ts';
import { listInstructionFiles } from '../../runner/rules/instruction-files.ts';
import type { FileContent } from '../../runner/schema/files.ts';
import { canonicalJson } from '../../runner/schema/fingerprint.ts';
import type { StoredCheck } from '../../runner/schema/stored-scenario.ts';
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
  /** The rules that some scenarios last ran in an earlier form, which is not counted. */
  outdated: string[];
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

function readCoverage(whole: State<SiteRun>): SiteCoverage {
  const { state, checks, outdated } = dropOutdated(whole);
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
  return { ...coverage, state, withheld, outdated };
}

/**
 * The state's checks and results, without the rules that have changed since a result. The site reads no scenario, so it
 * knows that only of a rule of `eval.checks`, when another scenario has run since with a different one or none.
 */
function dropOutdated(state: State<SiteRun>): { state: State<SiteRun>; checks: UsedCheck[]; outdated: string[] } {
  const spell = (check: StoredCheck): string => canonicalJson([check.name ?? null, pickQuestion(check)]);
  const byRun = [...Map.groupBy(state.scenarios, ({ run }) => run)].map(([run, results]) => {
    const stored = openRun(run.source).report.scenarios;
    const asked = results.map(({ name }) => new Set(stored[name]?.checks?.map(spell)));
    return { results, time: Date.parse(run.startedAt), stored, asked };
  });
  const checks: UsedCheck[] = [];
  const all = new Set<string>();
  const scenarios = byRun.flatMap(({ results, time, stored }) => {
    const later = byRun.flatMap((run) => (run.time > time ? run.asked : []));
    const isMissingLater = (spelling: string): boolean => later.some((asked) => !asked.has(spelling));
    return results.map((result) => {
      const { checks: own = [], sharedChecks = 0 } = stored[result.name] ?? {};
      const shared = own.slice(own.length - sharedChecks);
      const outdated = new Set(shared.filter((check) => isMissingLater(spell(check))).map(describeCheck));
      for (const name of outdated) all.add(name);
      for (const check of own)
        if (!outdated.has(describeCheck(check))) checks.push({ check, scenarios: [result.name] });
      return { ...result, rules: result.rules?.filter(({ name }) => !outdated.has(name)) };
    });
  });
  return { state: { ...state, scenarios }, checks, outdated: [...all] };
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
