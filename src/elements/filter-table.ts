import { create, find } from './dom.ts';

const compareNames = new Intl.Collator('en', { numeric: true }).compare;

/** Filters, sorts and pages a table whose rows are all in the page. The address holds the whole state. */
customElements.define(
  'filter-table',
  class extends HTMLElement {
    #form = find<HTMLFormElement>(this, 'form');
    #fields = [...this.#form.querySelectorAll<HTMLInputElement | HTMLSelectElement>('[name]')];
    #headers = [...this.querySelectorAll<HTMLElement>('th[data-key]')];
    #rows = [...this.querySelectorAll<HTMLElement>('tbody > tr')];
    #narrowed = this.#rows.flatMap((row) =>
      [...row.querySelectorAll<HTMLElement>('td[data-within]')].map((cell) => ({ row, cell, rate: row.dataset.rate })),
    );
    #page = 1;

    connectedCallback(): void {
      this.#form.addEventListener('submit', (event) => event.preventDefault());
      for (const field of this.#fields) {
        field.addEventListener('input', () => this.#go(field.name, field.value, field.name === 'q'));
      }
      for (const header of this.#headers) {
        const button = create('button', { type: 'button' }, ...header.childNodes);
        header.append(button);
        button.addEventListener('click', () => {
          const { key = '', numeric } = header.dataset;
          const descend = header.ariaSort ? header.ariaSort === 'ascending' : numeric !== undefined;
          this.#go('sort', descend ? `-${key}` : key);
        });
      }
      for (const button of this.querySelectorAll<HTMLButtonElement>('.pager button')) {
        button.addEventListener('click', () => this.#go('page', String(this.#page + Number(button.value))));
      }
      for (const type of ['popstate', 'pageshow']) addEventListener(type, () => this.#show());
      this.#show();
    }

    #go(name: string, value: string, replace = false): void {
      const url = new URL(location.href);
      url.searchParams.delete('page');
      if (value === '') url.searchParams.delete(name);
      else url.searchParams.set(name, value);
      history[replace ? 'replaceState' : 'pushState'](null, '', url);
      this.#show();
    }

    #show(): void {
      const query = new URLSearchParams(location.search);
      for (const field of this.#fields) {
        const value = query.get(field.name) ?? '';
        if (field.value !== value) field.value = value;
        // A link may name a choice that no row has any more.
        if (field.value !== value) field.append(new Option(value, value, false, true));
      }
      this.#narrowCells(query);
      const rows = this.#sort(
        this.#rows.filter((row) =>
          this.#fields.every(({ name, value, dataset: { within = '' } }) => {
            const scope = query.get(within);
            return matches(
              row,
              name,
              value && scope ? `${row.dataset[within]?.split('\n').indexOf(scope)} ${value}` : value,
            );
          }),
        ),
        query.get('sort') ?? this.dataset.sort ?? '',
      );
      const size = Number(this.dataset.pageSize);
      const pages = Math.max(1, Math.ceil(rows.length / size));
      this.#page = Math.min(pages, Math.max(1, Math.floor(Number(query.get('page'))) || 1));
      const first = (this.#page - 1) * size;
      const shown = rows.slice(first, first + size);
      find(this, 'tbody').replaceChildren(...shown);

      const total = `${rows.length} ${this.dataset.noun}${rows.length === 1 ? '' : 's'}`;
      const range = pages > 1 ? `${first + 1} to ${first + shown.length} of ` : '';
      find(this, '[role=status]').textContent = rows.length > 0 ? range + total : `No ${this.dataset.noun} matches.`;
      for (const button of this.querySelectorAll<HTMLButtonElement>('.pager button')) {
        button.hidden = pages === 1;
        button.disabled = this.#page === (button.value === '1' ? pages : 1);
      }
    }

    /** A cell with `data-within` has a count for each of its row's choices in that filter, and shows the chosen one's. */
    #narrowCells(query: URLSearchParams): void {
      for (const { row, cell, rate } of this.#narrowed) {
        const { within = '', counts = '' } = cell.dataset;
        const count = counts.split('\n')[row.dataset[within]?.split('\n').indexOf(query.get(within) ?? '\n') ?? -1];
        const [standing, text = ''] = count?.split(' ') ?? [];
        const [passed = 0, graded] = text.split('/').map(Number);
        find(cell, '.rate').hidden = count !== undefined;
        cell.querySelector(':scope > .status')?.remove();
        if (count) cell.append(create('span', { class: `status ${standing}` }, text));
        const shown = count ? graded && String(passed / graded) : rate;
        if (shown) row.dataset.rate = shown;
        else delete row.dataset.rate;
      }
    }

    /** Rows without the figure come last in either direction. */
    #sort(rows: HTMLElement[], order: string): HTMLElement[] {
      const [key, sign] = order.startsWith('-') ? [order.slice(1), -1] : [order, 1];
      const column = this.#headers.find(({ dataset }) => dataset.key === key);
      for (const header of this.#headers) header.ariaSort = null;
      if (!column) return rows;
      column.ariaSort = sign < 0 ? 'descending' : 'ascending';
      return rows.sort(({ dataset: { [key]: a } }, { dataset: { [key]: b } }) => {
        if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
        return sign * ('numeric' in column.dataset ? Number(a) - Number(b) : compareNames(a, b));
      });
    }
  },
);

function matches(row: HTMLElement, name: string, value: string): boolean {
  if (value === '') return true;
  if (name !== 'q') return row.dataset[name]?.split('\n').includes(value) ?? false;
  const text = `${row.textContent} ${row.dataset.text ?? ''}`.toLowerCase();
  const words = value.toLowerCase().split(/\s+/);
  return words.every((word) => text.includes(word));
}
