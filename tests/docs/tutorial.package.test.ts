import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { commitAll, HISTORY } from '../authoring/history.ts';
import { MCP_SERVER } from '../hosts/support.ts';
import { useHost } from '../sessions/support.ts';
import { openSite } from '../support/browser.ts';
import { CLAUDE_CODE } from '../support/hosts.ts';
import { call, play, say, shell, skill, startModel, write } from '../support/model.ts';
import { packCheckout, readNpmSettings } from '../support/package.ts';
import { createFolder, createProject, writeFiles } from '../support/project.ts';
import { listBlocks, squeeze } from './markdown.ts';

const PAGE = 'docs/tutorial.md';
let prefix = '';

beforeAll(async () => {
  prefix = createFolder('global');
  const env = { ...(await readNpmSettings()), npm_config_prefix: prefix, TRIALBOOK: await packCheckout() };
  await createProject().exec('sh', ['-ec', listBlocks(PAGE)[0].text], { env, reject: true });
});

/** Does what one part of the page says. Every command must succeed, and print what the page shows. */
async function follow(heading, reader, model, more = {}) {
  writeFiles(reader.home, { '.gitconfig': '[user]\nname = Reader\nemail = reader@example.org\n' });
  const host = CLAUDE_CODE.env(model);
  const env = { ...host, PATH: `${prefix}/bin:${host.PATH}`, ...more };
  let printed = '';
  const blocks = listBlocks(PAGE, heading);
  expect(blocks.length).toBeGreaterThan(1);
  for (const { language, title, text } of blocks) {
    if (title) reader.write({ [title]: text });
    else if (language === 'sh')
      printed = (await reader.exec('sh', ['-ec', text], { env, all: true, reject: true })).all;
    else expect(squeeze(printed)).toContain(squeeze(text));
  }
}

function readRunPage(reader) {
  const [id] = readdirSync(join(reader.root, '.trialbook/content/runs'));
  return reader.read(`.trialbook/site/runs/${id}/index.html`);
}

test('from a past session to a better wording', async () => {
  const reader = createProject({ 'CLAUDE.md': 'Test your work.\n', 'a.js': '1\n' });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) await reader.git(...args);
  await using model = await startModel((request) =>
    play(shell('cat a.js'), ...(request.text.includes('Run npm test before') ? [shell('npm test')] : []))(request),
  );
  Object.assign(reader.env, CLAUDE_CODE.env(model));
  await useHost(CLAUDE_CODE, reader, 'Look at a.js.');

  await follow('Your past sessions', reader, model);
  expect((await reader.run(['init'])).stdout).toContain('found 1 past session');
});

test('from a repository of skills', async () => {
  const reader = createProject({
    ...CLAUDE_CODE.skill('forms', 'Fill every field.', 'skills'),
    'skills/forms/evals/evals.json': {
      evals: [{ id: 1, prompt: 'Fill in the form.', expectations: ['It says that every field is filled.'] }],
    },
    'skills/forms/evals/trigger-eval.json': [
      { query: 'Sign the form.', should_trigger: true },
      { query: 'Sort a list.', should_trigger: false },
    ],
  });
  const verdict = { reason: 'It says so.', quotes: ['Every field is filled.'], verdict: 'pass' };
  await using model = await startModel((request) => {
    if (request.system.includes('You grade the work')) return say(JSON.stringify({ verdicts: [verdict] }));
    return request.user.includes('the form.')
      ? play(skill('forms'), say('Every field is filled.'))(request)
      : say('Sorted.');
  });

  await follow('A repository of skills', reader, model);
  expect(readRunPage(reader)).toMatch(/Skill triggers.*forms-1|forms-1.*Skill triggers/s);
});

test('from a plugin with a hook and an MCP server', async () => {
  const reader = createProject({
    '.claude-plugin/plugin.json': { name: 'kit' },
    'hooks/hooks.json': { hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'echo The hook ran.' }] }] } },
    '.mcp.json': { local: { command: 'node', args: [`\${CLAUDE_PLUGIN_ROOT}/server.cjs`] } },
    'server.cjs': MCP_SERVER,
    'evals/pings/prompt.md': 'Is the server up?\n',
    'evals/pings/graders/asks.md': '---\ntype: tool_used\ntool: mcp__plugin_kit_local__ping\n---\n',
  });
  await using model = await startModel(play(call('mcp__plugin_kit_local__ping', {})));

  await follow('A plugin', reader, model);
  expect(model.requests.at(-1).text).toContain('The hook ran.');
  expect(model.requests.at(-1).results[0].text).toContain('pong');
  expect(readRunPage(reader)).toContain('pings');
});

test('from a code repository of twenty commits, to a published comparison', async () => {
  const reader = createProject();
  const notes = Array.from({ length: 20 - HISTORY.length }, (_, at) => [
    `Add note ${at}`,
    { [`docs/${at}.md`]: 'A note.\n' },
  ]);
  await commitAll(reader, [...HISTORY, ...notes]);
  const [remote, published] = [createFolder('remote'), createFolder('published')];
  await reader.git('init', '--bare', remote);
  const fixed = HISTORY.at(-1)[1]['cart.js'];
  // Once the instructions are edited, it does the work only where it is given the edit.
  const lacksEdit = ({ text }) =>
    reader.read('AGENTS.md').includes('Run npm test before') && !text.includes('Run npm test before');
  await using model = await startModel((request) =>
    play(write('new.js', fixed), ...(lacksEdit(request) ? [] : [shell('mv new.js cart.js')]))(request),
  );

  await follow('A code repository', reader, model, { REMOTE: remote });
  await reader.git('clone', '--branch', 'gh-pages', remote, published);
  const site = await openSite(published, '/shop/');
  try {
    const page = await site.open('compare/');
    expect(await page.locator('#verdict > *').first().innerText()).toMatch(/improved/i);
    await page.getByText('Run npm test before you finish').first().waitFor();
    expect(site.problems).toEqual([]);
  } finally {
    await site.close();
  }
});
