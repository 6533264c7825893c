import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, createShellProject, REPOSITORY } from '../support/project.ts';

const SKILL = { 'skills/pdf/SKILL.md': '---\nname: pdf\ndescription: Fills forms.\n---\nFill them.\n' };
const EVALS = 'skills/pdf/evals/evals.json';
const FILE = 'eval/pdf.eval.json';
const ONE = { id: 1, prompt: 'Fill the form.', expectations: ['It is filled.'] };

function create(files, agent) {
  const project = createShellProject({ agent, files: { ...SKILL, ...files } });
  const settings = JSON.parse(project.read('trialbook.jsonc'));
  project.write({ 'trialbook.jsonc': { ...settings, harness: { files: ['AGENTS.md', 'skills/pdf'] } } });
  return project;
}
const load = (project, path = FILE) => JSON.parse(project.read(path));
const listCriteria = ({ checks }) => checks.flatMap(({ criterion }) => criterion ?? []);
const verdictsOf = async (project, name) =>
  (await project.json(['eval', '--scenario', name])).json.scenarios[name].trials[0].checks.map(
    ({ verdict }) => verdict,
  );

test.each([
  ['the usual', { skill_name: 'pdf', evals: [ONE] }],
  ['a bare list', [ONE]],
  ['cases', { cases: [{ id: '1', prompt: ONE.prompt, assertions: ['It is filled.'] }] }],
  ['objects', { evals: [{ prompt: ONE.prompt, assertions: [{ id: 'a', text: 'It is filled.' }] }] }],
  [
    'descriptions',
    { evals: [{ eval_name: '1', prompt: ONE.prompt, assertions: [{ name: 'a', description: 'It is filled.' }] }] },
  ],
  [
    'questions',
    [
      {
        id: 1,
        question: ONE.prompt,
        ground_truth: 'Done',
        expected_skill: 'pdf',
        expected_behavior: ['It is filled.'],
      },
    ],
  ],
  ['a BOM, CRLF and a trailing comma', `\ufeff[\r\n${JSON.stringify(ONE)},\r\n]`],
])('cases spelt as %s give the same scenario', async (_, document) => {
  const project = create({ [EVALS]: document });
  expect((await project.run(['import', 'skills'])).exitCode).toBe(0);
  expect(load(project).cases).toMatchObject([
    {
      name: '1',
      prompt: ONE.prompt,
      checks: [
        { type: 'judge', criterion: 'It is filled.' },
        { type: 'skill-used', skill: 'pdf', scored: false },
      ],
    },
  ]);
});

test.each([
  [
    [
      { query: 'Fill it', should_trigger: true },
      { query: 'Sort it', should_trigger: false },
    ],
  ],
  [
    {
      evals: [
        { prompt: 'Fill it', expected_trigger: true },
        { prompt: 'Sort it', expected_trigger: false },
      ],
    },
  ],
  [{ should_trigger: ['Fill it'], should_not_trigger: [{ query: 'Sort it' }] }],
])('a trigger set gives scenarios that their own samples verify (%#)', async (document) => {
  const project = create({ 'skills/pdf/evals/my-queries.json': document });
  const { json } = await project.json(['import', '.']);
  expect(json.sources).toMatchObject([
    { format: 'triggers', scenarios: ['pdf-fires-fill-it', 'pdf-quiet-sort-it'], notes: [] },
  ]);
  expect((await project.run(['verify', '--tag', 'triggers'])).exitCode).toBe(0);
});

test('all that is lost is named, and a broken file or case does not stop the rest', async () => {
  const evals = [
    {
      id: 'outcome',
      prompt: 'A',
      expected_output: 'A table.',
      files: ['evals/files/a.csv', 'files/b.csv'],
      trap: 'Easy to miss',
    },
    { id: 'typed', prompt: 'B', assertions: [{ text: 'Kept.' }, { type: 'contains', value: 'x' }] },
    { id: 'bare', prompt: 'C' },
    { id: 'lost', prompt: 'D', expectations: ['E.'], files: ['../../../secret.txt'] },
    { id: 'typed', prompt: 'Again', expectations: ['F.'] },
  ];
  const project = create({
    [EVALS]: { evals },
    'skills/pdf/evals/files/a.csv': 'a',
    'skills/pdf/evals/files/b.csv': 'b',
    '../secret.txt': '',
    'skills/broken/evals/evals.json': '{ "evals": [',
    'evals/results.json': { score: 1 },
    'tasks/one/task.toml': '',
    'tasks/one/instruction.md': '',
  });
  const { exitCode, stdout, stderr } = await project.run(['import', '.']);

  expect(exitCode).toBe(1);
  expect(stderr.match(/^error/gm)).toHaveLength(4);
  for (const words of ['broken/evals/evals.json:1:', 'Case bare has no criteria', '"../../../secret.txt"', 'container'])
    expect(stderr).toContain(words);
  for (const words of ['"trap" is dropped', 'Case typed loses 1 assertion', 'Imported 3 scenarios'])
    expect(stdout).toContain(words);
  const { cases } = load(project);
  expect(cases.map(({ name, tags }) => [name, tags])).toEqual([
    ['outcome', undefined],
    ['typed', ['partial']],
    ['typed-2', undefined],
  ]);
  expect(listCriteria(cases[0])).toEqual([expect.stringContaining('A table.')]);
  expect(['evals/files/a.csv', 'files/b.csv'].map((path) => project.read(`${cases[0].fixture}/${path}`))).toEqual([
    'a',
    'b',
  ]);
  expect(await project.run(['validate'])).toMatchObject({ exitCode: 0, stderr: '' });
});

test('it can be repeated: it follows the source, and keeps an edit', async () => {
  const project = create({ [EVALS]: [ONE] });
  const change = async (...flags) =>
    (await project.json(['import', '.', ...flags])).json.sources[0].files.map((file) => file.change);

  expect([await change('--dry-run'), existsSync(join(project.root, FILE))]).toEqual([['created'], false]);
  expect([await change(), await change()]).toEqual([['created'], ['unchanged']]);
  // A formatter's work is no edit.
  project.write({ [EVALS]: [{ ...ONE, prompt: 'Newer.' }], [FILE]: `${JSON.stringify(load(project))}\r\n` });
  expect([await change(), load(project).cases[0].prompt]).toEqual([['updated'], 'Newer.']);
  project.write({ [EVALS]: [ONE], [FILE]: { ...load(project), minPassRate: 0.5 } });
  expect([await change(), load(project).minPassRate]).toEqual([['kept'], 0.5]);
});

test("it takes no name that a scenario of the user's, or another skill, has", async () => {
  const project = createShellProject({
    files: { 'a/review/evals/evals.json': [ONE], 'b/review/evals/evals.json': [ONE] },
  });
  const names = async (path) =>
    (await project.json(['import', path])).json.sources.flatMap(({ scenarios }) => scenarios);
  expect([await names('b'), await names('.')]).toEqual([['review-2-1'], ['review-3-1', 'review-2-1']]);
});

const PLUGIN_CASE = {
  'evals/group/log/case.yaml': `schema_version: "1.1"\nname: log\ncontext: { scaffold_script: fill.sh, add_dirs: [notes] }\nexecution: { timeout_seconds: "90", env: { EVAL_X: "1" } }\ngraders:\n  - { name: order, type: tool_order, before: Read, after: { tool: Skill, input_match: pdf }, weight: 2 }\n`,
  'evals/group/log/prompt.md': '---\ntags: [smoke]\n---\nWrite the log.\n',
  'evals/group/log/fill.sh': 'cp "$(dirname "$0")/seed.txt" old.md\n',
  'evals/group/log/seed.txt': 'seed',
  'evals/group/log/notes/a.txt': 'note',
  'evals/group/log/graders/a-made.md': '---\ntype: file_exists\npath: "*.md"\n---\n',
  'evals/group/log/graders/b-heading.md':
    '---\ntype: regex\nflags: m\ntarget: { source: file, path: LOG.md }\n---\n^## Now\n',
  'evals/group/log/graders/c-sees.md':
    "---\ntype: regex\npattern: 'scaffold|fill\\.sh|graders'\nmatch: not_contains\n---\n",
  'evals/group/log/graders/d-count.md': '---\ntype: regex\npattern: a\nmatch: "count:2"\n---\n',
  'evals/group/log/graders/e-fired.md': `---\ntype: tool_used\ntool: Skill\ninput_match: '"skill"\\s*:\\s*"(?:[\\w-]+:)?pdf"'\n---\n`,
  'evals/group/log/graders/notes.md': 'No grader.\n',
};
const calls = (...tools) =>
  `printf '{"type":"tool","tool":"%s","target":"pdf","input":{"skill":"pdf"},"status":"ok"}\\n' ${tools.join(' ')} > "$TRIALBOOK_TRANSCRIPT"`;

test("a plugin's case needs consent for its script, and then grades good and bad work as its graders would", async () => {
  const project = create(
    PLUGIN_CASE,
    `${calls('read', 'skill')}; ls -A; cat old.md notes/a.txt && printf 'Log\\n## Now\\n' > LOG.md`,
  );
  expect(await project.run(['import', 'evals'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('--scaffold'),
  });

  const { exitCode, stdout } = await project.run(['import', 'evals', '--scaffold']);
  expect(exitCode).toBe(0);
  for (const words of ['"env" is dropped', '"d-count" is dropped', 'notes.md has no front matter'])
    expect(stdout).toContain(words);
  expect(load(project, 'eval/log.eval.json')).toMatchObject({
    tags: ['imported', 'smoke', 'partial'],
    budget: { timeoutMs: 90_000 },
  });
  expect(load(project, 'eval/log.eval.json').checks.at(-1)).toEqual({
    type: 'skill-used',
    skill: 'pdf',
    name: 'e-fired',
    scored: false,
  });
  expect(await verdictsOf(project, 'log')).toEqual(Array(6).fill('pass'));
  project.write({ 'agent.sh': `${calls('skill', 'read')}; echo graders` });
  expect(await verdictsOf(project, 'log')).toEqual(['fail', 'pass', 'fail', 'fail', 'fail', 'pass']);
});

test('broken YAML is refused at its line', async () => {
  const { stderr } = await create({ 'evals/a/case.yaml': 'name: a\ngraders:\n\t- x\n' }).run(['import', 'evals']);
  expect(stderr).toContain('evals/a/case.yaml:3:1');
});

test("an agent-eval case hides its test, which runs in vitest and sees the agent's calls", async () => {
  const spec = `import { readFileSync } from 'node:fs';\nimport { expect, test } from 'vitest';\ntest('done', () => {\n  expect(readFileSync('out.txt', 'utf8')).not.toMatch(/EVAL|PROMPT/);\n  expect(JSON.parse(readFileSync('__agent_eval__/results.json', 'utf8')).o11y.shellCommands).toMatchObject([{ command: 'pdf', success: true }]);\n});\n`;
  const files = {
    'PROMPT.md': 'List it.\n',
    'package.json': { type: 'module', devDependencies: { vitest: '*' } },
    'package-lock.json': '{}',
  };
  const within = (folder, test) =>
    Object.entries({ ...files, 'EVAL.ts': test }).map(([path, text]) => [`evals/${folder}/${path}`, text]);
  const project = create(
    Object.fromEntries([
      ...within('env/ls', spec),
      ...within('judged', "import { environment } from '@vercel/agent-eval/eval';\n"),
    ]),
    `${calls('shell')}; ls > out.txt`,
  );

  expect((await project.run(['import', 'evals'])).stderr).toContain('imports @vercel/agent-eval');
  expect(readdirSync(join(project.root, 'eval/fixtures/env-ls'))).toEqual(['.gitignore', 'package.json']);
  const document = load(project, 'eval/env-ls.eval.json');
  expect(document.task.setup.slice(0, 2)).toEqual(['npm', 'install']);
  const setup = [
    'sh',
    '-c',
    'mkdir -p node_modules/.bin && ln -s "$0/vitest" node_modules/ && ln -s ../vitest/vitest.mjs node_modules/.bin/vitest',
    join(REPOSITORY, 'node_modules'),
  ];
  project.write({ 'eval/env-ls.eval.json': { ...document, task: { ...document.task, setup } } });
  expect(await verdictsOf(project, 'env-ls')).toEqual(['pass']);
  project.write({ 'agent.sh': `${calls('read')}; ls > out.txt` });
  expect(await verdictsOf(project, 'env-ls')).toEqual(['fail']);
});

test('a path with no cases is refused', async () => {
  const project = create({});
  for (const path of ['skills', 'nowhere'])
    expect(await project.run(['import', path])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('nothing-to-import'),
    });
});

test("a record of version 1 still tells an imported file from a user's own", async () => {
  const project = createProject();
  cpSync(join(REPOSITORY, 'tests/frozen/import-1'), project.root, { recursive: true });
  project.write({ [EVALS]: { skill_name: 'pdf', evals: [{ ...ONE, prompt: 'Newer.' }] } });
  expect((await project.json(['import', '.'])).json.sources[0].files).toEqual([
    { path: 'eval/scenarios/pdf.eval.json', change: 'updated' },
  ]);
});
