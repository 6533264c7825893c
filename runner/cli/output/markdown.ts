import type { Diagnostic } from '../../common/diagnostic.ts';
import { clip } from '../../common/text.ts';
import { plural } from '../../common/units.ts';
import { explainMissingDiff, listPatchLines, type StoredComparison } from '../../experiment/comparison.ts';
import { SCRIPTED_NOTICE, VERDICT_WORDS } from '../../schema/verdict-words.ts';
import type { AblationResult } from '../../stats/experiments/ablation.ts';
import { describeAblation } from '../../wording/ablation.ts';
import { describeArms } from '../../wording/arms.ts';
import { describeComparison } from '../../wording/comparison.ts';
import { renderLine } from '../terminal.ts';
import { tabulateArms, tabulateScenarios, tabulateSections } from './experiment-tables.ts';
import { describeSetting, describeUnfinished, nameRun } from './headings.ts';
import type { GateText } from './outcome.ts';
import { GATE_WORDS, type Outcome } from './outcome.ts';
import { listFailures, listRunAdvice } from './reasons.ts';
import {
  type Table,
  tabulateChecks,
  tabulateComparison,
  tabulatePooled,
  tabulateRun,
  tabulateShifts,
  tabulateTriggers,
} from './tables.ts';

/** GitHub drops a job summary of over 1 MiB. */
const MOST_BYTES = 900_000;

/** A run in GitHub's Markdown, the verdicts first. */
export function formatMarkdown({ report, summary, comparison, experiment, gates, warnings }: Outcome): string {
  const candidates = experiment?.runs.slice(1) ?? [{ name: '', report, summary, comparison }];
  const isSeveral = candidates.length > 1;
  const failures = candidates.flatMap((arm) =>
    listFailures(arm.report, 8).flatMap(({ scenario, reasons, more }) => [
      `#### ${escapeMarkdown(isSeveral ? `${scenario} (${arm.name})` : scenario)}`,
      list([
        ...reasons.map(({ verdict, text, trials }) => `${VERDICT_WORDS[verdict]} in ${trials}: ${text}`),
        ...(more > 0 ? [`and ${plural(more, 'more reason')}`] : []),
      ]),
    ]),
  );
  const gated = gates.some(({ flag }) => flag === '--fail-on-regression');
  const answer = experiment && describeArms(experiment);
  return join([
    `## Trialbook: ${answer ? escapeMarkdown(answer.headline) : `${summary.passed} of ${plural(summary.graded, 'graded trial')} passed`}`,
    summary.scripted ? `> ${SCRIPTED_NOTICE}` : '',
    ...(answer ? [list(answer.details), drawTable(tabulateArms(experiment, experiment.runs))] : []),
    escapeMarkdown(`Run ${nameRun(summary)} · ${describeSetting(summary)}`),
    ...gates.map(formatGate),
    ...describeUnfinished(summary, report.stopReason).map(escapeMarkdown),
    ...(experiment && isSeveral
      ? [tabulateScenarios(experiment.runs)]
      : [tabulateRun(summary), tabulateChecks(summary), tabulateTriggers(summary)]
    ).map(drawTable),
    ...formatWarnings(warnings),
    ...candidates.flatMap((arm) =>
      arm.comparison ? formatComparison(arm.comparison, gated, isSeveral ? `${arm.name} compared` : 'Compared') : [],
    ),
    ...section('Why trials did not pass', failures),
    ...section('What to look at', [list([...new Set(candidates.flatMap((arm) => listRunAdvice(arm.report)))])]),
  ]);
}

export function formatAblationMarkdown(
  result: AblationResult,
  { summary, gates, warnings }: Omit<Outcome, 'report'>,
): string {
  const { headline, details } = describeAblation(result);
  return join([
    `## Trialbook: ${escapeMarkdown(headline)}`,
    summary.scripted ? `> ${SCRIPTED_NOTICE}` : '',
    list(details),
    ...gates.map(formatGate),
    drawTable(tabulateSections(result)),
    escapeMarkdown(`Run ${nameRun(summary)} · ${describeSetting(summary)}`),
    ...formatWarnings(warnings),
  ]);
}

function formatGate({ flag, status, message }: GateText): string {
  return `**Gate \`${flag}\` ${GATE_WORDS[status]}.** ${escapeMarkdown(message)}`;
}

function formatWarnings(warnings: Diagnostic[]): string[] {
  return section('Warnings', [list(warnings.map(({ message, next }) => (next ? `${message}. ${next}` : message)))]);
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
function formatComparison(comparison: StoredComparison, gated: boolean, lead: string): string[] {
  const text = describeComparison(comparison);
  const patches = (comparison.harnessDiff ?? []).flatMap((change) => [
    escapeMarkdown(`${change.path} ${change.change}${change.note ? ` (${change.note})` : ''}`),
    change.patch && fence(listPatchLines(change, 200)),
  ]);
  return [
    ...section(`${escapeMarkdown(lead)} with ${comparison.base}`, [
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
  return [head.map(escapeMarkdown), rule, ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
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
