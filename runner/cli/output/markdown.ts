import { clip } from '../../common/text.ts';
import { plural } from '../../common/units.ts';
import { explainMissingDiff, listPatchLines, type StoredComparison } from '../../experiment/comparison.ts';
import { SCRIPTED_NOTICE, VERDICT_WORDS } from '../../schema/verdict-words.ts';
import { describeComparison } from '../../stats/describe-comparison.ts';
import { renderLine } from '../terminal.ts';
import { describeSetting, describeUnfinished, nameRun } from './headings.ts';
import { GATE_WORDS, type Outcome } from './outcome.ts';
import { listFailures, listRunAdvice } from './reasons.ts';
import {
  type Table,
  tabulateChecks,
  tabulateComparison,
  tabulatePooled,
  tabulateRun,
  tabulateShifts,
} from './tables.ts';

/** GitHub drops a job summary of over 1 MiB. */
const MOST_BYTES = 900_000;

/** A run in GitHub's Markdown, the verdicts first. */
export function formatMarkdown({ report, summary, comparison, gates, warnings }: Outcome): string {
  const failures = listFailures(report, 8).flatMap(({ scenario, reasons, more }) => [
    `#### ${escapeMarkdown(scenario)}`,
    list([
      ...reasons.map(({ verdict, text, trials }) => `${VERDICT_WORDS[verdict]} in ${trials}: ${text}`),
      ...(more > 0 ? [`and ${plural(more, 'more reason')}`] : []),
    ]),
  ]);
  const gated = gates.some(({ flag }) => flag === '--fail-on-regression');
  return join([
    `## Trialbook: ${summary.passed} of ${plural(summary.graded, 'graded trial')} passed`,
    summary.scripted ? `> ${SCRIPTED_NOTICE}` : '',
    escapeMarkdown(`Run ${nameRun(summary)} · ${describeSetting(summary)}`),
    ...gates.map(
      ({ flag, status, message }) => `**Gate \`${flag}\` ${GATE_WORDS[status]}.** ${escapeMarkdown(message)}`,
    ),
    ...describeUnfinished(summary, report.stopReason).map(escapeMarkdown),
    drawTable(tabulateRun(summary)),
    drawTable(tabulateChecks(summary)),
    ...section('Warnings', [list(warnings.map(({ message, next }) => (next ? `${message}. ${next}` : message)))]),
    ...(comparison ? formatComparison(comparison, gated) : []),
    ...section('Why trials did not pass', failures),
    ...section('What to look at', [list(listRunAdvice(report))]),
  ]);
}

/** One line that renders as the same text: no markup, HTML, link, image, formula or mention. */
export function escapeMarkdown(text: string): string {
  const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '@': '@&#8288;' };
  return renderLine(text, false)
    .trim()
    .replace(/[\\`*_[\]|~#$]|:(?=\/\/)|(?<=www)\.|^[-=]|^\+(?= |$)|(?<=^\d+)[.)](?= |$)/gi, '\\$&')
    .replace(/[&<>@]/g, (character) => entities[character] ?? character);
}

/** A regression gate has already stated the smallest detectable drop. */
function formatComparison(comparison: StoredComparison, gated: boolean): string[] {
  const text = describeComparison(comparison);
  const patches = (comparison.harnessDiff ?? []).flatMap((change) => [
    escapeMarkdown(`${change.path} ${change.change}${change.note ? ` (${change.note})` : ''}`),
    change.patch && fence(listPatchLines(change, 200)),
  ]);
  return [
    ...section(`Compared with ${comparison.base}`, [
      `**${escapeMarkdown(text.headline)}**`,
      list([...text.details, gated ? '' : text.sensitivity, ...text.notes, explainMissingDiff(comparison) ?? '']),
      drawTable(tabulateComparison(text, (check) => check.base !== check.candidate)),
      drawTable(tabulatePooled(text)),
      drawTable(tabulateShifts(text)),
    ]),
    ...section('The change in the harness', patches),
  ];
}

function section(title: string, blocks: string[]): string[] {
  return blocks.some(Boolean) ? [`### ${title}`, ...blocks] : [];
}

function list(items: string[]): string {
  return items.flatMap((item) => (item ? [`- ${escapeMarkdown(item)}`] : [])).join('\n');
}

function drawTable({ head, rows, right }: Table): string {
  if (rows.length === 0) return '';
  const body = rows.map(({ cells, nested }) =>
    cells.map((cell, column) => escapeMarkdown(nested && column === 0 ? `↳ ${cell}` : cell)),
  );
  const rule = head.map((_, column) => (right.includes(column) ? '---:' : '---'));
  return [head, rule, ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** No line of the patch can close a fence that is longer than any run of backticks in it. */
function fence(lines: string[]): string {
  const body = lines.map((line) => renderLine(clip(line, 1000), false)).join('\n');
  const longest = (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  return `${'`'.repeat(longest + 1)}diff\n${body}\n${'`'.repeat(longest + 1)}`;
}

/** Cuts between blocks, so that no fence is left open. */
function join(blocks: string[]): string {
  let bytes = 0;
  const all = blocks.filter(Boolean);
  const kept = all.filter((block) => {
    bytes += Buffer.byteLength(block) + 2;
    return bytes <= MOST_BYTES;
  });
  return `${[...kept, ...(kept.length < all.length ? ['The rest was cut for size: see the report.'] : [])].join('\n\n')}\n`;
}
