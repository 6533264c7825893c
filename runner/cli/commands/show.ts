import { error, InputError, suggest } from '../../common/diagnostic.ts';
import { isAdaptive } from '../../schema/membership.ts';
import type { Report } from '../../schema/report.ts';
import type { Trial } from '../../schema/trial.ts';
import { isGraded } from '../../schema/trial.ts';
import { readAblation } from '../../stats/experiments/ablation.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import type { RunSummary } from '../../stats/summary.ts';
import { findRunPath } from '../../store/find.ts';
import { readLiveSteps } from '../../store/live.ts';
import { isLocked } from '../../store/lock.ts';
import { dropEmptyColumns, type Table } from '../../wording/report/blocks.ts';
import { reportAblation } from '../../wording/report/run.ts';
import { formatSpending } from '../../wording/report/run-tables.ts';
import { formatCount, formatScore } from '../../wording/run.ts';
import { findScore } from '../../wording/trial.ts';
import { SCRIPTED_NOTICE, VERDICT_WORDS } from '../../wording/verdicts.ts';
import { drawStep, followTrial } from '../follow.ts';
import { drawBlocks, drawPaths, drawRun, drawTable, joinSections } from '../output/draw.ts';
import { formatTrial } from '../output/terminal-trial.ts';
import { listWarnings } from '../output/warnings.ts';
import { openRuns } from '../stored-runs.ts';
import { formatTable, inform, type Line, print, printDiagnostics, printJson, styled } from '../terminal.ts';

/** Exits 0 whatever the run's verdicts: it explains, and does not judge. */
export async function run(
  reference: string,
  slot: string | undefined,
  flags: { json?: boolean; follow?: boolean },
): Promise<number> {
  if (flags.follow && (slot === undefined || flags.json)) {
    const next = 'For example: trialbook show latest review/0 --follow';
    throw new InputError(error('invalid-flags', '--follow takes one trial, and no --json', { next }));
  }
  const [opened] = await openRuns([reference]);
  const isPlanned = slot !== undefined && isPossible(opened.report, slot);
  const { folder, report } = flags.follow && isPlanned ? await followTrial(opened, slot) : opened;
  const isAlive = isLocked(folder);
  const running = readLiveSteps(folder);
  if (slot !== undefined && isPlanned && isAlive && !flags.json && !flags.follow) {
    const steps = running.get(slot);
    const hint = styled('dim', 'Add --follow to see its steps as they come.');
    if (steps || !listStored(report).has(slot)) {
      print(
        styled('bold', `${slot} ${steps ? 'is running' : 'has not started'}.`),
        ...(steps ?? []).map(drawStep),
        hint,
      );
      return 0;
    }
  }
  if (slot !== undefined) {
    const [scenario, trial] = findTrial(report, slot, isPlanned);
    if (flags.json) printJson(trial);
    else for (const line of formatTrial({ folder, report }, scenario, trial)) print(line);
    return 0;
  }
  if (flags.json) {
    printJson(report);
    if (report.meta.scripted) inform(styled('yellow', SCRIPTED_NOTICE));
    return 0;
  }
  const summary = summarizeRun(report);
  printDiagnostics(listWarnings(report));
  const ablation = readAblation(report);
  const sections = [
    drawBlocks(ablation ? reportAblation(ablation) : []),
    drawRun(report, summary, { reference: findRunPath(reference) ? reference : report.runId, full: true, isAlive }),
    formatTable([...running].map(([name, steps]) => [`${name} is running`, ...steps.slice(-1).map(drawStep)])),
    drawTable(tabulateChecks(summary)),
    drawTable(tabulateTrials(report)),
    formatOrigins(summary),
    drawPaths({ report: folder }),
  ];
  for (const line of joinSections(sections)) print(line);
  return 0;
}

function listStored(report: Report): Map<string, [scenario: string, trial: Trial]> {
  return new Map(
    Object.entries(report.scenarios).flatMap(([name, { trials }]) =>
      trials.map((trial): [string, [string, Trial]] => [`${name}/${trial.i}`, [name, trial]]),
    ),
  );
}

/** A gate, or trials that are chosen by the results, may go beyond the planned number. */
function isPossible(report: Report, slot: string): boolean {
  const [, name = '', i] = /^(.+)\/(0|[1-9]\d*)$/.exec(slot) ?? [];
  return (
    Object.hasOwn(report.scenarios, name) &&
    (Number(i) < report.meta.config.trials || isAdaptive(report) || report.gate !== undefined)
  );
}

function findTrial(report: Report, slot: string, isPlanned: boolean): [scenario: string, trial: Trial] {
  const all = listStored(report);
  const found = all.get(slot);
  if (found) return found;
  if (isPlanned && report.status !== 'complete')
    throw new InputError(
      error('unknown-trial', `Trial "${slot}" of run ${report.runId} has no result.`, {
        next: `To see how the run stands: trialbook show ${report.runId}`,
      }),
    );
  const next = suggest(slot.includes('/') ? slot : `${slot}/0`, [...all.keys()]) ?? 'The run has no trial.';
  throw new InputError(error('unknown-trial', `Run ${report.runId} has no trial "${slot}".`, { next }));
}

function tabulateChecks({ scenarios }: RunSummary): Table {
  const rows = scenarios.flatMap(({ name, checks }) =>
    checks.map((check): Table['rows'][number] => ({
      cells: [name, formatCount(check), check.name],
      style: check.passed < check.graded ? 'red' : undefined,
    })),
  );
  return { head: ['Scenario', 'Passed', 'Check'], rows, right: [1], accent: 1 };
}

function tabulateTrials(report: Report): Table {
  const rows = Object.entries(report.scenarios).flatMap(([name, { trials }]) =>
    trials.map((trial): Table['rows'][number] => {
      const earlier = (trial.earlierAttempts ?? []).map(({ verdict }) => VERDICT_WORDS[verdict]).join(', ');
      const cells = [
        name,
        String(trial.i),
        VERDICT_WORDS[trial.verdict],
        formatScore(findScore(trial)),
        ...formatSpending(trial),
        earlier,
      ];
      return { cells, style: trial.verdict === 'pass' ? 'green' : isGraded(trial) ? 'red' : 'yellow' };
    }),
  );
  const head = ['Scenario', 'Trial', 'Verdict', 'Score', 'Tokens', 'Cost', 'Time', 'Earlier attempts'];
  return dropEmptyColumns({ head, rows, right: [1, 3, 4, 5, 6], accent: 2 });
}

function formatOrigins({ runId, startedAt, derivedFrom, experiment }: RunSummary): Line[] {
  const [base, ...candidates] = (derivedFrom?.kind === 'regrade' ? undefined : experiment?.arms) ?? [];
  const compared = candidates.filter((arm) => [base?.runId, arm.runId].includes(runId));
  const rows = [
    ['started', startedAt],
    ...(derivedFrom ? [[`${derivedFrom.kind} of`, derivedFrom.runs.join(', ')]] : []),
    // A regrade's partner still has the old checks.
    ...compared.map((arm) => ['its comparison', `trialbook compare ${base?.runId} ${arm.runId}`]),
  ];
  return formatTable(rows.map(([name = '', value = '']) => [styled('dim', name), value]));
}
