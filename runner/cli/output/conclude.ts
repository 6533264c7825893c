import { dropRepeats } from '../../common/collect-errors.ts';
import { formatCommand } from '../../common/units.ts';
import type { Arms } from '../../experiment/comparison.ts';
import { compareStored } from '../../experiment/comparison.ts';
import { applyGates, decideStatus, joinStatuses } from '../../experiment/gates.ts';
import type { Report } from '../../schema/report.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import type { RunSummary } from '../../stats/summary.ts';
import type { StoredRun } from '../../store/runs.ts';
import type { Slot } from '../../store/slots.ts';
import { recordGate } from '../../store/writer.ts';
import { reportArms, reportCandidates } from '../../wording/report/arms.ts';
import { reportComparison } from '../../wording/report/comparison.ts';
import {
  formatTable,
  inform,
  type Line,
  print,
  printDiagnostics,
  printJson,
  shortenPath,
  styled,
} from '../terminal.ts';
import { drawBlocks, drawComparison, drawGates, drawPaths, drawRun, drawScripted, joinSections } from './draw.ts';
import { writeOutput } from './files.ts';
import { describeGate } from './gates.ts';
import { formatJunit } from './junit.ts';
import { formatMarkdown } from './markdown.ts';
import type { ArmOutcome, Outcome, OutcomeFlags } from './outcome.ts';
import { suggestSettling } from './settle.ts';
import { listWarnings } from './warnings.ts';

export interface Ending {
  /** One for each arm. */
  runs: StoredRun[];
  experiment?: Arms;
  /** What `--fail-on-regression` compares a lone run with. */
  baseline?: StoredRun;
  flags: OutcomeFlags;
  /** Of the last run. */
  sandboxes?: (Slot & { path: string })[];
}

/** The end of `eval`, `merge` and `regrade`: prints the result, writes the files that were asked for, and returns the exit status. */
export async function concludeRuns({ runs, experiment, baseline, flags, sandboxes = [] }: Ending): Promise<number> {
  const run = runs.at(-1) as StoredRun;
  const base = experiment ? runs[0] : baseline;
  const comparisons = experiment?.arms.map(({ comparison }) => comparison) ?? [
    baseline && (await compareStored(baseline, run, flags)),
  ];
  const arms = runs.map(
    ({ report }, index): ArmOutcome => ({
      name: experiment?.arms[index]?.name ?? '',
      report,
      summary: summarizeRun(report),
      comparison: comparisons[index],
    }),
  );
  // The base is only the measure of the others.
  const judged = arms.flatMap(({ name, report, comparison }, index) => {
    if (experiment && index === 0) return [];
    const own = runs[index] as StoredRun;
    const applied = applyGates(report, base && comparison && { base: base.report, comparison }, flags);
    const regression = applied.find(({ flag }) => flag === '--fail-on-regression');
    // A gate on one rule has not decided on the rest, so its run cannot be a later gate's base.
    const passed = comparison?.rule ? 'open' : 'passed';
    if (regression) recordGate(own, regression.status === 0 ? passed : 'failed');
    const place = { reference: referTo(run, flags), path: flags.path, sessions: experiment?.sessions };
    const gates = applied
      .map((gate) => describeGate(gate, suggestSettling(gate, report, base?.report, place)))
      .map((gate) => (arms.length > 2 ? { ...gate, message: `${name}: ${gate.message}` } : gate));
    return { gates, warnings: listWarnings(report), status: decideStatus(report, applied) };
  });
  const gates = judged.flatMap((arm) => arm.gates);
  const warnings = dropRepeats([...judged, ...gates].flatMap((item) => item.warnings));
  const { report, summary, comparison } = arms.at(-1) as ArmOutcome;
  const outcome: Outcome = {
    report,
    summary,
    comparison,
    experiment: experiment && { ...experiment, runs: arms },
    gates,
    warnings,
  };

  printDiagnostics(warnings);
  if (flags.json) {
    printJson({
      ...addSandboxes(report, sandboxes),
      ...(experiment && { experiment }),
      comparison,
      gates: gates.length > 0 ? gates.map(({ flag, status, message }) => ({ flag, status, message })) : undefined,
      triggers: summary.triggers,
    });
    inform(...drawScripted(summary), ...drawGates(gates));
  } else {
    const folders =
      runs.length > 2
        ? runs.map(({ folder }, index) => [`report of ${arms[index]?.name}`, folder])
        : [['report', run.folder], ...(experiment ? [['base', base?.folder]] : [])];
    const references = runs.map((each) => referTo(each, flags));
    const body = drawOutcome(outcome, references, base && summarizeRun(base.report));
    print(...joinSections([...body, drawGates(gates), drawPaths(Object.fromEntries(folders), sandboxes)]));
  }
  if (flags.junit) writeOutput(flags.junit, formatJunit(outcome));
  if (flags.summary) writeOutput(flags.summary, formatMarkdown(outcome));
  return joinStatuses(judged.map(({ status }) => status));
}

function drawOutcome(outcome: Outcome, references: string[], base?: RunSummary): Line[][] {
  const { report, summary, comparison, experiment, gates } = outcome;
  const answer = experiment ? reportArms(experiment, experiment.runs) : [];
  if (experiment && experiment.runs.length > 2) {
    const more = experiment.runs.slice(1).map(({ name }, at) => {
      const command = formatCommand(['trialbook', 'compare', references[0] ?? '', references[at + 1] ?? '']);
      return [styled('dim', `more on ${name}`), command];
    });
    const scripted = experiment.runs.some((arm) => arm.summary.scripted);
    const lines = drawBlocks([...answer, ...reportCandidates(experiment.runs, references)]);
    // A long output ends on the answer too, where a reader at a terminal is left.
    return [lines, drawScripted({ scripted }), formatTable(more), lines.slice(0, 1)];
  }
  const options = { gated: gates.some(({ flag }) => flag === '--fail-on-regression'), patchLines: 40 };
  return [
    drawBlocks(answer),
    drawRun(report, summary, { reference: references.at(-1) }),
    base && comparison ? drawComparison(reportComparison(comparison, options), [base, summary]) : [],
  ];
}

/** A run that `--out` put elsewhere is not found by its id. */
export function referTo({ folder, report }: StoredRun, { out }: OutcomeFlags): string {
  return out === undefined ? report.runId : shortenPath(folder);
}

function addSandboxes(report: Report, sandboxes: NonNullable<Ending['sandboxes']>): Report {
  const paths = new Map(sandboxes.map(({ scenario, i, path }) => [`${scenario}/${i}`, path]));
  const scenarios = Object.entries(report.scenarios).map(([name, scenario]) => {
    const trials = scenario.trials.map((trial) => ({ ...trial, sandbox: paths.get(`${name}/${trial.i}`) }));
    return [name, { ...scenario, trials }];
  });
  return { ...report, scenarios: Object.fromEntries(scenarios) };
}
