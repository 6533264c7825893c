import { LIMITS } from '../../common/limits.ts';
import {
  codeSpan,
  escapeProse,
  fencedCode,
  indentExceptFirst,
  linkDestination,
  listItemMarker,
  prefixLines,
} from './markdown-text.ts';

/** What Handlebars passes to a helper after its arguments. */
interface Call {
  fn?(context: unknown, options?: { data: object }): string;
  data: { root: unknown; inCell?: boolean };
}

type Helper = (this: unknown, ...input: unknown[]) => unknown;

/** The helpers that Atlante gives to templates. */
export const HELPERS: Record<string, Helper> = {
  increment: define(([n]) => Number(n) + 1),
  input: define((_, { data }) => data.root),
  isEqual: define(([a, b]) => a === b),
  anyEqual: define(([list, path, wanted]) => asList(list).some((item) => follow(item, path) === wanted)),
  anyTruthy: define(([own, list, path]) =>
    [own, ...asList(list).map((item) => follow(item, path))].some(
      (value) => typeof value === 'object' && Object.values(value ?? {}).some(Boolean),
    ),
  ),
  repeatText: define(([text, count]) => repeat(asText(text), count)),
  newlines: define(([count]) => repeat('\n', count)),
  hardBreak: define(() => '  \n'),
  prefixLines: define(([text, prefix]) => prefixLines(asText(text), asText(prefix))),
  linePrefix: define(([prefix], { fn }, context) => prefixLines(fn?.(context) ?? '', asText(prefix))),
  indentExceptFirst: define(([prefix], { fn }, context) => indentExceptFirst(fn?.(context) ?? '', asText(prefix))),
  escapeProse: define(([text], { data }) => escapeProse(asText(text), data.inCell)),
  codeSpan: define(([code], { data }) => codeSpan(asText(code), data.inCell)),
  fencedCode: define(([code, language, meta]) => fencedCode(asText(code), asText(language), asText(meta))),
  linkDestination: define(([url]) => linkDestination(asText(url))),
  listItemMarker: define(([i, start, ordered]) => listItemMarker(Number(i), Number(start ?? 1), Boolean(ordered))),
  continuationIndent: define(([marker]) => ' '.repeat(asText(marker).length)),
  tableAlignments: define(([align, rows]) =>
    asList(follow(rows, '0.children')).map((_, i) => asList(align)[i] ?? null),
  ),
  tableCell: define((_, { fn, data }, context) => fn?.(context, { data: { ...data, inCell: true } })),
  // Handlebars' own would let a pack write to the terminal.
  log: define(() => ''),
};

function define(helper: (input: unknown[], call: Call, context: unknown) => unknown): Helper {
  return function (...input) {
    return helper(input.slice(0, -1), input.at(-1) as Call, this);
  };
}

function asText(value: unknown): string {
  return String(value ?? '');
}

function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function follow(start: unknown, path: unknown): unknown {
  return asText(path)
    .split('.')
    .reduce((value, key) => Object.getOwnPropertyDescriptor(value ?? {}, key)?.value, start);
}

function repeat(text: string, count: unknown): string {
  const times = Math.max(0, Number(count) || 0);
  if (text.length * times > LIMITS.documentBytes) throw new Error(`Repeating text ${times} times is too much`);
  return text.repeat(times);
}
