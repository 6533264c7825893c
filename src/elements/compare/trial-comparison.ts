import { messageOf } from '../../../runner/common/diagnostic.ts';
import { VERDICT_WORDS } from '../../../runner/wording/verdicts.ts';
import { href, runRoute, trialRoute } from '../../data/links.ts';
import { create, fetchOk, find } from '../dom.ts';
import { loadSummary } from './load.ts';
import { alignSteps } from './steps.ts';

const SIDES = ['first', 'second'];

/** Sets the transcripts of two trials side by side, as their own pages show them. */
customElements.define(
  'trial-comparison',
  class extends HTMLElement {
    #runs = [...this.querySelectorAll<HTMLSelectElement>('[name=run]')];
    #trials = [...this.querySelectorAll<HTMLSelectElement>('[name=trial]')];
    /** An answer that a later choice has overtaken is dropped. */
    #turn = 0;

    connectedCallback(): void {
      find(this, 'form').addEventListener('change', () => {
        const query = new URLSearchParams(location.search);
        for (const [at, side] of SIDES.entries())
          query.set(side, `${this.#runs[at]?.value}/${this.#trials[at]?.value}`);
        history.pushState(null, '', `?${query}`);
        this.#show();
      });
      addEventListener('popstate', () => location.hash || this.#show());
      this.#show();
    }

    async #show(): Promise<void> {
      const turn = ++this.#turn;
      const query = new URLSearchParams(location.search);
      const scenario = query.get('scenario');
      const [status, grid] = [find(this, '#parting'), find(this, '.beside')];
      find(this, 'h1 small').textContent = scenario;
      grid.replaceChildren();
      try {
        if (!scenario) throw new Error('Open a trial, and choose “Side by side”');
        status.replaceChildren('Loading…');
        const [first, second] = await Promise.all([this.#load(scenario, query, 0), this.#load(scenario, query, 1)]);
        if (turn !== this.#turn) return;
        const { cells, parting } = alignSteps([first.steps, second.steps]);
        const [one, other] =
          parting?.map((step) => step?.querySelector('a')?.firstChild?.textContent ?? 'the end') ?? [];
        const link = create('a', { href: '#part' }, `at ${one} of the first and ${other} of the second`);
        const words = parting
          ? ['They part ', link, '.']
          : ['They make the same calls in the same order. What they wrote may differ.'];
        status.replaceChildren(create('p', { class: 'lead' }, ...words));
        grid.replaceChildren(first.outcome, second.outcome, ...cells);
      } catch (thrown) {
        if (turn === this.#turn)
          status.replaceChildren(create('p', { class: 'notice warning' }, `${messageOf(thrown)}.`));
      }
    }

    async #load(
      scenario: string,
      query: URLSearchParams,
      side: number,
    ): Promise<{ outcome: Element; steps: Element[] }> {
      const [runs, trials] = [this.#runs[side], this.#trials[side]] as [HTMLSelectElement, HTMLSelectElement];
      const [runId = '', wanted] = query.get(SIDES[side] ?? '')?.split('/') ?? [];
      runs.value = runId;
      if (!runs.value) throw new Error(`This site has no run "${runId}". Choose another`);
      const verdicts = (await loadSummary(runId)).trials.find((one) => one.scenario === scenario)?.verdicts ?? [];
      trials.replaceChildren(
        ...verdicts.map(([i, verdict]) => new Option(`${i}: ${VERDICT_WORDS[verdict]}`, String(i))),
      );
      const [i] = verdicts.find(([other]) => String(other) === wanted) ?? verdicts[0] ?? [];
      if (i === undefined) throw new Error(`Run ${runId} has no trial of this scenario. Choose another`);
      trials.value = String(i);
      const address = href(trialRoute({ root: runRoute(runId) }, scenario, i));
      const folded = await fetchPage(address);
      const rest = folded.querySelector<HTMLElement>('[data-rest]')?.dataset.rest;
      const page = rest ? await fetchPage(rest) : folded;
      const steps = [...page.querySelectorAll('#transcript .timeline > li')];
      if (steps.length === 0 || page.querySelector('.timeline > .gap'))
        throw new Error(`Trial ${i} of run ${runId} has no transcript that a page can hold. Choose another`);
      for (const step of steps) {
        find(step, 'a').setAttribute('href', `${address}#${step.id}`);
        step.removeAttribute('id');
      }
      const outcome = find(page, '.outcome');
      outcome.replaceChildren(
        find(outcome, '.status'),
        ' ',
        create('a', { href: address }, `Trial ${i} of ${runs.selectedOptions[0]?.text}`),
      );
      return { outcome, steps };
    }
  },
);

async function fetchPage(address: string): Promise<Document> {
  return new DOMParser().parseFromString(await (await fetchOk(address)).text(), 'text/html');
}
