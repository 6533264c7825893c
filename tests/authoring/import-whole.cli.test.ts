import { expect, test } from 'vitest';
import { createProject } from '../support/project.ts';

const skillAt = (name, body = 'Do it.') => ({
  [`skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: The ${name}.\n---\n${body}\n`,
});
const ONE = { id: 1, prompt: 'Fill the form.', expectations: ['It is filled.'] };
const create = (files) =>
  createProject({
    'trialbook.jsonc': { eval: { host: 'claude-code', scenarios: 'eval/scenarios/*.eval.json' } },
    ...skillAt('pdf'),
    ...files,
  });
const convert = async (cases, files = {}) => {
  const project = create({ 'skills/pdf/evals/evals.json': cases, ...files });
  await project.run(['import', '.']);
  return JSON.parse(project.read('eval/scenarios/pdf.eval.json')).cases;
};

test('no check is inverted, and a case that loses an assertion is partial', async () => {
  const cases = await convert(
    [
      { ...ONE, expected_skill: null },
      { ...ONE, expected_skill: 'docx', should_trigger: false },
      { ...ONE, must_not: ['Sign it.'], expected_script: null },
      { ...ONE, expected_script: 'fill.py' },
      { prompt: 'Go.', assertions: [{ text: 'Names it', type: 'contains_pattern', pattern: 'W-?9', weight: 3 }] },
    ],
    skillAt('docx'),
  );
  const listLoads = ({ checks }) =>
    checks.flatMap(({ skill, negate }) => (skill ? `${negate ? 'not ' : ''}${skill}` : []));
  expect(cases.slice(0, 3).map(listLoads)).toEqual([['not pdf'], ['not pdf', 'docx'], ['pdf']]);
  expect(cases[2].checks[1].criterion).toBe('The agent does not do this: Sign it.');
  expect(cases.map(({ tags }) => tags)).toEqual([undefined, undefined, undefined, ['partial'], undefined]);
  expect(cases[4].checks[0]).toEqual({
    type: 'answer-contains',
    name: 'Names it',
    pattern: 'W-?9',
    regex: true,
    weight: 3,
  });
});

test.each([
  ['evals', 'expect_skill', ['docx', 'pdf']],
  ['skills/pdf/evals', 'expected_skill', ['pdf']],
])('a query in %s tests the skill that its %s names', async (folder, key, quiet) => {
  const project = create({
    ...skillAt('docx'),
    [`${folder}/trigger-eval.json`]: [
      { query: 'A letter', should_trigger: true, [key]: 'docx' },
      { query: 'A form', should_trigger: true, [key]: 'pdf' },
      { query: 'A poem', should_trigger: false },
    ],
  });
  const { json, exitCode } = await project.json(['import', '.']);
  const tests = json.sources[0].files
    .filter(({ path }) => path.endsWith('.eval.json'))
    .map(({ path }) => JSON.parse(project.read(path)))
    .map(({ cases, checks }) => [cases[0].prompt, checks.map(({ skill }) => skill), checks[0].negate]);
  expect([exitCode, ...tests]).toEqual([
    0,
    ['A letter', ['docx'], undefined],
    ['A form', ['pdf'], undefined],
    ['A poem', quiet, true],
  ]);
});

test('cases with no prompt are counted, and a test that only a judge hears of is named', async () => {
  const assertions = [{ type: 'content_regex', value: 'W-?9', description: 'Names the form' }];
  const project = create({
    ...skillAt('docx'),
    'skills/pdf/evals/evals.json': [{ task: 'Fill it.', assertions }, ONE],
    'skills/docx/evals/evals.json': [{ ask: 'A' }, { ask: 'B' }],
  });
  const { stdout } = await project.run(['import', '.']);
  expect(stdout).toMatch(
    /given to the judge and not run.*Imported 2 scenarios .* Of 4 cases in 2 sources, 2 were refused/s,
  );
  const { stderr } = await project.run(['eval', '--model', 'scripted']);
  expect(stderr.match(/sample-not-found.*/g)).toEqual([expect.stringContaining('neither has 1 other')]);
});

test("a skill inside another is not reached, files may lie beside a plugin's suite, and a lone prompt is named", async () => {
  const project = create({
    'skills/pdf/examples/inner/SKILL.md': '---\nname: inner\ndescription: Inner.\n---\n',
    'skills/pdf/examples/inner/evals/evals.json': [ONE],
    'evals/evals.json': {
      skill_name: 'pdf',
      evals: [{ ...ONE, files: ['evals/a.txt'], expectations: ['Uses the forms MCP (Search).'] }],
    },
    'evals/a.txt': 'A',
    'evals/cases/one/prompt.md': 'Go.',
  });
  const { stdout, stderr } = await project.run(['import', '.']);
  expect(stdout).toMatch(/no graders.*needs-mcp.*Imported 1 scenario .* 1 was refused and 1 was skipped/s);
  expect(stderr).toContain('the skill "inner" are left out');
});

test('a skill that only the user can load keeps the cases that call it', async () => {
  const manual = { 'skills/pdf/SKILL.md': '---\ndescription: Forms.\ndisable-model-invocation: true\n---\nDo it.\n' };
  const cases = await convert([ONE, { ...ONE, prompt: 'Run /pdf on it.' }], manual);
  expect(cases.map(({ prompt }) => prompt)).toEqual(['Run /pdf on it.']);
});

test('a file may be one case, which gets the files that its prompt names and says that it needs a server', async () => {
  const files = { ...skillAt('pdf', 'Call the MCP tool `sign-form`.'), 'skills/pdf/evals/forms/w9/a.txt': 'A' };
  const [only] = await convert({ prompt: 'Fill forms/w9 and/or sign it.', expected_output: 'Calls sign-form' }, files);
  expect(only).toMatchObject({ fixture: 'eval/fixtures/pdf-1', tags: ['needs-mcp'] });
});

test('any sentence is an assertion, a file may lie beside the skill, and to mention a server needs none', async () => {
  const assertions = [{ name: 'deps', check: 'The list is [id].' }, 'Mentions the Forms MCP server.'];
  const project = create({
    'skills/pdf/evals/evals.json': [{ prompt: 'Tighten it.', assertions, files: ['../docx/SKILL.md'] }],
    ...skillAt('docx'),
  });
  await project.run(['import', '.']);
  const [{ checks, tags, fixture }] = JSON.parse(project.read('eval/scenarios/pdf.eval.json')).cases;
  expect([checks[0].criterion, tags]).toEqual(['The list is [id].', undefined]);
  expect(project.read(`${fixture}/skills/docx/SKILL.md`)).toBe(project.read('skills/docx/SKILL.md'));
});

test('every case is converted, refused or skipped, also when it is imported again', async () => {
  const project = create({
    'skills/pdf/evals/evals.json': [
      { ...ONE, files: ['evals/mock-skills'] },
      { prompt: 'No criteria.' },
      { ...ONE, expected_skill: 'absent' },
    ],
    'skills/pdf/evals/mock-skills/a/evals/evals.json': [ONE, ONE],
    'skills/pdf/evals/metadata/1.json': ONE,
    'skills/pdf/evals/other.json': { expects: [{ query: 'A' }] },
    'skills/pdf/evals/more.yaml': '- prompt: A\n- prompt: B\n',
    'testing/pdf/pdf-workspace/trigger-eval.json': [{ query: 'A form', should_trigger: true }],
    'evals/mocks/server/tool.md': '---\ntype: agent\n---\nPlay it.',
    'evals/pdf/deep/prompt.md': 'Go.',
    'evals/pdf/deep/graders/a.md': '---\ntype: regex\n---\nDone',
  });
  for (const _ of ['first', 'again']) {
    const { stdout, stderr } = await project.run(['import', '.']);
    expect(stdout).toMatch(/Imported 2 scenarios .* Of 11 cases in 7 sources, 3 were refused and 6 were skipped\./);
    expect(stderr).toMatch(/needs a model to play.*no criteria.*the skill "absent"/s);
  }
  expect((await project.run(['validate'])).exitCode).toBe(0);

  project.write({
    'trialbook.jsonc': { ...JSON.parse(project.read('trialbook.jsonc')), harness: { exclude: ['skills/pdf'] } },
  });
  expect(await project.run(['eval'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('skill-not-in-harness'),
  });
});
