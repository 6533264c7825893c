/** Unfolds what the address points at, and switches a file to its source when that is one of its lines. */
function reveal(): void {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  for (let fold = target.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null) {
    fold.open = true;
  }
  if (target.matches('.tool-step')) target.querySelector('details')?.setAttribute('open', '');
  const view = target.closest('.lines')?.closest('.file')?.querySelector<HTMLInputElement>('[value=source]');
  if (view) view.checked = true;
  const { top } = target.getBoundingClientRect();
  if (top < 0 || top > innerHeight - 40) target.scrollIntoView();
}

reveal();
addEventListener('hashchange', reveal);
// A second click on the same link changes no address.
addEventListener('click', ({ target }) => {
  if (target instanceof Element && target.closest('a')?.href === location.href) setTimeout(reveal);
});
// Without scripts, the stylesheet has to show a linked line's source itself.
document.documentElement.classList.add('scripted');
