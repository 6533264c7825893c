import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** The YAML fields at the top of a Markdown file, and the rest. `fields` is absent when there are none. */
export function splitFrontMatter(text: string): { fields?: Record<string, unknown>; body: string } {
  const [whole, head = ''] = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? [];
  return whole
    ? { fields: readSimpleFields(head, true) ?? readYaml(head), body: text.slice(whole.length) }
    : { body: text };
}

function readYaml(head: string): Record<string, unknown> | undefined {
  try {
    const fields: unknown = (require('yaml') as typeof import('yaml')).parse(head, { logLevel: 'error' });
    return typeof fields === 'object' ? { ...fields } : undefined;
  } catch {
    // Both hosts forgive the common slip of a colon in an unquoted description.
    return readSimpleFields(head, false);
  }
}

/** Lines of `key: value`. With `strict`, undefined unless each is one that needs no YAML parser, as a build writes. */
function readSimpleFields(head: string, strict: boolean): Record<string, unknown> | undefined {
  const fields = new Map<string, string>();
  for (const line of head.split('\n').filter(Boolean)) {
    const [, key, value = ''] = /^([\w-]+): +(.*)$/.exec(line.trimEnd()) ?? [];
    if (strict && !(key && /^"[^"\\]*"$/.test(value))) return undefined;
    if (key) fields.set(key, value.replace(/^(["'])(.*)\1$/, '$2'));
  }
  return Object.fromEntries(fields);
}
