import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { clip, decodeText } from '../../common/text.ts';
import { isTooDeep, parseDocument } from '../../document/document.ts';
import { toPlain } from '../../document/json-node.ts';
import { type CheckContext, type Finding, passIf } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { common, path } from '../keys.ts';
import { readChecked } from '../look.ts';

const QUOTED = 2000;

/** The files whose own tools read comments and trailing commas. In any other, such as package.json, they are a fault. */
const JSONC = [
  /\.(jsonc|code-workspace)$|(^|\/)\.(vscode|devcontainer)\//,
  /(^|\/)\.(babelrc|devcontainer|eslintrc|oxlintrc|swcrc)(\.json)?$/,
  /(^|\/)([tj]sconfig|appsettings|deno|nx|opencode|pyrightconfig|trialbook|turbo|typedoc)([.-][^/]+)?\.json$/,
];

const schema = z.strictObject({
  type: z.literal('json-value'),
  ...common,
  path,
  pointer: z
    .string()
    .regex(/^(\/|$)/, 'A JSON pointer starts with "/", as in "/scripts/test"')
    .describe('A JSON pointer; "" is the whole document'),
  equals: z.json(),
});

export const jsonValue = defineCheck({
  schema,
  needs: (check) => ({ read: [check.path], outputs: [check.path] }),
  grade,
  describe: (check) => `${check.path} has ${clip(JSON.stringify(check.equals), 80)} at ${check.pointer || 'its root'}`,
  explain({ path, pointer, actual = 'nothing', expected = '' }, passed) {
    return `${path} has ${clip(actual, 80)} at ${pointer || 'its root'}${passed ? '' : `, not ${clip(expected, 80)}`}`;
  },
  advice: 'Read the file to see whether the value is wrong or is in another place.',
});

function grade({ path, pointer, equals }: z.output<typeof schema>, context: CheckContext): Finding {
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
