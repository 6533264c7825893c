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

const K = JSON.parse(process.env.K ?? '{}');
const INTRODUCES = /[:：][*_]*$|^\*\*[^*\n]+\*\*$/;
const ENDS_SENTENCE = /[.!?。！？][*_`)"”]*$/;
/** An entry of a catalogue, such as "`src/`: the code". */
const ENTRY = /^(\*\*)?(`[^`]+`|\[[^\]]+\]\([^)]*\))(\*\*)?\s*(:|[-–—→=]\s|\()/;
const ENTRY2 = /^\*\*[^*]+(\*\*\s*(:|[-–—→=]\s|\()|:\*\*)/;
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
  if (K.nolines || block.form !== 'paragraph' || !lines.every(standsAlone)) return [block];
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
      const end = isItem ? blocks.findIndex(({ form }, other) => other > at && form !== block.form) : at;
      isWhole = isItem && isOneThought(blocks.slice(at, end < 0 ? undefined : end), lead);
    }
    const trails =
      K.trail &&
      block.form === 'paragraph' &&
      before?.form === 'other' &&
      !INTRODUCES.test(block.text) &&
      !DIRECTS.test(block.text);
    if (open && (trails || block.form === 'other' || (continuesList ? isWhole : isIntroduced))) {
      open.last = block;
      open.lead ??= isWhole ? undefined : lead;
    } else groups.push({ first: block, last: block, lead });
  }
  return groups;
}

/** The steps of a procedure, or a catalogue, unless the items give orders of their own. */
function isOneThought(items: Block[], lead?: Block): boolean {
  const share = (pattern: RegExp): number => items.filter(({ text }) => pattern.test(text)).length / items.length;
  const mean = items.reduce((n, { text }) => n + text.length, 0) / items.length;
  if (share(DIRECTS) > (K.d ?? 0.3)) return false;
  if (items[0]?.form === 'step') return !K.nostep;
  if (mean > (K.len ?? 1000)) return false;
  return (!K.noentry && share(ENTRY) + (K.bold ? share(ENTRY2) : 0) > 0.5) || (K.lead && lead !== undefined);
}
