import { messageOf } from '../../../runner/common/diagnostic.ts';
import { compareRuns } from '../../../runner/wording/notes.ts';
import { checkRule } from '../../../runner/wording/question.ts';
import '../diff-view.ts';
import type { DiffView } from '../diff-view.ts';
import { create, find } from '../dom.ts';
import { renderHarnessDiff } from './harness.ts';
import { loadSummary } from './load.ts';
import { renderComparison } from './results.ts';

customElements.define(
  'run-comparison',
  class extends HTMLElement {
    #base = find<HTMLSelectElement>(this, '[name=base]');
    #candidate = find<HTMLSelectElement>(this, '[name=candidate]');
    /** An answer that a later choice has overtaken is dropped. */
    #turn = 0;

    connectedCallback(): void {
      find(this, 'form').addEventListener('change', () => this.#choose(this.#base.value, this.#candidate.value));
      find(this, 'form button').addEventListener('click', () => this.#choose(this.#candidate.value, this.#base.value));
      addEventListener('popstate', () => this.#show());
      this.#show();
    }

    #choose(base: string, candidate: string): void {
      history.pushState(null, '', `?${new URLSearchParams({ base, candidate })}`);
      this.#show();
    }

    async #show(): Promise<void> {
      const turn = ++this.#turn;
      const query = new URLSearchParams(location.search);
      const candidateId = query.get('candidate') || (this.dataset.candidate ?? '');
      this.#candidate.value = candidateId;
      const baseId = query.get('base') || (this.#candidate.selectedOptions[0]?.dataset.base ?? '');
      this.#base.value = baseId;
      if (!this.#candidate.value) return this.#explain(`This site has no run "${candidateId}". Choose another.`);
      if (!this.#base.value) return this.#explain(`This site has no run "${baseId}". Choose another.`);
      if (baseId === candidateId) return this.#explain('Choose two different runs.');
      // The address names both runs, so that a link to it means the same after later runs.
      const rule = query.get('rule') || undefined;
      const named = new URLSearchParams({ base: baseId, candidate: candidateId, ...(rule && { rule }) });
      history.replaceState(null, '', `?${named}`);
      find(this, '#verdict').replaceChildren('Loading…');
      find(this, '.comparison').hidden = true;
      try {
        const [base, candidate] = await Promise.all([loadSummary(baseId), loadSummary(candidateId)]);
        const harness = await renderHarnessDiff(base, candidate);
        if (turn !== this.#turn) return;
        const comparison = compareRuns(base, candidate, { rule, isWhole: true });
        const fault = checkRule([base, candidate], rule, comparison);
        if (fault) return this.#explain(`${fault.message} ${fault.next}`);
        const { verdict, results } = renderComparison(comparison);
        find(this, '#verdict').replaceChildren(...verdict);
        find(this, '#results').replaceChildren(...results);
        find(this, '#harness').replaceChildren(...harness);
        find<DiffView>(this, 'diff-view').arrange();
        find(this, '.comparison').hidden = false;
      } catch (thrown) {
        if (turn === this.#turn) this.#explain(`The runs could not be loaded: ${messageOf(thrown)}.`);
      }
    }

    #explain(problem: string): void {
      find(this, '#verdict').replaceChildren(create('p', { class: 'notice warning' }, problem));
      find(this, '.comparison').hidden = true;
    }
  },
);
