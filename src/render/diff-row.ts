import { escapeHtml } from './html.ts';

export interface DiffRow {
  kind: 'ins' | 'del' | 'cntx';
  oldNumber?: number;
  newNumber?: number;
  html: string;
}

/** A line of a unified diff, for the build and the browser alike. elements/diff-view.ts lays these side by side. */
export function renderRow({ kind, oldNumber, newNumber, html }: DiffRow): string {
  return `<div class="d2h-${kind}"><i>${oldNumber ?? ''}</i><i>${newNumber ?? ''}</i><code>${html}</code></div>`;
}

export function renderHunkHeader(header: string, id?: string): string {
  const text = escapeHtml(header);
  return id
    ? `<div class="d2h-info" id="${id}"><a href="#${id}" tabindex="-1">${text}</a></div>`
    : `<div class="d2h-info">${text}</div>`;
}
