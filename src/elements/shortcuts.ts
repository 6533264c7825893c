/** A key presses the link or button that names it in `aria-keyshortcuts`. */
addEventListener('keydown', (event) => {
  const isTyping = event.target instanceof Element && event.target.closest('input:not([type=radio]), select, dialog');
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector<HTMLElement>(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  control.click();
});
