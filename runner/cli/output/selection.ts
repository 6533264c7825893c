import { formatList, plural } from '../../common/units.ts';
import type { Selection } from '../../experiment/options.ts';
import { NothingToRun } from '../../experiment/selection/nothing.ts';
import { inform, type Line, print, printJson, styled } from '../terminal.ts';
import { writeOutput } from './files.ts';
import { formatEmptyJunit } from './junit.ts';
import { escapeMarkdown } from './markdown.ts';
import type { OutcomeFlags } from './outcome.ts';

/** Which scenarios `--affected` runs, and why. */
export function drawSelection({ reached, leftOut }: Selection): Line[] {
  const all = plural(reached.length + leftOut.length, 'scenario');
  return [
    styled('bold', `The change can reach ${reached.length} of ${all}`),
    ...[...Map.groupBy(reached, ({ why }) => why)].map(
      ([why, group]) =>
        `  ${formatList(
          group.map(({ scenario }) => scenario),
          6,
        )}: ${why}`,
    ),
  ];
}

/** Where the flags left no scenario, says so in each output that was asked for, and gives 0. Other errors pass on. */
export function concludeNothing(thrown: unknown, { json, junit, summary }: OutcomeFlags): number {
  if (!(thrown instanceof NothingToRun)) throw thrown;
  (json ? inform : print)(thrown.reason);
  if (json) printJson({ scenarios: {}, sessions: 0, nothingToRun: thrown.reason });
  if (junit) writeOutput(junit, formatEmptyJunit(thrown.reason));
  if (summary) writeOutput(summary, `## Trialbook: ${escapeMarkdown(thrown.reason)}\n`);
  return 0;
}
