import { basename, join } from 'node:path';
import { LineCounter, parseDocument } from 'yaml';
import { checkSchema } from '../../checks/registry.ts';
import { error, InputError } from '../../common/diagnostic.ts';
import { ignoreFailure } from '../../common/failures.ts';
import { type Fields, fields, list, string, strings } from '../../common/json.ts';
import type { Typo } from '../../common/pattern.ts';
import { inspect, listFolder } from '../../disk/disk.ts';
import { findFrontMatterTypo, findYamlTypo, splitFrontMatter } from '../../document/front-matter.ts';
import { joinPath } from '../../harness/plugins/find.ts';
import { isLeftover } from '../../project/walk.ts';
import { toSlug } from '../layout.ts';
import { convertGrader, readNumber } from './graders.ts';
import { convertMockSearch, describePlayed, type Mocks, readMocks } from './mocks.ts';
import { type CheckInput, type ImportOptions, NEEDS_MCP, PARTIAL, readText, type Source } from './source.ts';

const READ = [
  'schema_version',
  'name',
  'description',
  'expected_outcome',
  'tags',
  'prompt',
  'timeout_seconds',
  'scaffold_script',
  'add_dirs',
  'graders',
  'execution',
  'context',
];

const DROPPED = {
  runs: 'use --trials',
  model: 'use --model',
  max_turns: 'that tool still grades a trial that reaches the limit, but Trialbook would fail it',
  allowed_tools: 'the agent has its usual tools',
  plugins: "the project's harness is used",
};

/** The script may find its own files beside it, and the agent must not. */
const SCAFFOLD = [
  'bash',
  '-c',
  'own=$(mktemp -d) && mv .scaffold "$own/case" && bash "$own/case/$0"; status=$?; rm -rf "$own"; exit $status',
];

/** Reads one case of `claude plugin eval`. Another tool's `case.yaml` gives nothing. */
export function readPluginCase(source: Source, options: ImportOptions): void {
  const folder = source.path;
  const has = (path: string): boolean => inspect(join(folder, path)) !== undefined;
  const yaml = has('case.yaml') ? readYaml(join(folder, 'case.yaml')) : {};
  if (!yaml.schema_version && !yaml.graders && !has('graders')) return;
  const page = has('prompt.md') ? readMarkdown(join(folder, 'prompt.md')) : undefined;
  const all: Fields = { ...yaml, ...fields(yaml, 'execution'), ...fields(yaml, 'context'), ...page?.data };
  const [prompt, script] = [page?.body || string(all.prompt), string(all.scaffold_script)];
  // The suite's mocks are in its root, however deep the case lies.
  const depth = /\/evals?\/(?!.*\/evals?\/)(.+)$/.exec(folder)?.[1]?.split('/').length ?? 1;
  const mocks = readMocks(
    source,
    Array.from({ length: depth + 1 }, (_, at) => join(folder, '../'.repeat(depth - at))),
  );
  const obstacle: ReturnType<typeof findObstacle> =
    mocks.played.length > 0
      ? [describePlayed(mocks), 'Give it fixed answers, and import again.']
      : findObstacle(all, prompt, has);
  if (obstacle) {
    source.refuse(...obstacle);
    return;
  }
  source.noteOtherKeys(all, [...READ, ...Object.keys(DROPPED)]);
  for (const [key, reason] of Object.entries(DROPPED))
    if (key in all) source.notes.add(`"${key}" is dropped: ${reason}.`);
  const { checks, isPartial } = convertGraders(source, mocks, [
    ...list(all.graders).map((grader) => fields(grader)),
    ...readGraders(source),
  ]);
  if (checks.every(({ scored }) => scored === false)) {
    source.refuse(
      'None of its graders could be converted to a scored check.',
      'Give it a regex, tool_used, file_exists or llm grader.',
    );
    return;
  }
  // Last, so that nobody reads a script for a case that is then refused.
  if (script && !options.scaffold) {
    source.refuse(
      `Each trial would run its script ${script} on your machine.`,
      'Read the script, and import again with --scaffold.',
    );
    return;
  }
  const isOwn = (path: string): boolean => /^(case\.yaml|prompt\.md|graders)$/.test(path);
  const files = new Map([
    ...strings([all.add_dirs].flat()).flatMap((path) => [...source.readTree(folder, joinPath(path), isOwn)]),
    ...[...(script ? source.readTree(folder, '', isOwn) : [])].map(([path, content]): [string, Buffer] => [
      `.scaffold/${path}`,
      content,
    ]),
  ]);
  if (all.add_dirs) source.notes.add('"add_dirs" are copied into the sandbox under the same names.');
  const named = JSON.stringify([prompt, all.allowed_tools, checks]).match(/mcp__[\w-]+/g) ?? [];
  const isUnserved = named.some((name) => ![...mocks.tools.keys()].some((tool) => tool.startsWith(name)));
  if (isUnserved)
    source.notes.add(`It names an MCP tool that has no mock, so it is tagged "${NEEDS_MCP}". Add one to task.mcp.`);
  const seconds = readNumber(all.timeout_seconds);
  source.drafts.push({
    name: toSlug(string(all.name) ?? basename(folder), 80) || 'case',
    description: (string(all.description) ?? string(all.expected_outcome))?.trim() || undefined,
    tags: [
      ...strings([all.tags].flat()),
      ...(isPartial || mocks.isPartial ? [PARTIAL] : []),
      ...(isUnserved ? [NEEDS_MCP] : []),
    ],
    task: {
      ...(script && { setup: [...SCAFFOLD, joinPath(script)] }),
      prompt,
      ...(mocks.tools.size > 0 && { mcp: mocks.mcp }),
    },
    budget: seconds ? { timeoutMs: Math.round(Math.min(seconds, 3600) * 1000) } : undefined,
    files,
    checks: [...checks, ...mocks.checks],
  });
}

function findObstacle(
  all: Fields,
  prompt: string | undefined,
  has: (path: string) => boolean,
): [message: string, next: string] | undefined {
  if (!prompt) return ['It has no prompt.', 'Write one in prompt.md.'];
  if (all.history_file)
    return ['It continues a stored conversation, which a trial cannot.', 'Write a scenario with task.followUps.'];
  const missing = strings([all.scaffold_script, all.add_dirs].flat()).find((path) => !has(joinPath(path)));
  if (missing) return [`It needs ${missing}, which is not in its folder.`, 'Put a copy there.'];
  return undefined;
}

function convertGraders(source: Source, mocks: Mocks, graders: Fields[]): { checks: CheckInput[]; isPartial: boolean } {
  // Whether the skill fired says nothing of an arm that lacks it.
  const isShown = ({ type, tool, arm }: Fields): boolean =>
    arm === 'with-only' || (arm !== 'both' && type === 'tool_used' && tool === 'Skill');
  let isPartial = false;
  const checks = graders.flatMap((grader) => {
    const isScored = !isShown(grader) || graders.every(isShown);
    const converted =
      grader.type === 'regex' &&
      grader.target === 'mock_calls' &&
      ['contains', 'not_contains', undefined].includes(grader.match as string) &&
      ignoreFailure(() => new RegExp(String(grader.pattern), string(grader.flags)))
        ? convertMockSearch(mocks, String(grader.pattern), string(grader.flags), grader.match === 'not_contains')
        : convertGrader(grader);
    const fault =
      typeof converted === 'string'
        ? converted
        : converted.flatMap((check) => checkSchema.safeParse(check).error?.issues ?? [])[0]?.message;
    const weight = (readNumber(grader.weight) ?? 1) / converted.length;
    if (fault === undefined)
      return (converted as CheckInput[]).map((check) => ({
        ...check,
        name: string(grader.name),
        ...(!isScored || weight === 0 ? { scored: false } : weight !== 1 && { weight }),
      }));
    isPartial ||= isScored;
    source.notes.add(
      `The grader "${grader.name}" is dropped${isScored ? `, so the scenario is tagged "${PARTIAL}"` : ''}: ${fault}.`,
    );
    return [];
  });
  return { checks, isPartial };
}

/** A file without front matter is no grader. Its body is the pattern or the criteria. */
function readGraders({ path: folder, notes }: Source): Fields[] {
  return listFolder(join(folder, 'graders')).flatMap(({ name }) => {
    const page = name.endsWith('.md') && !isLeftover(name) ? readMarkdown(join(folder, 'graders', name)) : undefined;
    if (page && !page.data) notes.add(`graders/${name} has no front matter, so it is not a grader.`);
    return page?.data ? { name: basename(name, '.md'), pattern: page.body, criteria: page.body, ...page.data } : [];
  });
}

function readMarkdown(file: string): { data?: Fields; body: string } {
  const text = readText(file);
  refuseTypo(file, 'Its front matter', findFrontMatterTypo(text));
  const { head, fields: data, body } = splitFrontMatter(text);
  return { data: data ?? (head ? readYaml(file, `\n${head}`) : undefined), body: body.trim() };
}

function readYaml(file: string, text = readText(file)): Fields {
  refuseTypo(file, 'This YAML', findYamlTypo(text));
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: 'error' });
  const [fault] = document.errors;
  if (!fault) return fields(ignoreFailure(() => document.toJS()));
  const { line, col: column } = lineCounter.linePos(fault.pos[0]);
  throw new InputError(
    error('not-imported', `This is not valid YAML: ${fault.message}.`, {
      at: { file, line, column },
      next: 'Correct it, and import again.',
    }),
  );
}

function refuseTypo(file: string, subject: string, typo: Typo | undefined): void {
  if (!typo) return;
  const details = { at: { file }, next: typo.next };
  throw new InputError(error('not-imported', `${subject} cannot be read: ${typo.message}.`, details));
}
