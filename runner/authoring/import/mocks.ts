import { basename, dirname, join } from 'node:path';
import { type Fields, fields, list, parseJson, readBoolean, string } from '../../common/json.ts';
import { escapePattern } from '../../common/pattern.ts';
import { decodeText } from '../../common/text.ts';
import { formatList } from '../../common/units.ts';
import { inspect } from '../../disk/disk.ts';
import { splitFrontMatter } from '../../document/front-matter.ts';
import { joinPath, MANIFEST } from '../../harness/plugins/find.ts';
import { readFields } from '../../hosts/files.ts';
import type { StandIns } from '../../schema/stand-ins.ts';
import type { CheckInput, Source } from './source.ts';

export interface Mocks {
  mcp: NonNullable<StandIns['mcp']>;
  /** That no call had an input which its mock did not expect. */
  checks: CheckInput[];
  /** Each tool by its full name, with its answer. */
  tools: Map<string, string>;
  /** The mocks that a model would play. */
  played: string[];
  isPartial: boolean;
}

/** How JSON begins a value of each type. */
const TYPES: Record<string, string> = {
  string: '"',
  number: '-?\\d',
  integer: '-?\\d+[,}]',
  boolean: '(true|false)',
  array: '\\[',
  object: '\\{',
};

/** The mocks of `claude plugin eval`. `folders` are the suite's and the case's, which wins file by file. */
export function readMocks(source: Source, folders: string[]): Mocks {
  const files = new Map(
    folders
      .filter((folder) => inspect(join(folder, 'mocks')))
      .flatMap((folder) => [...source.readTree(folder, 'mocks', () => false)]),
  );
  const read = (path: string): string | undefined => {
    const content = files.get(path);
    return content && decodeText(content);
  };
  const mocks: Mocks = { mcp: {}, checks: [], tools: new Map(), played: [], isPartial: false };
  const plugin = findPlugin(source.path);
  for (const path of files.keys()) {
    const [, server, tool] = /^mocks\/([^/]+)\/([^/]+)\.md$/.exec(path) ?? [];
    if (!server || !tool) continue;
    const { fields: keys = {}, body } = splitFrontMatter(read(path) ?? '');
    const text = body
      .trim()
      .replace(/\{\{file:([^{}]+)\}\}/g, (whole, name) => read(joinPath(dirname(path), name.trim())) ?? whole);
    if (tool === '_server' || keys.type === 'agent' || text.includes('{{file:')) {
      mocks.played.push(`${server}/${tool}.md`);
      continue;
    }
    const own = plugin && !server.startsWith('plugin_') ? `plugin_${plugin}_${server}` : server;
    const name = `mcp__${own}__${tool}`;
    const listed = readListing(read(`mocks/${server}/_tools.json`)).find((one) => one.name === tool) ?? {};
    const error = readBoolean(keys.error) || undefined;
    const matches = Object.entries(fields(keys, 'expect'))
      .map(([key, wanted]) => `(?=.*${matchValue(key, wanted)})`)
      .join('');
    const replies = matches
      ? [{ matches: `^${matches}`, text, error }, { error: 'The input is not valid.' }]
      : [{ text, error }];
    const inputSchema = listed.inputSchema ? { ...fields(listed, 'inputSchema'), type: 'object' as const } : undefined;
    mocks.mcp[own] = { ...mocks.mcp[own], [tool]: { description: string(listed.description), inputSchema, replies } };
    mocks.tools.set(name, text);
    if (matches && !error)
      mocks.checks.push({
        type: 'tool-used',
        name: `${tool} gets the expected input`,
        tool: name,
        status: 'error',
        negate: true,
      });
    if (matches && error)
      source.notes.add(`The mock ${server}/${tool}.md always fails, so its "expect" cannot fail a trial.`);
    if (keys.abort_when)
      source.notes.add(`"abort_when" of the mock ${server}/${tool}.md needs a model, and is dropped.`);
    mocks.isPartial ||= Boolean((matches && error) || keys.abort_when);
  }
  return mocks;
}

export function describePlayed({ played }: Mocks): string {
  return `It needs a model to play ${formatList(played)}, or a file that depends on the input, and a trial has only fixed mocks.`;
}

/** A search of the calls to mocks and their answers. What a tool's name or its fixed answer holds, any call to it does. */
export function convertMockSearch(
  { tools }: Mocks,
  pattern: string,
  flags: string | undefined,
  negate: boolean,
): CheckInput[] | string {
  if (tools.size === 0) return 'it searches the calls to mocks, and the case has none';
  const expression = new RegExp(pattern, flags?.replace('g', ''));
  const sure = [...tools].flatMap(([name, text]) => (expression.test(name) || expression.test(text) ? name : []));
  // A pattern for a tool's name followed by its input would be found in neither alone.
  const [named, rest] = [...tools.keys()].flatMap((name) => {
    const [, after] =
      new RegExp(
        `^(?:[\\w-]*__)?${escapePattern(name.split('__').at(-1) ?? '')}(?:\\.|\\[\\\\s\\\\S\\])[*+]\\??(.+)$`,
      ).exec(pattern) ?? [];
    return after ? [name, after] : [];
  });
  const search =
    sure.length > 0 ? { tool: sure } : { tool: named ?? [...tools.keys()], inputMatches: rest ?? pattern, flags };
  return [{ type: 'tool-used', ...search, ...(negate && { negate }) }];
}

function readListing(text = ''): Fields[] {
  const listing = parseJson(text);
  return list(fields(listing).tools ?? listing).map((tool) => fields(tool));
}

/** A pattern for the input as JSON, in which the value at a dotted path is of a type, fits a /pattern/, or is one of some values. */
function matchValue(path: string, wanted: unknown): string {
  const place = path
    .split('.')
    .map((key) => `${escapePattern(JSON.stringify(key))}:`)
    .join('.*?');
  const [, pattern] = /^\/(.+)\/$/s.exec(string(wanted) ?? '') ?? [];
  if (pattern)
    return `${place}"?${pattern.startsWith('^') ? '' : '(?:[^"\\\\]|\\\\.)*?'}(?:${pattern.replace(/^\^/, '').replace(/(?<!\\)\$$/, '(?=["},])')})`;
  if (typeof wanted === 'string' && Object.hasOwn(TYPES, wanted)) return place + TYPES[wanted];
  return `${place}(?:${[wanted]
    .flat()
    .map((value) => escapePattern(JSON.stringify(value)))
    .join('|')})[,}]`;
}

/** A plugin's tools carry its name. */
function findPlugin(folder: string): string | undefined {
  if (inspect(join(folder, MANIFEST))) return string(readFields(join(folder, MANIFEST)).name) ?? basename(folder);
  return dirname(folder) === folder ? undefined : findPlugin(dirname(folder));
}
