import { clip } from '../../common/text.ts';
import { COMPARISON_WORDS, type ComparisonText, describeComparison, type RowText } from '../comparison.ts';
import type { HarnessChange } from '../harness-diff.ts';
import type { NotedComparison } from '../notes.ts';
import { type Block, dropEmptyBlocks, dropEmptyColumns, type Table, toBlock, VERDICT_STYLES } from './blocks.ts';

export interface ComparisonOptions {
  /** Every check, and not only those that moved. */
  full?: boolean;
  /** A gate follows, which states the smallest detectable drop itself. */
  gated?: boolean;
  /** How many lines of each file's patch to show. */
  patchLines?: number;
}

/** `harnessDiff` is null when a report does not record its harness, and absent where the diff is shown apart. */
type Compared = NotedComparison & { harnessDiff?: HarnessChange[] | null };

const MOST_WHOLE_FILES = 5;

/** The answer, what to know about it, the change in results, and the change in the harness. */
export function reportComparison(comparison: Compared, options: ComparisonOptions = {}): Block[] {
  const { full = false, gated = false, patchLines = Number.POSITIVE_INFINITY } = options;
  const { verdict, unevenOutages, harnessDiff } = comparison;
  const text = describeComparison(comparison);
  const sensitivity = verdict === 'inconclusive' && !gated && text.sensitivity ? [text.sensitivity] : [];
  // Against no harness, every file is new.
  const isBrief =
    options.patchLines !== undefined &&
    (harnessDiff ?? []).filter(({ change }) => change !== 'modified').length > MOST_WHOLE_FILES;
  return dropEmptyBlocks([
    {
      kind: 'answer',
      headline: text.headline,
      details: [...text.details, ...sensitivity],
      // It fails the gate, so it must not look as calm as an ordinary inconclusive result.
      verdict: unevenOutages && verdict === 'inconclusive' ? 'not-comparable' : verdict,
    },
    { kind: 'lines', label: 'note', lines: [...text.notes, ...explainMissingDiff(comparison)] },
    toBlock(
      tabulateScenarios(text, (check) => full || check.base !== check.candidate),
      'scenarios',
    ),
    toBlock(tabulatePooled(text), 'pooled'),
    toBlock(tabulateShifts(text), 'shifts'),
    ...(harnessDiff ?? []).map(
      (change): Block => ({
        kind: 'patch',
        title: `Harness: ${change.path} ${change.change}${change.note ? ` (${change.note})` : ''}`,
        lines: isBrief && change.change !== 'modified' ? [] : listPatchLines(change, patchLines),
      }),
    ),
  ]);
}

/** Why a comparison shows no diff, unless its notes already say that the harness is the same. */
function explainMissingDiff({ harnessDiff, harnessChanged }: Compared): string[] {
  if (harnessDiff === null) return ['The harnesses cannot be compared, since a report does not record its own.'];
  if (harnessDiff?.length !== 0 || harnessChanged === false) return [];
  return harnessChanged
    ? ['The harnesses differ only in what was redacted or cut from their stored copies.']
    : ['The stored copies of the harnesses are the same.'];
}

/** A patch without its two lines of file names, cut to `most` lines. */
function listPatchLines({ patch }: HarnessChange, most: number): string[] {
  const lines = patch.split('\n').slice(0, -1);
  const body = lines.slice(lines.findIndex((line) => line.startsWith('@@')));
  if (most === Number.POSITIVE_INFINITY) return body;
  const rest = body.length > most ? [`… ${body.length - most} more lines: trialbook compare shows them all`] : [];
  return [...body.slice(0, most).map((line) => clip(line, 400)), ...rest];
}

function tabulatePooled({ pooled }: ComparisonText): Table {
  const rows = pooled.map(({ name, scenarios, base, candidate, verdict }) => ({
    cells: [clip(name, 60), scenarios, base, candidate, COMPARISON_WORDS[verdict]],
    style: VERDICT_STYLES[verdict],
  }));
  return { head: ['Check, pooled', 'Scenarios', 'Base', 'Candidate', 'Verdict'], rows, right: [1, 2, 3], accent: 4 };
}

/** A row for each scenario, with those of its checks that `showCheck` picks below it. */
function tabulateScenarios({ scenarios }: ComparisonText, showCheck: (check: RowText) => boolean): Table {
  const row = (text: RowText, score?: string): Table['rows'][number] => {
    const { name, base, candidate, difference, interval, verdict, passK, toSettle } = text;
    const cells = [
      name,
      base,
      candidate,
      difference,
      interval,
      COMPARISON_WORDS[verdict],
      score ?? '',
      passK,
      toSettle,
    ];
    return { cells, style: VERDICT_STYLES[verdict], nested: score === undefined };
  };
  return dropEmptyColumns({
    head: ['Scenario', 'Base', 'Candidate', 'Difference', '95% interval', 'Verdict', 'Score', 'In a row', 'To settle'],
    rows: scenarios.flatMap((scenario) => [
      row(scenario, scenario.score),
      ...scenario.checks.filter(showCheck).map((check) => row(check)),
    ]),
    right: [1, 2, 3],
    accent: 5,
  });
}

function tabulateShifts({ scenarios }: ComparisonText): Table {
  return dropEmptyColumns({
    head: ['Mean of a trial', 'Tokens', 'Cost', 'Time'],
    rows: scenarios.map(({ name, tokens, cost, time }) => ({ cells: [name, tokens, cost, time] })),
    right: [],
    accent: 0,
  });
}
