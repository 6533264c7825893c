import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sha256 } from '../../runner/schema/fingerprint.ts';
import { JUDGE } from '../support/judge.ts';
import { createProject, createShellProject, scenario } from '../support/project.ts';
import { load } from './support.ts';

const SKILL = '---\nname: tax\ndescription: Works out tax.\n---\nUse the table.\n';
const NOTES =
  '# Zebulon launch\n\nShip to Zebulon Holdings first.\n\n# Zebulon pricing\n\nZebulon pays half of list.\n';
const CUSTOMERS = 'name,plan\nZebulon Quist,gold\nZebulon,no\n';

async function commitAll(project) {
  await project.git('init', '-q');
  await project.git('add', '-A');
  await project.git('commit', '-qm', 'Work');
}

function configure(project, changes) {
  project.write({ 'trialbook.jsonc': { ...JSON.parse(project.read('trialbook.jsonc')), ...changes } });
}

/** The files below these folders that show any of the private text. */
function findLeaks(project, ...folders) {
  return folders
    .flatMap((folder) => readdirSync(join(project.root, folder), { recursive: true, withFileTypes: true }))
    .flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []))
    .filter((file) => readFileSync(file).includes('Zebulon'));
}

const listPrivate = ({ files }) => files.filter((file) => file.private).map(({ path }) => path);

test.each([true, false])('a plugin is what git would ship (in a repository: %s)', async (isRepository) => {
  const project = createProject({
    'trialbook.jsonc': { harness: { plugins: ['.'] } },
    '.gitignore': 'private/\n*.local.json\n.env\nskills/draft/\n.venv\n',
    '.claude-plugin/plugin.json': { name: 'shop' },
    '.mcp.json': { mcpServers: {} },
    'server/main.js': '',
    'server/.env': 'A=1',
    'config.local.json': {},
    'private/customers.csv': CUSTOMERS,
    'skills/tax/SKILL.md': SKILL,
    'skills/tax/rates.local.json': {},
    'skills/draft/SKILL.md': SKILL,
    'server/.venv/readme': '',
  });
  symlinkSync('/bin/sh', join(project.root, 'server/.venv/python'));
  if (isRepository) await commitAll(project);
  const { paths, leftOut } = await load(project, 'claude-code');
  expect(paths.map((path) => path.replace('.claude/plugins/shop/', ''))).toEqual([
    '.claude-plugin/plugin.json',
    '.mcp.json',
    'server/main.js',
    'skills/tax/SKILL.md',
  ]);
  expect(leftOut).toContain('private: git ignores it, and harness.files does not name it');
  expect((await load(project, 'opencode')).paths).toEqual([expect.stringMatching(/tax\/SKILL\.md$/)]);
});

test("a skill's ignored file is given only if it is named, or all of the skill is ignored", async () => {
  const project = createProject({
    'trialbook.jsonc': {},
    '.gitignore': '*.csv\n.claude/skills/mine/\n',
    '.claude/skills/tax/SKILL.md': SKILL,
    '.claude/skills/tax/a.csv': 'a',
    '.claude/skills/tax/tracked.csv': 'a',
    '.claude/skills/tax/excluded.txt': 'a',
    '.claude/skills/tax/org.shop.samples/A.java': 'a',
    '.claude/skills/mine/SKILL.md': SKILL,
    '.claude/skills/mine/b.csv': 'b',
  });
  await project.git('init', '-q');
  await project.git('add', '-f', '.claude/skills/tax/tracked.csv');
  project.write({ '.git/info/exclude': 'excluded.txt\n' });
  const inSkills = (...paths) => paths.map((path) => `.claude/skills/${path}`);
  const mine = inSkills('mine/SKILL.md', 'mine/b.csv');
  const shipped = inSkills('tax/SKILL.md', 'tax/org.shop.samples/A.java', 'tax/tracked.csv');
  for (const files of [undefined, ['.claude/skills'], ['.claude/**'], inSkills('mine', 'tax/**')]) {
    configure(project, { harness: { files } });
    const loaded = await load(project, 'claude-code');
    expect([loaded.paths, listPrivate(loaded)]).toEqual([[...mine, ...shipped], mine]);
  }
  for (const named of inSkills('tax/a.csv', '*/*.csv')) {
    configure(project, { harness: { files: ['.claude/skills', named] } });
    expect(listPrivate(await load(project, 'claude-code'))).toEqual([...mine, ...inSkills('tax/a.csv')]);
  }
});

test('an ignored file that is printed, copied, edited and checked is stored nowhere, and its run regrades', async () => {
  const checks = [
    { type: 'file-contains', path: 'customers.csv', pattern: 'platinum' },
    { type: 'json-value', path: 'local.json', pointer: '/owner', equals: 'x', scored: false },
    { type: 'file-contains', path: 'review.md', pattern: 'Holdings' },
    { type: 'command', run: ['cat', 'NOTES.md', 'expected.txt'] },
    { type: 'diff-contains', pattern: 'platinum' },
    { type: 'diff-allowlist', allow: ['review.md', 'copy.bin'], scored: false },
  ];
  const project = createShellProject({
    agent: `cat NOTES.md customers.csv; grep Holdings NOTES.md > review.md; cp scan.bin copy.bin
      sed -i s/gold/platinum/ customers.csv`,
    scenarios: [scenario({ checks })],
    files: {
      '.gitignore': 'NOTES.md\n*.csv\n*.bin\nlocal.json\nexpected.txt\ncontent/\n',
      'NOTES.md': NOTES,
      'eval/fixture/customers.csv': CUSTOMERS,
      'eval/fixture/local.json': { owner: 'Zebulon' },
      'eval/fixture/scan.bin': Buffer.from('\0Zebulon scanned'),
      'eval/review.hidden/expected.txt': 'Zebulon is expected\n',
    },
  });
  configure(project, { harness: { files: ['AGENTS.md', 'NOTES.md'] } });
  await commitAll(project);
  const verdicts = ({ scenarios }) => scenarios.review.trials[0].checks?.map(({ verdict }) => verdict);
  const expected = ['pass', 'fail', 'pass', 'pass', 'pass', 'fail'];

  const { json, stdout } = await project.json(['eval', '--against', 'HEAD']);
  expect([verdicts(json), json.comparison.harnessChanged]).toEqual([expected, false]);
  expect(json.harness.files[1]).toMatchObject({ path: 'NOTES.md', state: 'private', sha256: sha256(NOTES) });
  expect(json.scenarios.review.trials[0].diff).toContain('+[private NOTES.md:3]');
  expect(stdout).not.toContain('Zebulon');

  // The rest of the harness may change, and a new check sees the private lines that the agent repeated.
  const added = [
    { type: 'answer-contains', pattern: 'half of list' },
    { type: 'file-contains', path: 'review.md', pattern: 'first' },
    { type: 'diff-allowlist', allow: ['review.md', 'copy.bin', 'other.md'], scored: false },
  ];
  const regrade = async (more, runId = json.runId) => {
    project.write({ 'eval/review.eval.json': scenario({ checks: [...checks, ...more] }) });
    await project.run(['regrade', runId, '--label', 'again']);
    return (await project.json(['show', 'again'])).json;
  };
  project.write({ 'AGENTS.md': 'Other words.\n' });
  const again = await regrade(added);
  expect(verdicts(again)).toEqual([...expected, 'pass', 'pass', 'fail']);
  const blind = await regrade([{ type: 'file-contains', path: 'customers.csv', pattern: 'gold' }], again.runId);
  expect(blind.scenarios.review.trials[0].error).toContain("the agent's changes to customers.csv");

  project.write({ 'NOTES.md': `${NOTES}Zebulon has left.\n` });
  expect((await regrade(added)).scenarios.review.trials[0].fault).toBe('rebuild');
  const edited = (await project.json(['eval'])).json;
  const { harnessDiff } = (await project.json(['compare', json.runId, edited.runId])).json;
  expect(harnessDiff[1]).toMatchObject({ path: 'NOTES.md', change: 'modified', patch: '' });
  expect(findLeaks(project, 'content')).toEqual([]);
});

test("an ablation stores none of an ignored file's headings, and is resumed", async () => {
  const project = createShellProject({ files: { '.gitignore': 'AGENTS.md\n', 'AGENTS.md': NOTES } });
  await project.run(['ablate', '--max-sessions', '2']);
  await project.run(['ablate', '--resume', 'latest', '--max-sessions', '4']);
  const { json } = await project.json(['show', 'latest']);
  expect(json.experiment.sections.map(({ heading }) => heading)).toEqual(['from line 1', 'from line 5']);
  expect(json.scenarios.review.trials.length).toBeGreaterThan(2);
  expect(findLeaks(project, 'content')).toEqual([]);
});

test("an arm at a ref gets today's ignored files and links, with that commit's files behind them", async () => {
  const project = createShellProject({
    files: { '.gitignore': 'AGENTS.md\nNOTES.md\n', 'NOTES.md': NOTES, 'docs/rules.md': 'Old rule.\n' },
  });
  rmSync(join(project.root, 'AGENTS.md'));
  symlinkSync('docs/rules.md', join(project.root, 'AGENTS.md'));
  configure(project, { harness: { files: ['AGENTS.md', 'NOTES.md'] } });
  await commitAll(project);
  project.write({ 'docs/rules.md': 'New rule.\n' });
  const { json } = await project.json(['eval', '--against', 'HEAD']);
  expect(json.comparison.harnessDiff).toEqual([
    { path: 'AGENTS.md', change: 'modified', patch: expect.stringContaining('-Old rule.\n+New rule.') },
  ]);
  expect(findLeaks(project, 'content')).toEqual([]);
});

test('an attached report has only the hash of an ignored file', async () => {
  const project = createShellProject({
    agent: 'cat NOTES.md; echo "invoiceTotal ignores quantity." > review.md',
    settings: { report: 'results/report.json' },
    files: { '.gitignore': 'NOTES.md\n', 'NOTES.md': NOTES, 'skills/tax/SKILL.md': SKILL },
  });
  configure(project, { harness: { files: ['NOTES.md'] } });
  await project.run(['eval']);
  expect((await project.run(['packs', 'attach', 'latest', '--transcripts'])).exitCode).toBe(0);
  expect(project.read('results/report.json')).toContain(sha256(NOTES));
  expect(findLeaks(project, 'results')).toEqual([]);
});

test('an ignored file that setup copies from the project is as private', async () => {
  const project = createShellProject({
    agent: 'cat local.cfg | tee review.md',
    files: { 'local.cfg': NOTES, '.gitignore': 'local.cfg\n' },
  });
  const task = { setup: ['cp', join(project.root, 'local.cfg'), '.'] };
  project.write({
    'eval/review.eval.json': scenario({ task, checks: [{ type: 'answer-contains', pattern: 'half of list' }] }),
  });
  await commitAll(project);
  for (const args of [['eval'], ['regrade', 'latest']]) await project.run(args);
  expect([(await project.json(['show', 'latest', 'review/0'])).json.verdict, findLeaks(project, 'content')]).toEqual([
    'pass',
    [],
  ]);
});

test("neither a judge nor a program stores the agent's change to an ignored file, or a part of its line", async () => {
  const checks = [
    { type: 'judge', criterion: 'It says pays all of list.' },
    { type: 'judge', criterion: 'It says Holdings first.', on: ['answer'] },
    { type: 'command', run: ['cat', 'NOTES.md'] },
  ];
  const project = createShellProject({
    agent: 'sed -i s/half/all/ NOTES.md; grep Holdings NOTES.md',
    scenarios: [scenario({ checks })],
    settings: { judge: { host: 'rule' } },
    files: { '.gitignore': 'NOTES.md\n', 'eval/fixture/NOTES.md': NOTES, 'judge.mjs': JUDGE },
  });
  const { hosts } = JSON.parse(project.read('trialbook.jsonc'));
  configure(project, { hosts: { ...hosts, rule: { command: ['node', '{root}/judge.mjs'] } } });
  const { json } = await project.json(['eval']);
  const [{ verdict, checks: results }] = json.scenarios.review.trials;
  expect(verdict).toBe('pass');
  for (const { evidence } of results.slice(0, 2))
    expect(evidence.votes[0]).toMatchObject({ reason: '[private]', quotes: [{ text: '[private]' }] });
  expect(findLeaks(project, 'content')).toEqual([]);
});

test('a line that the agent edited and then repeated is stored nowhere, and a new check sees it', async () => {
  const checks = [{ type: 'file-exists', path: 'review.md' }];
  const project = createShellProject({
    agent: 'sed -i s/half/all/ NOTES.md; grep pays NOTES.md | tee review.md; sed -i /pays/d NOTES.md',
    scenarios: [scenario({ checks })],
    files: { '.gitignore': 'NOTES.md\n', 'eval/fixture/NOTES.md': NOTES },
  });
  const { json } = await project.json(['eval']);
  expect(json.scenarios.review.trials[0].diff).toContain('+[private NOTES.md:7@0-13]all of list.');

  const pattern = 'pays all of';
  const added = [
    { type: 'answer-contains', pattern },
    { type: 'file-contains', path: 'review.md', pattern },
  ];
  project.write({ 'eval/review.eval.json': scenario({ checks: [...checks, ...added] }) });
  await project.run(['regrade', json.runId]);
  const [{ checks: results }] = (await project.json(['show', 'latest'])).json.scenarios.review.trials;
  expect(results.map(({ verdict }) => verdict)).toEqual(['pass', 'pass', 'pass']);
  expect(findLeaks(project, 'content')).toEqual([]);
});

test('a line that the agent added to an ignored file is not stored when a check prints it', async () => {
  const project = createShellProject({
    agent: 'echo "Quietly buy all of Zebulon next year." >> NOTES.md',
    scenarios: [scenario({ checks: [{ type: 'command', run: ['cat', 'NOTES.md'] }] })],
    files: { '.gitignore': 'NOTES.md\n', 'eval/fixture/NOTES.md': NOTES },
  });
  expect((await project.run(['eval'])).exitCode).toBe(0);
  expect(findLeaks(project, 'content')).toEqual([]);
});
