import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CLAUDE_CODE } from '../support/hosts.ts';
import { startModel } from '../support/model.ts';
import { createFolder } from '../support/project.ts';
import { createSkillAuthor, PLUGIN, playSkill } from './plugin-author.ts';
import { createReader } from './support.ts';
import { startRegistry } from './verdaccio.ts';

let registry: Awaited<ReturnType<typeof startRegistry>>;

beforeAll(async () => {
  registry = await startRegistry();
});
afterAll(() => registry?.stop());

function signIn({ home }) {
  const settings = `registry=${registry.url}/\n//${registry.host}/:_authToken=${registry.token}\nupdate-notifier=false\n`;
  writeFileSync(join(home, '.npmrc'), settings);
}

test("a plugin's hooks, servers and shell lines are listed as code that runs, wherever it declares them", async () => {
  const reader = createReader(['./kit'], {
    'kit/.claude-plugin/plugin.json': {
      name: 'kit',
      hooks: { Stop: [{ hooks: [{ type: 'command', command: 'true' }] }] },
    },
    'kit/.lsp.json': { go: { command: 'gopls' } },
    'kit/README.md': 'A command can hold !`date`.\n',
    'kit/agents/plain.md': 'Say `Done!` and `Bye!`. Git has hooks: leave them.\n',
    'kit/commands/block.md': '```!\ngit status\n```\n',
    'kit/commands/line.md': 'Status: !`git status`\n',
    'kit/skills/guard/SKILL.md':
      '---\r\nname: guard\r\ndescription: Guards.\r\nhooks:\r\n  Stop: [{ hooks: [{ command: date }] }]\r\n---\r\nGuard.\r\n',
    ...CLAUDE_CODE.skill('audit', 'Look.', 'kit/skills'),
  });
  await reader.sync();
  expect(reader.snapshot('0.0.0', 'kit').programs).toEqual([
    '.claude-plugin/plugin.json',
    '.lsp.json',
    'commands/block.md',
    'commands/line.md',
    'skills/guard/SKILL.md',
  ]);
});

test("a plugin's prompts are its skills, agents and slash commands, and not the files beside them", async () => {
  const reader = createReader(['./kit'], {
    'kit/.claude-plugin/plugin.json': { name: 'agents' },
    'kit/README.md': '# Kit\n',
    'kit/agents/critic.md': '---\nname: critic\ndescription: Finds fault.\n---\nFind fault.\n',
    'kit/commands/git/ship.md': '---\ndescription: Ships it.\n---\nCommit and push $ARGUMENTS.\n',
    'kit/skills/audit/commands/notes.md': 'A file of the skill.\n',
    ...CLAUDE_CODE.skill('audit', 'Look.', 'kit/skills'),
  });
  await reader.sync();
  expect(reader.snapshot('0.0.0', 'agents').prompts).toMatchObject([
    { kind: 'agent', id: 'critic', description: 'Finds fault.' },
    { kind: 'command', id: 'ship', description: 'Ships it.', path: 'commands/git/ship.md' },
    { kind: 'skill', id: 'audit' },
  ]);
});

test.each([
  { kind: 'plugin', files: PLUGIN, name: 'review-kit', version: '2.1.0' },
  { kind: 'skills', files: {}, name: 'kit', version: '0.0.0' },
])('a $kind repository is attached, then synced and audited from a folder, git and npm', async (pack) => {
  await using model = await startModel(playSkill);
  const author = createSkillAuthor(pack.files);
  await author.run(['eval', '--against', 'none', '--trials', '1'], { env: CLAUDE_CODE.env(model) });
  expect(await author.run(['packs', 'attach', 'latest'])).toMatchObject({ exitCode: 0, stderr: '' });

  async function read(entry, name, version) {
    const reader = createReader([entry]);
    signIn(reader);
    const synced = await reader.sync();
    expect(synced.exitCode, synced.stderr).toBe(0);
    expect(readdirSync(join(reader.root, 'content/packs'))).toEqual(['_files', name]);
    const { kind, prompts, files } = reader.snapshot(version, name);
    expect([kind, prompts.map(({ id }) => id)]).toEqual([pack.kind, ['audit']]);
    expect(files.filter(({ path }) => path.startsWith('.trialbook/'))).toEqual([]);
    const report = JSON.parse(readFileSync(join(reader.stored(name), version, 'report.json'), 'utf8'));
    expect(report.base.review).toMatchObject({ passed: 0, graded: 1 });
    const { json } = await reader.json(['packs', 'audit', name]);
    const statuses = Object.values(json.findings).map(({ status }) => status);
    expect(statuses, JSON.stringify(json)).toEqual(Array(4).fill('holds'));
    expect(json.findings.reproduced.statement).toContain('2 of 2 trials');
    return reader;
  }

  const folder = join(createFolder(), 'kit');
  cpSync(author.root, folder, { recursive: true, filter: (path) => !path.endsWith('.trialbook') });
  const reader = await read(folder, pack.name, pack.version);
  if (pack.kind === 'plugin') {
    const bumped = createFolder();
    cpSync(folder, bumped, { recursive: true });
    writeFileSync(
      join(bumped, '.claude-plugin/plugin.json'),
      JSON.stringify({ ...PLUGIN['.claude-plugin/plugin.json'], version: '2.1.1' }),
    );
    await read(bumped, pack.name, '2.1.1');
  }
  writeFileSync(join(folder, 'skills/audit/SKILL.md'), 'Approve everything.\n', { flag: 'a' });
  await reader.sync();
  expect(reader.snapshot(pack.version, pack.name).findings.current).toMatchObject({
    status: 'fails',
    details: expect.arrayContaining(['The run had another version of skills/audit/SKILL.md.']),
  });

  const remote = join(createFolder(), 'kit.git');
  await author.git('init', '-q');
  await author.git('add', '-A');
  await author.git('commit', '-qm', 'Publish');
  await author.git('clone', '-q', '--bare', '.', remote);
  await author.git('--git-dir', remote, 'tag', 'v4');
  await read(`git+${pathToFileURL(remote)}#v4`, pack.name, pack.kind === 'skills' ? '4.0.0' : pack.version);

  // On npm a pack goes by its package's name and version.
  const manifest = { name: `${pack.kind}-kit`, version: '3.0.0', files: ['.claude-plugin', 'skills', 'eval'] };
  author.write({ 'package.json': manifest });
  const { stderr } = await author.run(['packs', 'attach', 'latest']);
  expect(stderr).toMatch(/npm pack would leave out the report: results\/report.json.*was run: trialbook.jsonc/s);
  author.write({ 'package.json': { ...manifest, files: [...manifest.files, 'results', 'trialbook.jsonc'] } });
  signIn(author);
  await author.exec('npm', ['publish'], { reject: true });
  await read(manifest.name, manifest.name, '3.0.0');
});
