import { isBuiltin } from 'node:module';
import { basename, join } from 'node:path';
import { inspect } from '../../disk/disk.ts';
import { readDocument } from '../../document/document.ts';
import { findNode, membersOf } from '../../document/json-node.ts';
import { toSlug } from '../layout.ts';
import { type CheckInput, type ImportOptions, readText, type Source } from './source.ts';

const WITHHELD = /^(PROMPT\.md|EVAL\.tsx?)$|(^|\/)(\.next|build|dist|package-lock\.json|pnpm-lock\.yaml|[^/]+\.log)$/;

const CONFIG_FILE = 'eval.vitest.config.mjs';

/** Writes what agent-eval tells its tests of the agent's calls. It runs as vitest loads its configuration. */
const WRITE_RESULTS = `import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const events = readFileSync(process.env.TRIALBOOK_TRANSCRIPT, 'utf8').split('\\n').filter(Boolean).map((line) => JSON.parse(line));
const calls = events.filter(({ type }) => type === 'tool');
const using = (...tools) => calls.filter(({ tool }) => tools.includes(tool));
const listTargets = (...tools) => [...new Set(using(...tools).map(({ target }) => target))];
const names = {
  read: 'file_read', write: 'file_write', edit: 'file_edit', shell: 'shell', webfetch: 'web_fetch',
  websearch: 'web_search', glob: 'glob', grep: 'grep', list: 'list_dir', subagent: 'agent_task',
};
const o11y = {
  shellCommands: using('shell').map(({ target, status }) => ({ command: target, success: status === 'ok', exitCode: Number(status !== 'ok') })),
  filesRead: listTargets('read'),
  filesModified: listTargets('write', 'edit'),
  toolCalls: Object.fromEntries(Object.entries(names).map(([tool, name]) => [name, using(tool).length])),
  totalToolCalls: calls.length,
  webFetches: listTargets('webfetch').map((url) => ({ url })),
  totalTurns: events.filter(({ role }) => role === 'assistant').length,
  errors: events.filter(({ level }) => level === 'error').map(({ text }) => text),
  thinkingBlocks: 0,
};
mkdirSync('__agent_eval__', { recursive: true });
writeFileSync('__agent_eval__/results.json', JSON.stringify({ o11y }));

`;

/** Reads one case of Vercel's agent-eval. */
export function readAgentCase(source: Source, { script: scripts = [] }: ImportOptions): void {
  const folder = source.path;
  if (!inspect(join(folder, 'package.json'))) {
    source.refuse(
      'It has a PROMPT.md and no package.json.',
      "If it is a case of agent-eval, copy its template's files into it.",
    );
    return;
  }
  const testFile = ['EVAL.ts', 'EVAL.tsx'].find((name) => inspect(join(folder, name)));
  const test = testFile ? readText(join(folder, testFile)) : '';
  const manifest = readDocument(join(folder, 'package.json'));
  const packages = ['dependencies', 'devDependencies'].flatMap((key) => [
    ...membersOf(findNode(manifest, [key])).keys(),
  ]);
  const foreign = listImports(test).find(
    (name) => name === '@vercel/agent-eval' || !['vitest', ...packages].includes(name),
  );
  const offered = scripts.filter((name) => findNode(manifest, ['scripts', name]));
  if (foreign)
    source.refuse(
      `${testFile} imports ${foreign}, which a trial cannot give it.`,
      'Use only the case\'s own packages. A criterion for a model can be a "judge" check.',
    );
  else if (!testFile && offered.length === 0)
    source.refuse(
      'It has no EVAL.ts, so nothing could grade it.',
      'Add one, or name an npm script that must pass with --script.',
    );
  if (source.refusals.length > 0) return;

  const readsCalls = test.includes('__agent_eval__');
  const files = source.readTree(folder, '', (path) => WITHHELD.test(path));
  files.set('.gitignore', Buffer.from(`${files.get('.gitignore') ?? ''}\nnode_modules/\n`));
  for (const name of scripts) if (!offered.includes(name)) source.notes.add(`It has no script "${name}" to run.`);
  if (readsCalls)
    source.notes.add('In results.json a failed command has exit code 1, and thinking blocks are not counted.');
  source.notes.add(
    'experiments/*.ts are not read: put the instructions that their "setup" writes in the harness, and name their "scripts" with --script.',
  );
  const tests: CheckInput = {
    type: 'command',
    name: 'The tests pass',
    run: ['node_modules/.bin/vitest', 'run', '--config', CONFIG_FILE],
    outputMatches: 'Tests.*\\d passed',
  };
  source.drafts.push({
    name: toSlug(/\/evals?\/(?!.*\/evals?\/)(.+)$/.exec(folder)?.[1] ?? basename(folder), 80) || 'case',
    task: {
      setup: [
        'npm',
        'install',
        '--no-audit',
        '--no-fund',
        '--no-package-lock',
        ...(testFile && !packages.includes('vitest') ? ['--no-save', 'vitest'] : []),
      ],
      setupOnce: true,
      prompt: readText(join(folder, 'PROMPT.md')).trim(),
    },
    files,
    checks: [
      ...(testFile ? [tests] : []),
      ...offered.map((name): CheckInput => ({ type: 'command', run: ['npm', 'run', name], timeoutMs: 600_000 })),
    ],
    companions: testFile
      ? {
          [`.hidden/${testFile}.hidden`]: test,
          [`.hidden/${CONFIG_FILE}.hidden`]: `${readsCalls ? WRITE_RESULTS : ''}export default { test: { include: ['${testFile}'] } };\n`,
        }
      : undefined,
  });
}

/** The packages and aliases that a module imports. */
function listImports(text: string): string[] {
  const specifiers = [...text.matchAll(/^\s*(?:import|\})(?:[^'"\n]*\bfrom)?\s*['"]([^'"./][^'"]*)['"]/gm)].map(
    ([, name = '']) => name,
  );
  return specifiers
    .filter((name) => !isBuiltin(name))
    .map((name) => name.split('/', name.startsWith('@') ? 2 : 1).join('/'));
}
