import type { Alignment, Block, BlockNode, Inline, ShortBlock } from './markdown-schema.ts';
import {
  codeSpan,
  escapeProse,
  fencedCode,
  formatMarkdownList,
  joinBlocks,
  linkDestination,
  prefixLines,
} from './markdown-text.ts';

const MARKS = { emphasis: '*', strong: '**', delete: '~~' };
const RULES = { left: ':---', center: ':---:', right: '---:' };

export function renderMarkdown(blocks: string | Block[]): string {
  if (typeof blocks === 'string') return blocks;
  return joinBlocks(...blocks.map((block) => (block.type ? renderBlock(block) : renderShortBlock(block))));
}

function renderBlock(block: BlockNode): string {
  switch (block.type) {
    case 'paragraph':
      return renderInlines(block.children);
    case 'heading':
      return `${'#'.repeat(block.depth)} ${renderInlines(block.children)}`;
    case 'code':
      return fencedCode(block.value, block.lang ?? '', block.meta ?? '');
    case 'blockquote':
      return prefixLines(renderMarkdown(block.children), '> ');
    case 'list': {
      const box = (checked: unknown): string => (typeof checked === 'boolean' ? `[${checked ? 'x' : ' '}] ` : '');
      const items = block.children.map(({ checked, children }) => box(checked) + renderMarkdown(children));
      return formatMarkdownList(items, block.ordered, block.start);
    }
    case 'table': {
      const rows = block.children.map((row) => row.children.map((cell) => renderInlines(cell.children, true)));
      return renderTable(rows, block.align);
    }
    case 'thematicBreak':
      return '---';
  }
}

function renderTable([header = [], ...rows]: string[][], align: Alignment[]): string {
  const rules = header.map((_, i) => (align[i] ? RULES[align[i]] : '---'));
  return [header, rules, ...rows].map((cells) => `| ${cells.join(' | ').replaceAll('\n', ' ')} |`).join('\n');
}

function renderShortBlock({ p = [], ul, ol, h2, h3 }: ShortBlock): string {
  const section = (marks: string, part: ShortBlock['h2']): string | undefined =>
    part && joinBlocks(`${marks} ${part.title}`, renderMarkdown(part.block ?? []));
  return joinBlocks(
    ...p,
    ul && formatMarkdownList(ul),
    ol && formatMarkdownList(ol, true),
    section('##', h2),
    section('###', h3),
  );
}

function renderInlines(inlines: Inline[], inCell = false): string {
  return inlines.map((inline) => renderInline(inline, inCell)).join('');
}

function renderInline(inline: Inline, inCell: boolean): string {
  switch (inline.type) {
    case 'text':
      return escapeProse(inline.value, inCell);
    case 'inlineCode':
      return codeSpan(inline.value, inCell);
    case 'break':
      return '  \n';
    case 'link':
      return `[${renderInlines(inline.children, inCell)}]${renderTarget(inline)}`;
    case 'image':
      return `![${escapeProse(inline.alt ?? '', inCell)}]${renderTarget(inline)}`;
    default:
      return MARKS[inline.type] + renderInlines(inline.children, inCell) + MARKS[inline.type];
  }
}

function renderTarget({ url, title }: { url: string; title?: string | null }): string {
  return `(${linkDestination(url)}${title ? ` "${escapeProse(title)}"` : ''})`;
}
