import { formatPercent } from '../../../runner/common/units.ts';
import { SCRIPTED_NOTICE } from '../../../runner/schema/verdict-words.ts';
import type { CountComparison } from '../../../runner/stats/compare.ts';
import type { ComparisonText } from '../../../runner/wording/comparison.ts';
import {
  COMPARISON_WORDS,
  describeComparison,
  type RowText,
  type ScenarioText,
} from '../../../runner/wording/comparison.ts';
import type { NotedComparison as Comparison } from '../../../runner/wording/notes.ts';
import { NO_FIGURE } from '../../../runner/wording/run.ts';
import { href, runRoute, scenarioAnchor } from '../../data/links.ts';
import { type Child, create } from '../dom.ts';

const ORDER = ['regressed', 'improved', 'inconclusive', 'not-comparable'];

export function renderVerdict(comparison: Comparison): HTMLElement[] {
  const { headline, details, sensitivity, notes } = describeComparison(comparison);
  const { verdict, unevenOutages } = comparison;
  // It fails the gate, so it must not look as calm as an ordinary inconclusive result.
  const tone = unevenOutages && verdict === 'inconclusive' ? 'not-comparable' : verdict;
  const lines = [...details, sensitivity].filter(Boolean).map((line) => create('p', { class: 'advice' }, line));
  const others = notes.filter((note) => note !== SCRIPTED_NOTICE);
  return [
    create('div', { class: `outcome ${tone}` }, create('p', { class: `status ${tone}` }, headline), ...lines),
    ...[...(comparison.scripted ? [SCRIPTED_NOTICE] : []), ...others].map((note) =>
      create('p', { class: 'notice info' }, note),
    ),
  ];
}

/** A panel for each scenario, regressions first. Those in which nothing moved start folded, if any did move. */
export function renderResults(comparison: Comparison): HTMLElement[] {
  const { scenarios, pooled } = describeComparison(comparison);
  if (scenarios.length === 0) return [create('p', { class: 'muted' }, 'The runs have no scenario in common.')];
  const size = ({ name }: ScenarioText): number => Math.abs(comparison.scenarios[name]?.difference ?? 0);
  const panels = scenarios
    .sort((a, b) => ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict) || size(b) - size(a))
    .map((text, index) => renderScenario(comparison, text, index === 0 || size(text) > 0));
  return pooled.length > 0 ? [renderPooled(pooled), ...panels] : panels;
}

function renderPooled(pooled: ComparisonText['pooled']): HTMLElement {
  const headers = renderHeaders(['Check', 'Scenarios', 'Base', 'Candidate', 'Verdict'], 'Scenarios');
  const rows = pooled.map(({ name, scenarios, base, candidate, verdict }) =>
    create(
      'tr',
      {},
      create('th', { scope: 'row', class: 'why' }, name),
      create('td', { class: 'minor' }, scenarios),
      ...[base, candidate, create('span', { class: `status ${verdict}` }, COMPARISON_WORDS[verdict])].map((cell) =>
        create('td', {}, cell),
      ),
    ),
  );
  const table = create('table', {}, create('thead', {}, create('tr', {}, ...headers)), create('tbody', {}, ...rows));
  const summary = create('summary', {}, create('span', { class: 'name' }, 'Checks across scenarios'));
  return create(
    'details',
    { class: 'panel', id: 'pooled', open: '' },
    summary,
    create('div', { class: 'scroll' }, table),
  );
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
  const whole = { ...text, name: 'The whole trial' };
  const rows = [
    renderRow(whole, figures, link(comparison.base, text.base), link(comparison.candidate, text.candidate)),
    ...text.checks.map((check, index) => renderRow(check, figures?.checks[index], check.base, check.candidate)),
  ];
  const table = create('table', {}, create('thead', {}, create('tr', {}, ...headers)), create('tbody', {}, ...rows));
  const passK = figures?.passK;
  const facts = Object.entries({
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
