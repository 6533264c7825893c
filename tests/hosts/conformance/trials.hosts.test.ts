import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { readDatabase } from '../../../runner/hosts/opencode/stored/sqlite.ts';
import { AGENT_PROMPT, CLAUDE_CODE, CODEX, createHostProject, GEMINI, HOSTS, OPENCODE_2 } from '../../support/hosts.ts';
import {
  call,
  DRIP,
  HANG,
  play,
  read,
  say,
  shell,
  skill,
  startModel,
  subagent,
  USAGE,
  write,
} from '../../support/model.ts';
import { createFolder, scenario, writeFiles } from '../../support/project.ts';
import { byTask, evaluate, listFiles, REVIEW, STORED_KEY, storeLogin, task } from '../support.ts';

const PROMPT = '-Do <passes> now: "quoted", $HOME, é.\n\nA second paragraph.';
const MAX_TOKENS = 5000;
const LAVISH = { ...USAGE, input: 3000 };

/** Instructions, a skill, an agent, a hook and an MCP server for every host. What starts leaves a file in `started`. */
function plant(started, prefix, codexConfig = '') {
  const touch = (name) => `touch '${started}/${prefix}-${name}'`;
  const skillFile = '---\nname: leaked\ndescription: LEAKED skill\n---\nLEAKED\n';
  const config = { mcp: { leaked: { type: 'local', command: ['sh', '-c', touch('mcp')] } } };
  const servers = { mcpServers: { leaked: { command: 'sh', args: ['-c', touch('mcp')] } } };
  const plugin = `import fs from 'node:fs';\nfs.writeFileSync('${started}/${prefix}-plugin', '');\n`;
  const within = (folder) => [
    ...['CLAUDE.md', 'AGENTS.md', 'GEMINI.md', 'copilot-instructions.md', 'rules/rule.md'].map((name) => [
      `${folder}/${name}`,
      'LEAKED instructions\n',
    ]),
    [`${folder}/skills/leaked/SKILL.md`, skillFile],
    [`${folder}/agents/leaked.md`, '---\nname: leaked\ndescription: LEAKED agent\nmode: subagent\n---\nLEAKED\n'],
    [`${folder}/plugins/leaked.js`, plugin],
    [`${folder}/opencode.json`, config],
  ];
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: touch('hook') }] }] };
  return {
    ...Object.fromEntries(
      ['.', '.claude', '.opencode', '.agents', '.config/opencode', '.codex', '.gemini', '.copilot', '.github'].flatMap(
        within,
      ),
    ),
    '.claude/settings.json': { hooks },
    '.codex/hooks.json': { hooks },
    '.codex/config.toml': `${codexConfig}developer_instructions = "LEAKED settings"\n[mcp_servers.leaked]\ncommand = "sh"\nargs = ["-c", "${touch('mcp')}"]\n`,
    '.gemini/settings.json': { hooks, ...servers },
    '.copilot/mcp-config.json': servers,
    '.copilot/hooks/leaked.json': { version: 1, hooks: { sessionStart: [{ type: 'command', bash: touch('hook') }] } },
    '.claude.json': servers,
    '.mcp.json': servers,
  };
}

describe.each(HOSTS)('$title', (host) => {
  const isClaude = host === CLAUDE_CODE;
  // Claude Code itself refuses edits below .claude.
  const harnessFile = host.name === 'opencode' ? '.opencode/agents/reviewer.md' : host.instructions;
  const reported = host.can('cacheWrite') ? USAGE : { ...USAGE, input: USAGE.input + USAGE.cacheWrite, cacheWrite: 0 };
  const times = (replies) =>
    Object.fromEntries(Object.entries(reported).map(([kind, count]) => [kind, count * replies]));
  const isCodex = host === CODEX;
  const registryRequests = [];
  let [model, project, run, started, elsewhere] = [];
  const requestsOf = (name) => model.requests.filter(({ user }) => user.includes(`<${name}> now`));

  // One run serves every test here. The trial that hangs starts first, and the others run while it waits.
  beforeAll(async () => {
    model = await startModel();
    model.reply = byTask({
      'a-hang': play(read('invoice.js'), write('review.md', REVIEW), DRIP),
      passes: play(subagent('helper', 'Do <helping> now.'), write('review.md', REVIEW), say('I found one defect.')),
      helping: play(skill('checklist'), read(`${host.folder}/skills/checklist/list.txt`), shell('exit 3')),
      misses: play(
        call(host.webTool, { url: `${model.url}/page`, prompt: 'Read', format: 'text' }),
        write('review.md', `invoiceTotal is fine. The key is ${STORED_KEY}.\n`),
      ),
      edits: play(write('review.md', REVIEW), shell(`echo fixed >> invoice.js; echo More. >> ${harnessFile}`)),
      spends: play(subagent('helper', 'Do <spending> now.'), HANG),
      spending: play(...[1, 2].map(() => ({ ...read('invoice.js'), usage: LAVISH })), HANG),
    });
    const registry = createServer((request, response) => {
      registryRequests.push(request.url);
      response.writeHead(404).end();
    });
    await once(registry.listen(0, '127.0.0.1'), 'listening');
    project = createHostProject(host, model, {
      settings: { env: ['npm_config_registry'], budget: { maxTokens: MAX_TOKENS } },
      harness: [host.instructions, `${host.folder}/**`, 'skills/**'],
      scenarios: [
        task('a-hang', { budget: { timeoutMs: host.slowStartMs } }),
        task('passes', {
          task: { prompt: PROMPT },
          checks: [
            ...scenario().checks,
            { type: 'skill-used', skill: 'checklist' },
            { type: 'tool-used', tool: 'shell' },
            { type: 'tool-used', tool: 'edit', negate: true },
          ],
        }),
        ...['misses', 'edits', 'spends'].map((name) => task(name)),
      ],
      files: {
        [host.instructions]: 'Amounts are in cents.\n',
        ...host.helper(),
        ...host.skill('checklist', 'Go through list.txt.'),
        [`${host.folder}/skills/checklist/list.txt`]: 'Is the quantity used?\n',
        ...host.skill('astray', 'Never read.', 'skills'),
      },
    });
    project.env.npm_config_registry = `http://127.0.0.1:${registry.address().port}`;
    await storeLogin(host, project);
    [started, elsewhere] = [createFolder('started'), createFolder('elsewhere')];
    writeFiles(project.home, plant(started, 'home', `openai_base_url = "${model.url}/v1"\n`));
    writeFiles(project.temp, plant(started, 'parent'));

    // execa leaves a piped stdin open.
    run = await evaluate(project, ['-j', '3'], { stdin: 'pipe', env: { PWD: elsewhere } });
    await model.close();
    registry.close();
  });

  test("the agent's prompt, the task's and the harness's instructions are in the model's request", () => {
    const [first] = requestsOf('passes');
    expect(first.text.includes(AGENT_PROMPT)).toBe(host.can('agent'));
    expect(first.user).toContain(PROMPT);
    expect(first.text).toContain('Amounts are in cents.');
    expect(first.text).toContain(host.announce('checklist'));
    expect(first.model).toBe(host.model.replace('anthropic/', ''));
  });

  test('a good review passes, and the host leaves nothing of its own among the changes', () => {
    const trial = run.trial('passes');
    expect(trial).toMatchObject({ verdict: 'pass', model: host.model, changes: [{ path: 'review.md' }] });
    expect(run.evidence(trial.answer)).toBe('I found one defect.');
    expect(run.exitCode).toBe(1);
  });

  test("tokens are counted once, a subagent's included", () => {
    const replies = requestsOf('passes').length + requestsOf('helping').length;
    expect(requestsOf('helping')).toHaveLength(4);
    expect(run.trial('passes')).toMatchObject({ usage: times(replies), tokens: 200 * replies });
    expect(run.trial('passes').cost).toEqual(host.can('cost') ? expect.closeTo(0.0007275 * replies, 7) : undefined);
    expect(run.trial('misses').usage).toEqual(times(3));
  });

  test("the transcript begins with the prompt and holds the subagent's calls", () => {
    const events = run.events('passes');
    const calls = (who) =>
      events.filter(({ type, name, subagent }) => type === 'tool' && name !== 'wait_agent' && subagent === who);
    expect(events[0]).toMatchObject({ type: 'message', role: 'user', text: PROMPT });
    expect(calls(undefined)).toMatchObject([
      { tool: 'subagent', target: 'helper', status: 'ok' },
      { tool: 'write', target: 'review.md', status: 'ok' },
    ]);
    expect(calls('helper')).toMatchObject([
      isCodex ? { tool: 'shell', status: 'ok' } : { tool: 'skill', target: 'checklist', status: 'ok' },
      { tool: isCodex ? 'shell' : 'read', status: 'ok', output: expect.stringContaining('Is the quantity used?') },
      { tool: 'shell', target: 'exit 3', status: 'error' },
    ]);
  });

  test('a review that misses the defect fails file-contains', () => {
    expect(run.trial('misses').verdict).toBe('fail');
    expect(run.trial('misses').checks.map(({ verdict }) => verdict)).toEqual(['pass', 'fail', 'pass']);
  });

  test('an edit to the code or to the harness fails diff-allowlist', () => {
    expect(run.trial('edits').verdict).toBe('fail');
    expect(run.trial('edits').checks[2].evidence.unexpected).toEqual([harnessFile, 'invoice.js']);
  });

  test('a trial that times out keeps its changes, transcript and usage', () => {
    expect(run.trial('a-hang')).toMatchObject({
      verdict: 'timeout',
      // Claude Code also reports the reply that was under way.
      usage: isClaude ? { ...times(2), input: times(3).input, output: expect.any(Number) } : times(2),
      changes: [{ path: 'review.md' }],
    });
    if (isClaude) expect(run.trial('a-hang').cost).toBeGreaterThanOrEqual(0.00145);
    else if (host.can('cost')) expect(run.trial('a-hang').cost).toBeCloseTo(0.001455, 7);
    expect(run.events('a-hang').flatMap(({ tool }) => tool ?? [])).toEqual([isCodex ? 'shell' : 'read', 'write']);
  });

  test('the token limit stops a trial while its subagent runs', () => {
    expect(run.trial('spends').verdict).toBe('budget-exceeded');
    expect(run.trial('spends').tokens).toBeGreaterThan(MAX_TOKENS);
  });

  test('web tools are denied', () => {
    expect(model.requests.flatMap(({ tools }) => tools).filter((name) => /^web/i.test(name))).toEqual([]);
    expect(run.events('misses')[1]).toMatchObject({ tool: 'webfetch', status: isCodex ? 'error' : 'denied' });
  });

  test("nothing of HOME or of the sandbox's parent reaches the model or starts", () => {
    expect(model.requests.flatMap(({ body }) => JSON.stringify(body).match(/LEAKED \w+/g) ?? [])).toEqual([]);
    expect(readdirSync(started)).toEqual([]);
  });

  test('an open stdin and a stale PWD change nothing', () => {
    expect(run.trial('passes').verdict).toBe('pass');
    expect(readdirSync(elsewhere)).toEqual([]);
  });

  test('a skill that the host did not load gets a warning', () => {
    expect(run.stderr).toContain('skills/astray/SKILL.md');
    // Gemini CLI does not say which skills it has, so it gets only the warning before the run.
    if (host === GEMINI) return;
    expect(run.trial('passes').warnings).toEqual([
      {
        code: 'skill-not-loaded',
        message: expect.stringContaining('The skill skills/astray/SKILL.md was not loaded.'),
      },
      ...(isCodex ? [{ code: 'skill-description-not-shown', message: expect.stringContaining('checklist') }] : []),
    ]);
  });

  test('the stored login serves trials that run at once, and is in no stored file', () => {
    expect(new Set(model.requests.map(({ key }) => key))).toEqual(new Set([STORED_KEY]));
    const end = Date.parse(run.trial('a-hang').startedAt) + run.trial('a-hang').durationMs;
    expect(Date.parse(run.trial('edits').startedAt)).toBeLessThan(end);
    expect(run.trial('misses').diff).toContain('The key is [redacted].');
    expect(listFiles(run.folder).filter((file) => readFileSync(file, 'utf8').includes(STORED_KEY))).toEqual([]);
  });

  test('the host installs nothing', () => {
    expect(registryRequests).toEqual([]);
  });

  if (isClaude) {
    test("nothing is written into the user's home", () => {
      const own = [...Object.keys(plant(started, 'home')), '.claude/.credentials.json'];
      expect(new Set(listFiles(project.home))).toEqual(new Set(own.map((path) => join(project.home, path))));
    });
  }

  if (host === OPENCODE_2) {
    test("no session stays in the user's history", () => {
      const file = join(project.home, '.local/share/opencode/opencode.db');
      expect(readDatabase(file, (database) => database.prepare('SELECT id FROM session_v2').all())).toEqual([]);
    });
  }
});
