import { fetchOk, find } from './dom.ts';

/** Unfolds what the address points at, and switches a file to its source when that is one of its lines. */
async function reveal(): Promise<void> {
  const id = location.hash.slice(1);
  if (id && !document.getElementById(id)) await showRest();
  const target = document.getElementById(id);
  if (!target) return;
  open(target);
  const { top } = target.getBoundingClientRect();
  if (top < 0 || top > innerHeight - 40) target.scrollIntoView();
}

function open(target: HTMLElement): void {
  for (let fold = target.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null) {
    fold.open = true;
  }
  if (target.matches('.timeline > li')) target.querySelector(':scope > details')?.setAttribute('open', '');
  const view = target.closest('.lines')?.closest('.file')?.querySelector<HTMLInputElement>('[value=source]');
  if (view) view.checked = true;
}

/** Puts the whole of a trial in the place of its folded page, with the same parts open. */
async function showRest(): Promise<void> {
  const folded = document.querySelector<HTMLElement>('[data-rest]');
  if (!folded?.dataset.rest) return;
  const page = new DOMParser().parseFromString(await (await fetchOk(folded.dataset.rest)).text(), 'text/html');
  const opened = [...folded.querySelectorAll('details[open]')].map((fold) => fold.closest('[id]')?.id ?? '');
  folded.replaceWith(find(page, '.with-aside'));
  for (const target of opened.map((id) => document.getElementById(id))) if (target) open(target);
}

/** What the reader was looking at stays where it was. */
async function unfold(link: HTMLAnchorElement): Promise<void> {
  const id = link.hash.slice(1);
  const top = (document.getElementById(id) ?? link.closest('li') ?? link).getBoundingClientRect().top;
  await showRest();
  const target = document.getElementById(id);
  if (!target) return;
  open(target);
  for (const fold of target.querySelectorAll<HTMLDetailsElement>('details.fold')) fold.open = true;
  scrollBy(0, target.getBoundingClientRect().top - top);
}

reveal();
addEventListener('hashchange', reveal);
addEventListener('click', (event) => {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  // A second click on the same link changes no address.
  if (link?.href === location.href) setTimeout(reveal);
  const rest = document.querySelector<HTMLElement>('[data-rest]')?.dataset.rest;
  if (!link || !rest || link.pathname !== rest || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const shown = link.matches('.unfold') ? unfold(link) : showRest().then(() => location.assign(link.hash));
  shown.catch(() => location.assign(link.href));
});
// Without scripts, the stylesheet has to show a linked line's source itself.
document.documentElement.classList.add('scripted');
