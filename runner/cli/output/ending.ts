import { error, warning } from '../../common/diagnostic.ts';
import { formatCommand } from '../../common/units.ts';
import type { EvalOptions } from '../../experiment/options.ts';
import { MOST_LOST } from '../../experiment/policies/rounds.ts';
import { lacksJudge } from '../../grading/judge/open.ts';
import { isAdaptive, listResumeWords } from '../../schema/membership.ts';
import type { Trial } from '../../schema/trial.ts';
import type { StoredRun } from '../../store/runs.ts';
import { adviseOnFault } from '../../wording/trial.ts';
import { inform, printDiagnostics, shortenPath } from '../terminal.ts';

/** What `eval` and `ablate` say last: why they stopped early, and how to go on. */
export function explainEnding(runs: StoredRun[], outage: Trial | undefined, { path, out }: EvalOptions): void {
  const { folder, report } = runs.at(-1) as StoredRun;
  const resume = formatCommand(listResumeWords(report, out ? shortenPath(folder) : report.runId, path));
  const cause = isAdaptive(report) ? report.experiment?.stoppedBecause : undefined;
  if (outage) {
    const advice = lacksJudge(outage)
      ? 'Check that the judge can answer. The sessions are stored, and are not paid for again.'
      : adviseOnFault(outage.fault ?? 'host');
    const next = `${advice} Then: ${resume}`;
    printDiagnostics([error('eval-run-failed', `The run stopped because ${report.stopReason}`, { next })]);
  } else if (report.status === 'interrupted') {
    inform(`Interrupted. Finished trials are stored; to run the rest: ${resume}`);
  } else if (cause === 'outage') {
    const message = `The experiment is not settled: it gave up on a scenario after ${MOST_LOST} pairs of trials in a row could not be graded, or because no check ever applied`;
    printDiagnostics([
      warning('scenario-given-up', message, {
        next: `See the errors with trialbook show, fix their cause, then run: ${resume}`,
      }),
    ]);
  } else if (cause === 'cap') {
    inform(`To continue, with the same caps counted from zero: ${resume}`);
  }
}
