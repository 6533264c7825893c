import { createRequire } from 'node:module';

// Loading the parser takes longer than a trivial trial, and a harness may have no front matter.
const require = createRequire(import.meta.url);

/** The YAML fields at the top of a Markdown file, and the rest. `fields` is absent when there are none. */
export function splitFrontMatter(text: string): {
  head: string;
  fields?: Record<string, unknown>;
  isValid: boolean;
  body: string;
} {
  const [whole, head = ''] = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? [];
  if (!whole) return { head, isValid: true, body: text };
  const valid = readFields(head);
  const fields = valid ?? readFields(quoteSlips(head));
  return { head, fields, isValid: valid !== undefined, body: text.slice(whole.length) };
}

/** Hosts forgive the common slip of a colon or a sign in an unquoted description. */
function quoteSlips(head: string): string {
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
