import { formatPercent } from '../../../runner/common/units.ts';
import type { CountComparison } from '../../../runner/stats/compare.ts';
import {
  COMPARISON_WORDS,
  describeComparison,
  type RowText,
  type ScenarioText,
} from '../../../runner/wording/comparison.ts';
import type { NotedComparison as Comparison } from '../../../runner/wording/notes.ts';
import type { Block } from '../../../runner/wording/report/blocks.ts';
import { reportComparison } from '../../../runner/wording/report/comparison.ts';
import { NO_FIGURE } from '../../../runner/wording/run.ts';
import { SCRIPTED_NOTICE } from '../../../runner/wording/verdicts.ts';
import { href, runRoute, scenarioAnchor } from '../../data/links.ts';
import { type Child, create } from '../dom.ts';

const ORDER = ['regressed', 'improved', 'inconclusive', 'not-comparable'];

/** The answer and the notes, then the tables. The scenarios' rows become panels, which hold their means too. */
export function renderComparison(comparison: Comparison): { verdict: HTMLElement[]; results: HTMLElement[] } {
  const notice: Block = { kind: 'lines', lines: comparison.scripted ? [SCRIPTED_NOTICE] : [] };
  const blocks = reportComparison(comparison).toSpliced(1, 0, notice);
  const tables = blocks.filter((block) => block.kind === 'table' && !['scenarios', 'shifts'].includes(block.id ?? ''));
  return {
    verdict: blocks.filter(({ kind }) => kind !== 'table').flatMap(renderBlock),
    results: [...tables.flatMap(renderBlock), ...renderScenarios(comparison)],
  };
}

function renderBlock(block: Block): HTMLElement[] {
  if (block.kind === 'table') return [renderTable(block)];
  if (block.kind !== 'answer') return block.lines.map((line) => create('p', { class: 'notice info' }, line));
  const { headline, details, verdict } = block;
  const lines = details.map((line) => create('p', { class: 'advice' }, line));
  return [
    create('div', { class: `outcome ${verdict}` }, create('p', { class: `status ${verdict}` }, headline), ...lines),
  ];
}

function renderTable({ id = '', head, rows, accent }: Extract<Block, { kind: 'table' }>): HTMLElement {
  const renderCell = (text: string, column: number): HTMLElement => {
    if (column === 0) return create('th', { scope: 'row', class: 'why' }, text);
    const status = column === accent && create('span', { class: `status ${text.replace(' ', '-')}` }, text);
    return create('td', head[column] === 'Scenarios' ? { class: 'minor' } : {}, status || text);
  };
  const body = rows.map(({ cells }) => create('tr', {}, ...cells.map(renderCell)));
  const headers = create('thead', {}, create('tr', {}, ...renderHeaders(head, 'Scenarios')));
  return create('div', { class: 'panel scroll', id }, create('table', {}, headers, create('tbody', {}, ...body)));
}

/** A panel for each scenario, regressions first. Those in which nothing moved start folded, if any did move. */
function renderScenarios(comparison: Comparison): HTMLElement[] {
  const { scenarios } = describeComparison(comparison);
  if (scenarios.length === 0) return [create('p', { class: 'muted' }, 'The runs have no scenario in common.')];
  const size = ({ name }: ScenarioText): number => Math.abs(comparison.scenarios[name]?.difference ?? 0);
  const hasMoved = ({ checks }: ScenarioText): boolean => checks.some(({ verdict }) => verdict === 'regressed');
  return scenarios
    .sort((a, b) => ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict) || size(b) - size(a))
    .map((text, index) => renderScenario(comparison, text, index === 0 || size(text) > 0 || hasMoved(text)));
}

/** A phone has no room for the `minor` column. */
function renderHeaders(names: string[], minor: string): HTMLElement[] {
  return names.map((name) => create('th', { scope: 'col', ...(name === minor && { class: 'minor' }) }, name));
}

function renderScenario(comparison: Comparison, text: ScenarioText, open: boolean): HTMLElement {
  const figures = comparison.scenarios[text.name];
  const link = (runId: string, count: string): HTMLElement =>
    create('a', { href: `${href(runRoute(runId))}#${scenarioAnchor(text.name)}` }, count);
  const summary = create(
    'summary',
    {},
    create('span', { class: 'name' }, text.name),
    create('span', { class: 'muted' }, `${text.base} → ${text.candidate}`),
    create('span', { class: `end status ${text.verdict}` }, COMPARISON_WORDS[text.verdict]),
  );
  const headers = renderHeaders(['Check', 'Base', 'Candidate', 'Difference', 'Verdict'], 'Difference');
  const whole = { ...text, name: comparison.rule === null ? 'The whole trial' : `The rule "${comparison.rule}"` };
  const rows = [
    renderRow(whole, figures, link(comparison.base, text.base), link(comparison.candidate, text.candidate)),
    ...text.checks.map((check, index) => renderRow(check, figures?.checks[index], check.base, check.candidate)),
  ];
  const table = create('table', {}, create('thead', {}, create('tr', {}, ...headers)), create('tbody', {}, ...rows));
  const passK = figures?.passK;
  const facts = Object.entries({
    Score: text.score,
    Tokens: (figures?.tokens?.base || figures?.tokens?.candidate) && text.tokens,
    Cost: (figures?.cost?.base || figures?.cost?.candidate) && text.cost,
    Time: text.time,
    [`Chance of ${passK?.k} passes in a row`]:
      passK && `${formatPercent(passK.base)} → ${formatPercent(passK.candidate)}`,
    'A verdict would take': text.toSettle,
  }).flatMap(([name, value]) => (value ? create('div', {}, create('dt', {}, name), create('dd', {}, value)) : []));
  const body = [create('div', { class: 'scroll' }, table), create('dl', { class: 'facts note' }, ...facts)];
  return create('details', { class: 'panel', ...(open && { open: '' }) }, summary, ...body);
}

function renderRow(text: RowText, figures: CountComparison | undefined, base: Child, candidate: Child): HTMLElement {
  const verdict = create('span', { class: `status ${text.verdict}` }, COMPARISON_WORDS[text.verdict]);
  const difference = create('span', { class: 'rate' }, drawInterval(figures), text.difference);
  return create(
    'tr',
    {},
    create('th', { scope: 'row', class: 'why' }, text.name),
    create('td', {}, base),
    create('td', {}, candidate),
    create(
      'td',
      { class: 'minor' },
      difference,
      text.interval !== NO_FIGURE && create('small', { class: 'range' }, text.interval),
    ),
    create('td', {}, verdict),
  );
}

/** The interval on an axis from −100 to +100 points, with a tick at no difference. */
function drawInterval(figures: CountComparison | undefined): Child {
  if (!figures?.interval || figures.difference === null) return undefined;
  const at = (difference: number): number => 36 + difference * 32;
  const [low, high] = figures.interval.map(at);
  const holder = create('span');
  holder.innerHTML = `<svg class="${figures.verdict}" width="72" height="12" aria-hidden="true"><path class="track" d="M4 6H68M36 1v10"/><path class="interval" d="M${low} 6H${high}"/><circle cx="${at(figures.difference)}" cy="6" r="3.5"/></svg>`;
  return holder.firstChild ?? undefined;
}
