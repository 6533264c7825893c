import { error, InputError, suggest } from '../../common/diagnostic.ts';
import { formatList } from '../../common/units.ts';
import { isScripted } from '../../hosts/scripted/name.ts';
import type { Scenario } from '../../project/types.ts';
import { listHistory } from '../../stats/history.ts';
import { listStates } from '../../stats/present.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import type { RunSummary } from '../../stats/summary.ts';
import { findRun } from '../../store/find.ts';
import type { RunLocation } from '../../store/runs.ts';
import type { ArmSettings, Settings } from '../settings.ts';
import { summarizeStoredRuns } from '../summaries.ts';
import { NothingToRun } from './nothing.ts';

/** The scenarios that `--rule` and `--failed` leave. With both, it is the rule that must have failed. */
export function narrowScenarios(all: Scenario[], settings: Settings, location: RunLocation): Scenario[] {
  const { rule, failed } = settings;
  const scenarios = rule === undefined ? all : pickWithRule(all, rule);
  if (!failed) return scenarios;
  const runs =
    failed === true
      ? listOwnRuns(location, settings.arms.at(-1) as ArmSettings)
      : [summarizeRun(findRun(location, failed).report)];
  const results = Map.groupBy(
    runs.flatMap((run) => run.scenarios),
    ({ name }) => name,
  );
  const latest = scenarios.map(({ name }) =>
    (results.get(name) ?? [])
      .map((result) => (rule === undefined ? result : result.rules?.find((one) => one.name === rule)))
      .find((count) => count?.graded),
  );
  const where = failed === true ? 'their latest results' : `run ${runs[0]?.runId}`;
  if (!latest.some(Boolean)) {
    const message = `--failed found no graded trial of these scenarios${failed === true ? '' : ` in ${where}`}`;
    throw new InputError(error('no-results', message, { next: 'Run them once without --failed.' }));
  }
  const failing = scenarios.filter((_, at) => (latest[at]?.passed ?? 0) < (latest[at]?.graded ?? 0));
  if (failing.length > 0) return failing;
  const unknown = scenarios.flatMap(({ name }, at) => (latest[at] ? [] : name));
  const gap = unknown.length > 0 ? ` No result was found for ${formatList(unknown)}.` : '';
  throw new NothingToRun(`None of the selected scenarios failed in ${where}, so there is nothing to run.${gap}`);
}

function pickWithRule(scenarios: Scenario[], rule: string): Scenario[] {
  const picked = scenarios.filter(({ checks }) => checks.some(({ name }) => name === rule));
  if (picked.length > 0) return picked;
  const known = [...new Set(scenarios.flatMap(({ checks }) => checks.flatMap(({ name }) => name ?? [])))];
  const next = suggest(rule, known) ?? 'A rule is a check with a "name".';
  throw new InputError(error('unknown-rule', `No selected scenario has a rule named "${rule}".`, { next }));
}

/**
 * The present state, and then the runs from the latest, which may have a rule that it lacks. A pass on another host or
 * model does not clear a failure on this one, so those only fill gaps.
 */
function listOwnRuns(location: RunLocation, { host, model }: ArmSettings): RunSummary[] {
  const rank = (run: RunSummary): number =>
    4 * Number(run.scripted === isScripted(model)) +
    2 * Number(run.host === host.name) +
    Number(run.scripted || [run.model, run.requestedModel].includes(model));
  const { runs } = summarizeStoredRuns(location);
  return [...listStates(runs), ...listHistory(runs)].sort((a, b) => rank(b) - rank(a));
}
