import { href } from '../data/links.ts';
import type { SearchDocument } from '../data/search-document.ts';
import { create, find } from './dom.ts';

const MOST_RESULTS = 20;

customElements.define(
  'site-search',
  class extends HTMLElement {
    #dialog = find<HTMLDialogElement>(this, 'dialog');
    #input = find<HTMLInputElement>(this, 'input');
    #index: Promise<(query: string) => SearchDocument[]> | undefined;

    connectedCallback(): void {
      find(this, 'button').addEventListener('click', () => {
        this.#dialog.showModal();
        this.#input.select();
        this.#search();
      });
      this.#input.addEventListener('input', () => this.#search());
      this.#dialog.addEventListener('keydown', (event) => this.#move(event));
      this.#dialog.addEventListener('click', ({ target }) => target === this.#dialog && this.#dialog.close());
    }

    async #search(): Promise<void> {
      const status = find(this, '[role=status]');
      try {
        if (!this.#index) status.textContent = 'Loading…';
        this.#index ??= import('./search-index.ts').then(({ loadIndex }) => loadIndex());
        const found = (await this.#index)(this.#input.value.trim());
        find(this, 'ul').replaceChildren(...found.slice(0, MOST_RESULTS).map(renderResult));
        const count = `${found.length > MOST_RESULTS ? `${MOST_RESULTS} of ` : ''}${found.length} found`;
        status.textContent = found.length === 0 ? 'Nothing found.' : `${count}. ↑ ↓ to choose, Enter to open.`;
      } catch {
        this.#index = undefined;
        status.textContent = 'The search index could not be loaded.';
      }
    }

    #move(event: KeyboardEvent): void {
      const stops: HTMLElement[] = [this.#input, ...this.querySelectorAll('a')];
      const at = stops.indexOf(event.target as HTMLElement);
      if (event.key === 'Escape') this.#dialog.close();
      else if (event.key === 'Enter' && at === 0) stops[1]?.click();
      else if (event.key === 'ArrowDown') stops[(at + 1) % stops.length]?.focus();
      else if (event.key === 'ArrowUp') stops.at(at - 1)?.focus();
      else return;
      event.preventDefault();
    }
  },
);

function renderResult({ kind, title, detail, route }: SearchDocument): HTMLElement {
  const parts = [create('span', { class: 'tag' }, kind), create('span', {}, title), create('small', {}, detail)];
  return create('li', {}, create('a', { href: href(route) }, ...parts));
}
