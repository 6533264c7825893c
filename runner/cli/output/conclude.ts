import { dropRepeats } from '../../common/attempt.ts';
import type { Arms } from '../../experiment/comparison.ts';
import { compareStored } from '../../experiment/comparison.ts';
import { applyGates, decideStatus, joinStatuses } from '../../experiment/gates.ts';
import type { Report } from '../../schema/report.ts';
import { SCRIPTED_NOTICE } from '../../schema/verdict-words.ts';
import { summarizeRun } from '../../stats/summarize.ts';
import type { StoredRun } from '../../store/runs.ts';
import type { Slot } from '../../store/slots.ts';
import { recordGate } from '../../store/writer.ts';
import { describeArms } from '../../wording/arms.ts';
import { inform, print, printDiagnostics, printJson, shortenPath, styled } from '../terminal.ts';
import { tabulateArms } from './experiment-tables.ts';
import { writeOutput } from './files.ts';
import { describeGate } from './gates.ts';
import { formatJunit } from './junit.ts';
import { formatMarkdown } from './markdown.ts';
import type { ArmOutcome, Outcome, OutcomeFlags } from './outcome.ts';
import { suggestSettling } from './settle.ts';
import { formatComparison, formatGates } from './terminal-comparison.ts';
import { formatAnswer, formatCandidates } from './terminal-experiment.ts';
import { drawTable, formatPaths, formatRun, joinSections } from './terminal-run.ts';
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
    if (regression) recordGate(own, regression.status === 0 && report.status === 'complete' ? 'passed' : 'failed');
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
      triggers: summary.triggers,
    });
    inform(...(summary.scripted ? [styled('yellow', SCRIPTED_NOTICE)] : []), ...formatGates(gates));
  } else {
    const references = runs.map((each) => referTo(each, flags));
    const folders =
      runs.length > 2
        ? runs.map(({ folder }, index) => [`report of ${arms[index]?.name}`, folder])
        : [['report', run.folder], ...(experiment ? [['base', base?.folder]] : [])];
    const details =
      arms.length > 2
        ? formatCandidates(arms, references)
        : [
            formatRun(report, summary, { reference: referTo(run, flags) }),
            base && comparison
              ? formatComparison(comparison, [summarizeRun(base.report), summary], { gated: flags.failOnRegression })
              : [],
          ];
    const answer = experiment ? describeArms(experiment) : undefined;
    print(
      ...joinSections([
        answer ? formatAnswer(answer) : [],
        experiment ? drawTable(tabulateArms(experiment, arms)) : [],
        ...details,
        // A long output ends on the answer too, where a reader at a terminal is left.
        answer && arms.length > 2 ? [styled('bold', answer.headline)] : [],
        formatGates(gates),
        formatPaths(Object.fromEntries(folders), sandboxes),
      ]),
    );
  }
  if (flags.junit) writeOutput(flags.junit, formatJunit(outcome));
  if (flags.summary) writeOutput(flags.summary, formatMarkdown(outcome));
  return joinStatuses(judged.map(({ status }) => status));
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
