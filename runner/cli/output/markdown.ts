import type { Diagnostic } from '../../common/diagnostic.ts';
import { clip } from '../../common/text.ts';
import { plural } from '../../common/units.ts';
import type { AblationResult } from '../../stats/experiments/ablation.ts';
import { reportArms, reportCandidates } from '../../wording/report/arms.ts';
import type { Block, Table } from '../../wording/report/blocks.ts';
import { reportComparison } from '../../wording/report/comparison.ts';
import { describeSetting, nameRun } from '../../wording/report/headings.ts';
import { reportAblation, reportRun } from '../../wording/report/run.ts';
import { SCRIPTED_NOTICE } from '../../wording/verdicts.ts';
import { renderLine } from '../terminal.ts';
import { GATE_WORDS, type GateText, type Outcome } from './outcome.ts';

/** GitHub drops a job summary of over 1 MiB. */
const MOST_BYTES = 900_000;

/** A run in GitHub's Markdown, the verdicts first. */
export function formatMarkdown(outcome: Outcome): string {
  const { report, summary, comparison, experiment, gates } = outcome;
  const candidates = experiment?.runs.slice(1) ?? [{ name: '', comparison }];
  const isSeveral = candidates.length > 1;
  const headline = `${summary.passed} of ${plural(summary.graded, 'graded trial')} passed`;
  const options = { gated: gates.some(({ flag }) => flag === '--fail-on-regression'), patchLines: 200 };
  return join([
    ...drawTop(
      experiment ? reportArms(experiment, experiment.runs) : [{ kind: 'answer', headline, details: [] }],
      outcome,
    ),
    ...candidates.flatMap(({ name, comparison: own }) => {
      const title = `${isSeveral ? `${escapeMarkdown(name)} compared` : 'Compared'} with ${own?.base}`;
      return section(title, own ? reportComparison(own, options).flatMap(drawBlock) : []);
    }),
    ...section(
      'Trials',
      (experiment && isSeveral ? reportCandidates(experiment.runs) : reportRun(report, summary)).flatMap(drawBlock),
    ),
  ]);
}

export function formatAblationMarkdown(result: AblationResult, outcome: Omit<Outcome, 'report'>): string {
  return join(drawTop(reportAblation(result), outcome));
}

/** The answer is the title. */
function drawTop([answer, ...blocks]: Block[], { summary, gates, warnings }: Omit<Outcome, 'report'>): string[] {
  const { headline = '', details = [] } = answer?.kind === 'answer' ? answer : {};
  return [
    `## Trialbook: ${escapeMarkdown(headline)}`,
    summary.scripted ? `> ${SCRIPTED_NOTICE}` : '',
    list(details),
    ...gates.map(formatGate),
    ...blocks.flatMap(drawBlock),
    escapeMarkdown(`Run ${nameRun(summary)} · ${describeSetting(summary)}`),
    ...formatWarnings(warnings),
  ];
}

function drawBlock(block: Block): string[] {
  if (block.kind === 'table') return [drawTable(block)];
  if (block.kind === 'answer') return [`**${escapeMarkdown(block.headline)}**`, list(block.details)];
  const title = block.title ? `#### ${escapeMarkdown(block.title)}` : '';
  if (block.kind === 'patch') return [title, block.lines.length > 0 ? fence(block.lines) : ''];
  return [title, list(block.lines.map((line) => (block.label ? `${block.label}: ${line}` : line)))];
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
