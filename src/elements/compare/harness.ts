import { diffWordsWithSpace } from 'diff';
import { plural } from '../../../runner/common/units.ts';
import { diffHarness, type HarnessChange } from '../../../runner/wording/harness-diff.ts';
import { renderHunkHeader, renderRow } from '../../render/diff-row.ts';
import { escapeHtml } from '../../render/html.ts';
import { create } from '../dom.ts';
import { loadHarness, type PublishedSummary } from './load.ts';

const MOST_LINES = 2000;

/** A panel for each file of the harness that differs. diff2html alone would use up the page's budget for scripts. */
export async function renderHarnessDiff(base: PublishedSummary, candidate: PublishedSummary): Promise<HTMLElement[]> {
  const say = (text: string): HTMLElement[] => [create('p', { class: 'panel row muted' }, text)];
  if (!base.harnessFiles || !candidate.harnessFiles) {
    return say('One of the reports does not record its harness, so what changed cannot be told.');
  }
  const changes = diffHarness(...(await Promise.all([loadHarness(base, candidate), loadHarness(candidate, base)])));
  if (changes.length > 0) return changes.map(renderChange);
  return base.harness?.fingerprint === candidate.harness?.fingerprint
    ? say('Both runs had the same harness.')
    : say('The stored files are the same. The harnesses may differ in what was cut or redacted from them.');
}

function renderChange({ path, change, patch, note }: HarnessChange): HTMLElement {
  const [, ...hunks] = patch.split(/\n(?=@@ -)/);
  const rows = hunks.flatMap(renderHunk);
  const diff = create('div', { class: 'd2h-wrapper' });
  diff.innerHTML = rows.slice(0, MOST_LINES).join('');
  const cut = rows.length > MOST_LINES && `${plural(rows.length - MOST_LINES, 'more line')} not shown`;
  const remark = note ?? cut;
  const summary = create(
    'summary',
    {},
    create('span', { class: 'path' }, path),
    create('span', { class: 'tag' }, change),
  );
  return create(
    'details',
    { class: 'panel', open: '' },
    summary,
    diff,
    remark && create('p', { class: 'note' }, remark),
  );
}

function renderHunk(hunk: string): string[] {
  const [header = '', ...all] = hunk.split('\n');
  const lines = all.filter((line) => /^[-+ ]/.test(line));
  let [oldNumber = 1, newNumber = 1] = header.match(/(?<=[-+])\d+/g)?.map(Number) ?? [];
  const rows = lines.map((line, index) => {
    const html = markWords(line, findCounterpart(lines, index));
    if (line.startsWith('-')) return renderRow({ kind: 'del', oldNumber: oldNumber++, html });
    if (line.startsWith('+')) return renderRow({ kind: 'ins', newNumber: newNumber++, html });
    return renderRow({ kind: 'cntx', oldNumber: oldNumber++, newNumber: newNumber++, html });
  });
  return [renderHunkHeader(header), ...rows];
}

/** The other version of a line that was replaced on its own. An instruction is often one long line. */
function findCounterpart(lines: string[], index: number): string | undefined {
  const first = lines[index]?.startsWith('-') ? index : index - 1;
  const signs = [-1, 0, 1, 2].map((step) => lines[first + step]?.[0] ?? ' ').join('');
  return /^[^-]-\+[^+]$/.test(signs) ? lines[first === index ? index + 1 : first] : undefined;
}

function markWords(line: string, counterpart: string | undefined): string {
  const parts = counterpart && diffWordsWithSpace(counterpart.slice(1), line.slice(1), { maxEditLength: 200 });
  if (!parts) return escapeHtml(line.slice(1));
  const tag = line.startsWith('+') ? 'ins' : 'del';
  return parts
    .filter(({ removed }) => !removed)
    .map(({ value, added }) => (added ? `<${tag}>${escapeHtml(value)}</${tag}>` : escapeHtml(value)))
    .join('')
    .replaceAll(`</${tag}> <${tag}>`, ' ');
}
