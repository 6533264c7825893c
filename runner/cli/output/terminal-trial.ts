import { describeResult } from '../../checks/describe.ts';
import { clip } from '../../common/text.ts';
import { plural } from '../../common/units.ts';
import type { CheckResult } from '../../schema/check-result.ts';
import type { StoredFile } from '../../schema/stored-file.ts';
import type { TranscriptEvent } from '../../schema/transcript.ts';
import type { Trial } from '../../schema/trial.ts';
import { isGraded } from '../../schema/trial.ts';
import { readEvidence, readTranscript } from '../../store/evidence.ts';
import type { StoredRun } from '../../store/runs.ts';
import { formatScore } from '../../wording/run.ts';
import { describeStep } from '../../wording/step.ts';
import { describeReceived, describeTrial, findScore, listAdvice, listTrialNotes } from '../../wording/trial.ts';
import { CHECK_VERDICT_WORDS, SCRIPTED_NOTICE } from '../../wording/verdicts.ts';
import { formatTable, type Line, styled } from '../terminal.ts';
import { joinSections } from './draw.ts';

const MOST_LINES = 200;

/** One trial: its checks with their evidence, its diff, and its steps. */
export function formatTrial({ folder, report }: StoredRun, scenario: string, trial: Trial): Line[] {
  const { checks = [] } = trial;
  const score = formatScore(findScore(trial));
  const patch = trial.patch ? readEvidence(folder, trial.patch)?.toString() : trial.diff;
  const events = readTranscript(folder, trial)?.events ?? [];
  const answer = events.length > 0 ? undefined : readEvidence(folder, trial.answer)?.toString();
  const section = (title: string, lines: Line[]): Line[] => (lines.length > 0 ? [styled('bold', title), ...lines] : []);
  const cut = (lines: Line[], stored: StoredFile | undefined): Line[] =>
    lines.length <= MOST_LINES
      ? lines
      : [
          ...lines.slice(0, MOST_LINES),
          styled('dim', `and ${plural(lines.length - MOST_LINES, 'more line')}${stored ? ` in ${stored.file}` : ''}`),
        ];
  return joinSections([
    [
      styled('bold', `${scenario}, trial ${trial.i} of run ${report.runId}`),
      styled(trial.verdict === 'pass' ? 'green' : isGraded(trial) ? 'red' : 'yellow', describeTrial(trial)),
      ...(report.meta.scripted ? [styled('yellow', SCRIPTED_NOTICE)] : []),
      ...listTrialNotes(trial).map(({ message }) => styled('yellow', message)),
      ...(trial.changes ?? []).flatMap((change) =>
        change.private
          ? styled('dim', `${change.path} was ${change.change}. It is private, so the change is not stored.`)
          : [],
      ),
    ],
    formatTable(describeReceived(trial).map(([part, names]) => [styled('dim', part), names])),
    section(score ? `Checks (score ${score})` : 'Checks', checks.flatMap(formatCheck)),
    section(
      'Changes',
      cut(
        splitLines(patch).map((line) =>
          styled(line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : undefined, line),
        ),
        trial.patch,
      ),
    ),
    section('Answer', cut(splitLines(answer), trial.answer)),
    section('Steps', cut(formatTable(events.map(formatEvent), [0]), trial.transcript)),
    listAdvice(trial).map((advice) => [styled('dim', 'next: '), advice]),
  ]);
}

function formatCheck(result: CheckResult): Line[] {
  const { verdict, scored, evidence } = result;
  const details = verdict === 'pass' ? [] : splitLines(evidence.output).slice(-20);
  return [
    [
      '  ',
      styled(
        verdict === 'pass' ? 'green' : verdict === 'fail' ? 'red' : 'yellow',
        CHECK_VERDICT_WORDS[verdict].padEnd(5),
      ),
      ` ${result.definition?.name ? `${clip(result.definition.name, 60)}: ` : ''}${describeResult(result)}`,
      styled('dim', scored === false ? ' (not scored)' : ''),
    ],
    ...details.map((line) => styled('dim', `        | ${line}`)),
  ];
}

function formatEvent(event: TranscriptEvent, index: number): Line[] {
  const { who, text } = describeStep(event);
  return [styled('dim', String(index + 1)), who, text];
}

function splitLines(text = ''): string[] {
  return text.trim() === '' ? [] : text.trimEnd().split(/\r?\n/);
}
