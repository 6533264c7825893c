import { describe, expect, test } from 'vitest';
import { createWitness, evaluate, MCP_SERVER, task } from '../hosts/support.ts';
import { CLAUDE_CODE, CODEX, createHostProject, OPENCODE_1 } from '../support/hosts.ts';
import { call, play, shell, skill, startModel } from '../support/model.ts';
import { createProject, scenario } from '../support/project.ts';

// biome-ignore lint/suspicious/noTemplateCurlyInString: the host fills it in
const ROOT = '${CLAUDE_PLUGIN_ROOT}';
const skillAt = (name, place) => CLAUDE_CODE.skill(name, `The body of ${name}.`, place);
const ANSWERS = {
  'evals/first/prompt.md': 'SECRET',
  'server/style/evals/evals.json': 'SECRET',
  'skills/style/evals/evals.json': 'SECRET',
  'skills/style/trigger-eval.json': 'SECRET',
};
const review = (checks) => task('review', { task: { agent: undefined }, checks });

function createKit(model, witness, host = CLAUDE_CODE, checks = [{ type: 'skill-used', skill: 'style' }]) {
  return createHostProject(host, model, {
    scenarios: [review(checks)],
    files: {
      '.claude-plugin/plugin.json': { name: 'kit' },
      ...skillAt('style', 'skills'),
      'hooks/hooks.json': {
        hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `sh "${ROOT}/hooks/start.sh"` }] }] },
      },
      'hooks/start.sh': witness.touch('hook'),
      '.mcp.json': {
        mcpServers: {
          local: { command: process.execPath, args: [`${ROOT}/server/main.cjs`, witness.serve('mcp')[2]] },
        },
      },
      'server/main.cjs': MCP_SERVER,
      ...ANSWERS,
    },
  });
}

function configure(project, harness) {
  project.write({ 'trialbook.jsonc': { ...JSON.parse(project.read('trialbook.jsonc')), harness } });
}

test('a plugin loads as one, without its cases, and its hook and server run once it is listed', async () => {
  const witness = createWitness();
  const tool = 'mcp__plugin_kit_local__ping';
  await using model = await startModel(
    play(skill('kit:style'), shell('grep -rl SECRET . ; ls -AR .claude/plugins'), call(tool, {})),
  );
  const project = createKit(model, witness, CLAUDE_CODE, [
    { type: 'skill-used', skill: 'style' },
    { type: 'tool-used', tool, status: 'ok' },
  ]);

  const unlisted = await evaluate(project, ['--no-isolate']);
  expect(unlisted.trial().checks.map(({ verdict }) => verdict)).toEqual(['pass', 'fail']);
  expect(unlisted.stderr).toMatch(/plugin-programs-left-out.*"plugins": \["\."\]/s);
  expect(witness.list()).toEqual([]);

  configure(project, { plugins: ['.'] });
  const listed = await evaluate(project, ['--no-isolate']);
  expect(listed.trial()).toMatchObject({ verdict: 'pass', changes: [] });
  expect(listed.trial().warnings).toBeUndefined();
  expect(witness.list()).toEqual(['hook', 'mcp']);
  expect(model.requests.at(-1).text).toContain('The body of style.');
  expect(model.requests.at(-1).results[1].text).toMatch(/^\.claude\/plugins:/);
  expect(model.requests.at(-1).results[1].text).not.toMatch(/eval|trialbook\.jsonc/);
});

test('a plugin that Claude Code does not load is not graded', async () => {
  await using model = await startModel();
  const project = createKit(model, createWitness());
  project.write({ '.claude-plugin/plugin.json': { name: 'kit', dependencies: ['absent'] } });

  const run = await evaluate(project);
  expect(run.trial()).toMatchObject({
    verdict: 'infra-error',
    fault: 'harness-not-loaded',
    error: expect.stringContaining('plugin kit'),
  });
});

test("a plugin's agent can be the session's", async () => {
  await using model = await startModel();
  const project = createKit(model, createWitness());
  project.write({
    'agents/auditor.md': '---\nname: auditor\ndescription: Audits.\n---\nYou audit.\n',
    'eval/review.eval.json': scenario({ task: { agent: 'kit:auditor' } }),
  });
  await evaluate(project);
  expect(model.requests[0].system).toContain('You audit.');
});

test.each([OPENCODE_1, CODEX])("$title gets a plugin's skills", async (host) => {
  await using model = await startModel(play(skill('style')));
  expect((await evaluate(createKit(model, createWitness(), host))).trial().verdict).toBe('pass');
});

test('--against, --arm and ablate know a plugin by its own paths', async () => {
  await using model = await startModel(({ text, turn }) =>
    text.includes('About style.') && turn === 0 ? skill('style') : { text: 'Done.' },
  );
  const project = createKit(model, createWitness());
  project.write({
    'README.md': '# Kit\n\nSee skills/.\n',
    'skills/style/SKILL.md': '---\nname: style\ndescription: Vague.\n---\nBody.\n',
  });
  await project.git('init');
  await project.git('add', '--all');
  await project.git('commit', '--message', 'First');
  project.write({ ...skillAt('style', 'skills'), ...skillAt('other', 'skills') });

  const { json } = await project.json([
    'eval',
    '--arm',
    'harness=HEAD',
    '--arm',
    'without=skills/style',
    '--arm',
    'name=now',
  ]);
  expect(json.experiment.arms.slice(1).map(({ comparison }) => comparison.scenarios.review)).toMatchObject([
    { base: { passed: 0, graded: 1 }, candidate: { passed: 0, graded: 1 } },
    { candidate: { passed: 1 } },
  ]);
  const listSections = async (...flags) =>
    (await project.json(['ablate', '--dry-run', '--max-sessions', '99', ...flags])).json.sections.map(
      ({ heading }) => heading,
    );
  expect(await listSections()).toEqual(expect.arrayContaining(['other', 'style']));
  expect(await listSections('--file', 'skills/style/SKILL.md')).toEqual(['The body of style.']);
});

describe('what a project holds', () => {
  const listHarness = async (files, host = 'claude-code', harness = undefined) => {
    const project = createProject({
      'trialbook.jsonc': { eval: { host, scenarios: 'eval/*.eval.json' }, harness },
      'eval/a.eval.json': scenario({ task: { fixture: undefined } }),
      ...files,
    });
    const { json, stderr } = await project.json(['eval', '--dry-run']);
    return Object.assign(json.harness.files, { stderr });
  };
  const market = (...plugins) => ({ '.claude-plugin/marketplace.json': { name: 'shop', plugins } });

  test.each([
    [
      '48 skills',
      Object.assign({}, ...Array.from({ length: 48 }, (_, at) => skillAt(`s${at + 10}`, 'skills'))),
      Array.from({ length: 48 }, (_, at) => `skills/s${at + 10}/SKILL.md`),
    ],
    [
      'groups and loose folders',
      { ...skillAt('a', 'skills/group'), ...skillAt('b', '.'), ...skillAt('c', 'vendor') },
      ['skills/a/SKILL.md', 'skills/b/SKILL.md'],
    ],
    [
      'one skill at the root',
      {
        'SKILL.md': '---\nname: solo\n---\nRead notes/a.md.\n',
        'notes/a.md': '',
        'scripts/x.py': '',
        'src/answer.js': '',
        'evals/evals.json': '',
      },
      ['skills/solo/SKILL.md', 'skills/solo/notes/a.md', 'skills/solo/scripts/x.py'],
    ],
    [
      'a marketplace that makes two plugins of one folder',
      {
        ...market(
          { name: 'one', source: './', skills: ['./skills/a'] },
          { name: 'two', source: './', skills: ['./skills/b'] },
        ),
        ...skillAt('a', 'skills'),
        ...skillAt('b', 'skills'),
      },
      [
        'plugins/one/.claude-plugin/plugin.json',
        'plugins/one/skills/a/SKILL.md',
        'plugins/two/.claude-plugin/plugin.json',
        'plugins/two/skills/b/SKILL.md',
      ],
    ],
    [
      "a plugin of one skill, whose scripts are not the repository's",
      {
        ...market({ name: 'one', source: './', skills: ['./a'] }),
        'a/SKILL.md': '---\nname: a\n---\nRun scripts/x.py, and see README.md and ../shared/y.md.\n',
        ...Object.fromEntries(
          ['a/scripts/x.py', 'scripts/release.py', 'README.md', 'shared/y.md'].map((path) => [path, '']),
        ),
      },
      ['.claude-plugin/plugin.json', 'a/SKILL.md', 'a/scripts/x.py', 'shared/y.md'].map(
        (path) => `plugins/one/${path}`,
      ),
    ],
    [
      'a marketplace that offers its own repository by its address',
      {
        ...market({ name: 'own', source: { source: 'github', repo: 'a/own' } }),
        '.claude-plugin/plugin.json': { name: 'own' },
        ...skillAt('a', 'skills'),
      },
      ['plugins/own/.claude-plugin/plugin.json', 'plugins/own/skills/a/SKILL.md'],
    ],
    [
      'a plugin further down, with its cases elsewhere',
      {
        'plugins/p/.claude-plugin/plugin.json': { name: 'p', experimental: { evals: './checks' } },
        'plugins/p/checks/a/prompt.md': '',
        'plugins/p/commands/go.md': '',
      },
      ['plugins/p/.claude-plugin/plugin.json', 'plugins/p/commands/go.md'],
    ],
  ])('%s', async (_, files, expected) => {
    const found = await listHarness(files);
    expect([...found]).toEqual(expected.map((path) => `.claude/${path}`));
    expect(found.stderr).not.toMatch(/(skill|plugin)-not-loaded/);
  });

  test('a remote plugin, and a second skill of one name, are named', async () => {
    const remote = await listHarness({
      ...market({ name: 'far', source: { source: 'github', repo: 'a/b' } }),
      ...skillAt('a', 'skills/x'),
      ...skillAt('a', 'skills/y'),
    });
    expect(remote.stderr).toMatch(/plugin "far" is not in this project.*skills\/y\/a is not loaded/s);
  });

  test('harness.exclude leaves out a skill, and an entry that holds nothing is refused', async () => {
    const files = { ...skillAt('a', 'skills'), ...skillAt('b', 'skills') };
    expect([...(await listHarness(files, 'codex', { exclude: ['skills/b'] }))]).toEqual(['.agents/skills/a/SKILL.md']);
    await expect(listHarness(files, 'codex', { plugins: ['skils'] })).rejects.toThrow('Did you mean "skills"?');
  });
});

test("a marketplace is tested without its maintainers' instructions or its broken plugin, and a hidden description is named", async () => {
  const model = await startModel(() => ({ text: 'Done.' }));
  const long = (name) => ({
    [`skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: About ${name}. ${'More words. '.repeat(80)}\n---\nGo.\n`,
  });
  const project = createHostProject(CLAUDE_CODE, model, {
    scenarios: ['a', 'z'].map((name) =>
      task(name, { task: { agent: undefined, stopAtSkill: true }, checks: [{ type: 'skill-used', skill: name }] }),
    ),
    files: {
      '.claude-plugin/marketplace.json': {
        plugins: ['kit', 'bad'].map((name) => ({ name, source: `./plugins/${name}` })),
      },
      'plugins/bad/.claude-plugin/plugin.json': { name: 'bad', agents: ['./agents'] },
      ...skillAt('style', 'plugins/kit/skills'),
      ...Object.assign({}, ...[...'abcdefghijklz'].map(long)),
      'CLAUDE.md': 'For maintainers only.',
    },
  });
  expect(await project.run(['validate'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/error .plugin-broken.*plugin.json:\d/s),
  });

  const { json, stderr } = await project.json(['eval']);
  const sent = JSON.stringify(model.requests);
  expect(['kit:style', 'About a.', 'About z.', 'For maintainers'].map((text) => sent.includes(text))).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(['a', 'z'].map((name) => json.scenarios[name].trials[0].warnings?.map(({ code }) => code) ?? [])).toEqual([
    [],
    ['skill-description-hidden'],
  ]);
  expect(stderr).toMatch(/warning .plugin-broken.*only the name of the skill z/s);
});
