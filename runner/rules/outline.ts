import MarkdownIt from 'markdown-it';
import { splitFrontMatter } from '../document/front-matter.ts';
import type { Lines } from '../schema/experiment.ts';

/** A top-level paragraph, list item, table or the like. */
export interface Block {
  lines: Lines;
  /** Without the marker of a list item. */
  text: string;
  form: 'paragraph' | 'bullet' | 'step' | 'other';
  /** `import` holds only `@path`s. `silent` is a comment or a rule, which instructs nobody. */
  kind: 'text' | 'import' | 'silent';
}

/** A heading with what follows it up to the next, or with level 0, what comes before the first. */
export interface Part {
  heading: string;
  level: number;
  /** The heading's own lines. */
  head: Lines;
  /** The line after its last block's, and after its last subsection's. */
  end: number;
  endOfAll: number;
  blocks: Block[];
  /** The outermost first. */
  parents: Part[];
}

const parser = new MarkdownIt({ html: true });

/** People wrap Markdown in tags such as `<rules>`, which would make one block of HTML of all that follows. */
const LONE_TAG = /^<\/?(?!pre|script|style|textarea)[a-z][\w-]*(\s[^<>]*)?>\s*$/i;

/** The parts of a Markdown text whose lines end in LF. Front matter belongs to none. */
export function readOutline(text: string): Part[] {
  const lines = text.split('\n');
  const skipped = lines.length - splitFrontMatter(text).body.split('\n').length;
  const tokens = parser.parse(
    lines.map((line, at) => (at < skipped || LONE_TAG.test(line) ? '' : line)).join('\n'),
    {},
  );
  const create = (heading: string, level: number, head: Lines, parents: Part[]): Part => ({
    heading,
    level,
    head,
    end: lines.length,
    endOfAll: lines.length,
    blocks: [],
    parents,
  });
  const parts = [create('', 0, [skipped, skipped], [])];
  for (const [index, { type, level, map, tag, info }] of tokens.entries()) {
    const last = parts.at(-1) as Part;
    if (!map || type.endsWith('list_open') || level !== Number(type === 'list_item_open')) continue;
    if (type === 'heading_open') {
      const depth = Number(tag.slice(1));
      const [ended, open] = [true, false].map((isEnded) =>
        [...last.parents, last].filter((part) => (part.level >= depth || part.level === 0) === isEnded),
      );
      last.end = map[0];
      for (const part of ended ?? []) part.endOfAll = map[0];
      parts.push(create(tokens[index + 1]?.content.replace(/\s+/g, ' ') ?? '', depth, map, open ?? []));
    } else {
      const own = lines
        .slice(...map)
        .join('\n')
        .replace(type === 'list_item_open' ? /^\s*\S+/ : '', '')
        .trim();
      const form =
        type === 'list_item_open' ? (info ? 'step' : 'bullet') : type === 'paragraph_open' ? 'paragraph' : 'other';
      last.blocks.push({ lines: map, text: own, form, kind: classify(type, own) });
    }
  }
  return parts;
}

function classify(type: string, text: string): Block['kind'] {
  if (type === 'hr' || (type === 'html_block' && text.replace(/<!--.*?-->/gs, '').trim() === '')) return 'silent';
  if (text === '') return 'silent';
  return text.split(/\s+/).every((word) => /^@\S/.test(word)) ? 'import' : 'text';
}
