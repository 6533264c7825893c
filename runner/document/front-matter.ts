import { createRequire } from 'node:module';
import type { Typo } from '../common/pattern.ts';

// Loading the parser takes longer than a trivial trial, and a harness may have no front matter.
const require = createRequire(import.meta.url);

const FRONT_MATTER = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;

/** The YAML fields at the top of a Markdown file, and the rest. `fields` is absent when there are none. */
export function splitFrontMatter(text: string): {
  head: string;
  fields?: Record<string, unknown>;
  isValid: boolean;
  body: string;
} {
  const [whole, head = ''] = FRONT_MATTER.exec(text) ?? [];
  if (!whole) return { head, isValid: true, body: text };
  const valid = readFields(head);
  const fields = valid ?? readFields(quoteTypos(head));
  return { head, fields, isValid: valid !== undefined, body: text.slice(whole.length) };
}

/** Why what looks like front matter is none. It does not load the parser. */
export function findFrontMatterTypo(text: string): Typo | undefined {
  if (!/^\s*---\s+[\w-]+:/.test(text)) return undefined;
  if (/^---[ \t]*\r/.test(text)) return { message: 'its lines end in CR alone', next: 'Save it with LF line ends.' };
  if (/^\s/.test(text)) return { message: 'it does not start on the first line', next: 'Remove what is before "---".' };
  const [, head] = FRONT_MATTER.exec(text) ?? [];
  if (head === undefined) return { message: 'it never ends', next: 'End it with a line of "---".' };
  return findYamlTypo(head);
}

/** What copying from a page or a chat does to YAML, and the parser either accepts or tells in words of its own. */
export function findYamlTypo(text: string): Typo | undefined {
  if (/^\s*```/.test(text)) {
    return { message: 'it starts with the fence of a Markdown code block', next: 'Remove it and the one at the end.' };
  }
  const [, key] = /^[ -]*([a-z][\w-]*):\u00a0/m.exec(text) ?? [];
  return key ? { message: `a no-break space follows "${key}:"`, next: 'Type a plain space there.' } : undefined;
}

/** Hosts forgive the common slip of a colon or a sign in an unquoted description. */
function quoteTypos(head: string): string {
  return head.replace(/^([\w-]+: +)(\S.*)$/gm, (line, key, value) =>
    readFields(line) ? line : key + JSON.stringify(value),
  );
}

function readFields(head: string): Record<string, unknown> | undefined {
  try {
    const fields: unknown = (require('yaml') as typeof import('yaml')).parse(head, { logLevel: 'error' });
    return typeof fields === 'object' ? { ...fields } : undefined;
  } catch {
    return undefined;
  }
}
