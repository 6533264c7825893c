import { find } from './dom.ts';

customElements.define(
  'copy-text',
  class extends HTMLElement {
    connectedCallback(): void {
      const [code, button] = [find(this, 'code'), find(this, 'button')];
      button.addEventListener('click', async () => {
        try {
          await navigator.clipboard.writeText(code.textContent);
          button.textContent = 'Copied';
        } catch {
          // Over plain HTTP there is no clipboard.
          getSelection()?.selectAllChildren(code);
          button.textContent = 'Selected';
        }
        setTimeout(() => button.replaceChildren('Copy'), 2000);
      });
    }
  },
);
