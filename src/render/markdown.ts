import MarkdownIt, { type Token } from 'markdown-it';
import { findLanguage, highlight } from './highlight.ts';
import { escapeHtml } from './html.ts';
import { createPainter, type Painter } from './markdown-painter.ts';
import type { Mark } from './marks.ts';

// Raw HTML stays text. Escapes and entities stay tokens of their own, so that the rest is found in the source as it is.
const parser = new MarkdownIt({ html: false }).disable('text_join');

/** The page of this site that a relative link stands for. */
export type Pages = (address: string) => string | undefined;

/**
 * Untrusted Markdown as HTML that runs nothing and fetches nothing, with `marks` carried over from the source.
 * Every element is written here: of the document's own attributes, only a web link's address and a list's start get in.
 */
export function renderMarkdown(text: string, marks: Mark[] = [], pages?: Pages): string {
  // Both replacements keep every offset. The second shows front matter as a block of code.
  const source = text.replaceAll('\r', ' ').replace(/^---(\n\w[\w-]*:[\s\S]*?\n)---(?=\n|$)/, '~~~$1~~~');
  const tokens = parser.parse(source, {});
  const painter = createPainter(source, marks);
  const html = renderBlocks(tokens, painter, pages);
  // Only a rendering tells which matches lie wholly in markup. A second one writes that markup out.
  const missed = painter.listMissed();
  return missed.length === 0 ? html : renderBlocks(tokens, createPainter(source, marks, missed), pages);
}

function renderBlocks(tokens: Token[], painter: Painter, pages?: Pages): string {
  let html = '';
  let isInTable = false;
  for (const token of tokens) {
    if (token.map) painter.enter(token.map);
    if (token.map && token.level === 0) html += wrapParagraph(painter.paintMarkup('behind'));
    if (token.tag === 'table') isInTable = token.nesting === 1;
    if (token.type === 'inline') {
      html += renderInline(token.children ?? [], painter, pages);
      // A cell shares its line with the cells that follow.
      if (!isInTable) html += painter.paintMarkup('block');
    } else if (token.type === 'fence' || token.type === 'code_block') html += renderCode(token, painter);
    else if (!token.hidden) html += renderTag(token);
  }
  return html + wrapParagraph(painter.paintMarkup('all'));
}

function wrapParagraph(html: string): string {
  return html && `<p>${html}</p>`;
}

function renderInline(tokens: Token[], painter: Painter, pages?: Pages): string {
  const { paint } = painter;
  let closeLink = '';
  const parts = tokens.map((token) => {
    switch (token.type) {
      case 'text':
        return paint(token.content);
      case 'text_special':
        return paint(token.content, token.markup);
      case 'code_inline':
        return `<code>${paint(token.content)}</code>`;
      case 'softbreak':
        return '\n';
      case 'image':
        return `<span class="inert">${paint(`![${token.content}](${token.attrGet('src')})`)}</span>`;
      case 'link_open': {
        // A relative link means a file beside the document, which may have a page here.
        const page = pages?.(String(token.attrGet('href')));
        const address = escapeHtml(String(token.attrGet('href')));
        const isWeb = /^(https?:\/\/|mailto:)/i.test(address);
        closeLink = isWeb || page ? '</a>' : '</span>';
        if (page) return `<a href="${escapeHtml(page)}">`;
        return isWeb ? `<a href="${address}" rel="nofollow noreferrer">` : `<span class="inert" title="${address}">`;
      }
      case 'link_close':
        painter.skipDestination();
        return closeLink + painter.paintMarkup('behind');
      default:
        return renderTag(token);
    }
  });
  return parts.join('');
}

function renderCode(token: Token, painter: Painter): string {
  const lines = token.content.replace(/\n$/, '').split('\n');
  const colours = highlight(lines, findLanguage(token.info.trim().split(/\s/)[0] ?? ''));
  const first = (token.map?.[0] ?? 0) + (token.type === 'fence' ? 1 : 0);
  const painted = lines.map((line, index) => {
    painter.enter([first + index, first + index + 1]);
    const before = painter.paintMarkup('behind');
    return (before && `${before}\n`) + painter.paint(line, line, colours[index]);
  });
  return `<pre><code>${painted.join('\n')}</code></pre>`;
}

function renderTag(token: Token): string {
  // A quoted document's headings are no part of the page's outline.
  if (token.type === 'heading_open') return `<div class="title ${token.tag}">`;
  if (token.type === 'heading_close') return '</div>';
  if (token.nesting === -1) return `</${token.tag}>`;
  const start = token.attrGet('start');
  const alignment = /center|right/.exec(String(token.attrGet('style')))?.[0];
  return `<${token.tag}${start === null ? '' : ` start="${Number(start)}"`}${alignment ? ` class="${alignment}"` : ''}>`;
}
