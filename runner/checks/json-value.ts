import { isDeepStrictEqual } from 'node:util';
import type { CheckOf } from '../schema/check.ts';
import { parseDocument } from '../schema/document.ts';
import { toPlain } from '../schema/json-node.ts';
import { clip, decodeText } from '../schema/text.ts';
import { isTooDeep } from '../store/read-json.ts';
import { type CheckContext, type Finding, passIf } from './context.ts';
import { readChecked } from './look.ts';

const QUOTED = 2000;

/** The files whose own tools read comments and trailing commas. In any other, such as package.json, they are a fault. */
const JSONC = [
  /\.(jsonc|code-workspace)$|(^|\/)\.(vscode|devcontainer)\//,
  /(^|\/)\.(babelrc|devcontainer|eslintrc|oxlintrc|swcrc)(\.json)?$/,
  /(^|\/)([tj]sconfig|appsettings|deno|nx|opencode|trialbook|turbo|typedoc)([.-][^/]+)?\.json$/,
];

export function checkJsonValue({ path, pointer, equals }: CheckOf<'json-value'>, context: CheckContext): Finding {
  const read = readChecked(path, context);
  const quote = (value: unknown): string => clip(context.redact(JSON.stringify(value)), QUOTED);
  const evidence = { ...read.evidence, pointer, expected: quote(equals) };
  if (!read.content) return { verdict: 'fail', evidence };
  let document: unknown;
  try {
    const text = decodeText(read.content);
    const isJsonc = JSONC.some((name) => name.test(path));
    document = isJsonc ? toPlain(parseDocument(path, text, { repeats: true })) : JSON.parse(text);
  } catch {
    return { verdict: 'fail', evidence: { ...evidence, cause: 'is not valid JSON' } };
  }
  if (isTooDeep(document))
    return { verdict: 'fail', evidence: { ...evidence, cause: 'is nested too deeply to check' } };
  const actual = follow(document, pointer);
  if (actual === undefined) return { verdict: 'fail', evidence };
  const equal = isDeepStrictEqual(JSON.parse(JSON.stringify(actual)), JSON.parse(JSON.stringify(equals)));
  return { verdict: passIf(equal), evidence: { ...evidence, actual: quote(actual) } };
}

/** RFC 6901. Only enumerable keys count, so neither `length` nor `constructor` is found where it was not written. */
function follow(document: unknown, pointer: string): unknown {
  let value = document;
  for (const step of pointer.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    if (value === null || typeof value !== 'object' || !Object.prototype.propertyIsEnumerable.call(value, key)) return;
    value = (value as Record<string, unknown>)[key];
  }
  return value;
}
