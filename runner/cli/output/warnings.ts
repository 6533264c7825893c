import { type Diagnostic, warning } from '../../common/diagnostic.ts';
import { formatList, plural } from '../../common/units.ts';
import type { Report } from '../../schema/report.ts';
import type { Note, Trial } from '../../schema/trial.ts';
import { listTrialNotes } from '../../wording/trial.ts';

const UNMONITORED: Note = {
  code: 'budget-unmonitored',
  message: 'The host reported no usage, so the token limit was not enforced',
};

/** The run's warnings, then its trials', each said once with the trials that it concerns. */
export function listWarnings(report: Report): Diagnostic[] {
  const notes = Object.entries(report.scenarios).flatMap(([scenario, { trials }]) =>
    trials.flatMap((trial) => listNotes(trial).map((note) => ({ ...note, scenario }))),
  );
  const groups = Map.groupBy(notes, ({ code, message }) => `${code}\n${message}`).values();
  return [
    ...(report.warnings ?? []).map(({ code, message }) => warning(code, message)),
    ...[...groups].flatMap((group) => {
      const where = `${plural(group.length, 'trial')} of ${formatList([...new Set(group.map(({ scenario }) => scenario))])}`;
      return group.slice(0, 1).map(({ code, message }) => warning(code, `${message.replace(/\.$/, '')} (${where})`));
    }),
  ];
}

function listNotes(trial: Trial): Note[] {
  const warnings = listTrialNotes(trial);
  const said = warnings.some(({ code }) => code === UNMONITORED.code);
  return trial.budgetUnmonitored && !said ? [...warnings, UNMONITORED] : warnings;
}
