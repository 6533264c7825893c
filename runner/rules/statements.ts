import type { Lines } from '../schema/experiment.ts';
import { type Block, type Part, readOutline } from './outline.ts';

/** The least that says one thing: a list item, a paragraph with its example, or the steps of one procedure. */
export interface Statement {
  /** Its first and last line, counting from 1. */
  line: number;
  endLine: number;
  /** As it is written, without the marker of a list item. */
  text: string;
  /** The outermost first. */
  headings: string[];
  /** Of a list item: the words that introduce its list, such as "Never:". Their lines belong to the first item. */
  lead?: { lines: Lines; text: string };
}

const INTRODUCES = /[:：][*_]*$|^\*\*[^*\n]+\*\*$/;
const ENDS_SENTENCE = /[.!?。！？][*_`)"”]*$/;
const DIRECTS = /\b(never|always|must|should|do not|don't|avoid|prefer|only)\b/i;

/** The statements of a Markdown text whose lines end in LF. Headings, front matter, comments and imports are in none. */
export function splitStatements(text: string): Statement[] {
  const source = text.split('\n');
  return readOutline(text).flatMap((part) => {
    const headings = [...part.parents, part].flatMap(({ heading, level }) => (level > 0 ? heading : []));
    if (isBare(part)) {
      return { line: part.head[0] + 1, endLine: part.head[1], text: part.heading, headings: headings.slice(0, -1) };
    }
    const blocks = part.blocks.filter(({ kind }) => kind === 'text').flatMap(splitLines);
    return groupBlocks(blocks).map(({ first, last, lead }): Statement => {
      const endLine = last.lines[0] + source.slice(...last.lines).findLastIndex((line) => line.trim() !== '') + 1;
      const own = first === last ? first.text : source.slice(first.lines[0], endLine).join('\n').trim();
      const introduction = lead && { lead: { lines: lead.lines, text: lead.text } };
      return { line: first.lines[0] + 1, endLine, text: own, headings, ...introduction };
    });
  });
}

/** A heading with nothing at all below it must itself be the instruction. */
export function isBare({ level, blocks, end, endOfAll }: Part): boolean {
  return level > 0 && blocks.length === 0 && end === endOfAll;
}

/** People often write one instruction a line, which Markdown takes for one paragraph. */
function splitLines(block: Block): Block[] {
  const lines = block.text.split('\n').map((line) => line.trim());
  const standsAlone = (line: string, at: number): boolean =>
    at === 0 ||
    (/^[*_`]*[\p{Lu}\p{Lo}•]/u.test(line) &&
      (ENDS_SENTENCE.test(lines[at - 1] ?? '') || (lines[at - 1] ?? '').length < 50));
  if (block.form !== 'paragraph' || !lines.every(standsAlone)) return [block];
  return lines.map((text, at) => ({ ...block, text, lines: [block.lines[0] + at, block.lines[0] + at + 1] }));
}

function groupBlocks(blocks: Block[]): { first: Block; last: Block; lead?: Block }[] {
  const groups: { first: Block; last: Block; lead?: Block }[] = [];
  let [lead, isWhole]: [Block | undefined, boolean] = [undefined, false];
  for (const [at, block] of blocks.entries()) {
    const open = groups.at(-1);
    const before = blocks[at - 1];
    const isItem = block.form === 'bullet' || block.form === 'step';
    const continuesList = isItem && before?.form === block.form;
    const isIntroduced = before?.form === 'paragraph' && INTRODUCES.test(before.text);
    if (!continuesList) {
      lead = isItem && isIntroduced ? before : undefined;
      let end = at;
      while (block.form === 'step' && blocks[end]?.form === 'step') end++;
      isWhole = block.form === 'step' && isProcedure(blocks.slice(at, end));
    }
    if (open && (block.form === 'other' || (continuesList ? isWhole : isIntroduced))) {
      open.last = block;
      open.lead ??= isWhole ? undefined : lead;
    } else groups.push({ first: block, last: block, lead });
  }
  return groups;
}

/** Numbered items are the steps of one thing, unless they give orders of their own. */
function isProcedure(items: Block[]): boolean {
  return items.filter(({ text }) => DIRECTS.test(text)).length <= 0.3 * items.length;
}
