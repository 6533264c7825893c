import { create, find } from './dom.ts';

const STORAGE_KEY = 'trialbook-diff-layout';

/** Lays unified diffs side by side on request, which spares every page a second copy of them. */
export class DiffView extends HTMLElement {
  #unified = new WeakMap<Element, Element[]>();

  connectedCallback(): void {
    const split = this.querySelector<HTMLInputElement>('[value=split]');
    if (!split) return;
    withStorage((storage) => {
      split.checked = storage.getItem(STORAGE_KEY) === 'split';
    });
    this.arrange();
    this.addEventListener('change', () => {
      this.arrange();
      withStorage((storage) => storage.setItem(STORAGE_KEY, split.checked ? 'split' : 'unified'));
    });
  }

  /** Call this after adding a diff. */
  arrange(): void {
    const isSplit = find<HTMLInputElement>(this, '[value=split]').checked;
    for (const diff of this.querySelectorAll('.d2h-wrapper')) {
      if (diff.classList.contains('split') === isSplit) continue;
      const rows = this.#unified.get(diff) ?? [...diff.children];
      this.#unified.set(diff, rows);
      diff.classList.toggle('split', isSplit);
      diff.replaceChildren(...(isSplit ? pairRows(rows) : rows));
    }
  }
}

customElements.define('diff-view', DiffView);

/** The cells of a two-column grid: what was deleted beside what replaced it, and context on both sides. */
function pairRows(rows: Element[]): Node[] {
  const cells: Node[] = [];
  const [deleted, added]: [Element[], Element[]] = [[], []];
  const flush = (): void => {
    while (deleted.length + added.length > 0)
      cells.push(deleted.shift() ?? create('div'), added.shift() ?? create('div'));
  };
  for (const row of rows) {
    if (row.matches('.d2h-del')) deleted.push(row);
    else if (row.matches('.d2h-ins')) added.push(row);
    else {
      flush();
      cells.push(row, row.matches('.d2h-cntx') ? row.cloneNode(true) : create('div', { hidden: '' }));
    }
  }
  flush();
  return cells;
}

function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {
    // A browser may refuse storage. The choice then lasts for this page.
  }
}
