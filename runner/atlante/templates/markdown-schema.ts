import { z } from 'zod';

export type Inline =
  | { type: 'text' | 'inlineCode'; value: string }
  | { type: 'emphasis' | 'strong' | 'delete'; children: Inline[] }
  | { type: 'link'; url: string; title?: string | null; children: Inline[] }
  | { type: 'image'; url: string; alt?: string | null; title?: string | null }
  | { type: 'break' };

export type Alignment = 'left' | 'center' | 'right' | null;

export type BlockNode =
  | { type: 'paragraph'; children: Inline[] }
  | { type: 'heading'; depth: number; children: Inline[] }
  | { type: 'code'; value: string; lang?: string | null; meta?: string | null }
  | { type: 'blockquote'; children: Block[] }
  | {
      type: 'list';
      ordered: boolean;
      start?: number | null;
      children: { checked?: boolean | null; children: Block[] }[];
    }
  | { type: 'table'; align: Alignment[]; children: { children: { children: Inline[] }[] }[] }
  | { type: 'thematicBreak' };

/** The forms of older packs, whose text is Markdown already. */
export type ShortBlock = Partial<
  Record<'p' | 'ul' | 'ol', string[]> & Record<'h2' | 'h3', { title: string; block?: Block[] }> & { type: never }
>;

export type Block = BlockNode | ShortBlock;

const text = z.string().min(1);
const note = z.string().nullish();
const inlines: z.ZodType<Inline[]> = z.lazy(() => z.array(inlineSchema));
const blocks: z.ZodType<Block[]> = z.lazy(() => z.array(z.union([blockSchema, shortBlockSchema])));

const inlineSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal(['text', 'inlineCode']), value: text }),
  z.strictObject({ type: z.literal(['emphasis', 'strong', 'delete']), children: inlines }),
  z.strictObject({ type: z.literal('link'), url: text, title: note, children: inlines }),
  z.strictObject({ type: z.literal('image'), url: text, alt: note, title: note }),
  z.strictObject({ type: z.literal('break') }),
]);

const itemSchema = z.strictObject({ type: z.literal('listItem'), checked: z.boolean().nullish(), children: blocks });
const cellSchema = z.strictObject({ type: z.literal('tableCell'), children: inlines });
const rowSchema = z.strictObject({ type: z.literal('tableRow'), children: z.array(cellSchema).min(1) });

const blockSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('paragraph'), children: inlines }),
  z.strictObject({ type: z.literal('heading'), depth: z.int().min(1).max(6), children: inlines }),
  z.strictObject({ type: z.literal('code'), value: z.string(), lang: note, meta: note }),
  z.strictObject({ type: z.literal('blockquote'), children: blocks }),
  z.strictObject({
    type: z.literal('list'),
    ordered: z.boolean(),
    start: z.int().min(0).nullish(),
    children: z.array(itemSchema).min(1),
  }),
  z.strictObject({
    type: z.literal('table'),
    align: z.array(z.enum(['left', 'center', 'right']).nullable()),
    children: z.array(rowSchema).min(1),
  }),
  z.strictObject({ type: z.literal('thematicBreak') }),
]);

const lines = z.array(text).min(1);
const titled = z.strictObject({ title: text, block: blocks.optional() });
// With `type` refused outright, a mistake in a typed block is told as such, and not as an unknown key of this form.
const shortBlockSchema = z
  .strictObject({ p: lines, ul: lines, ol: lines, h2: titled, h3: titled, type: z.never() })
  .partial();

export const markdownSchema: z.ZodType<string | Block[]> = z.union([
  z.array(z.union([blockSchema, shortBlockSchema])).min(1),
  text,
]);
