import { describe, expect, test } from 'vitest';
import { createHostProject, HOSTS } from '../../support/hosts.ts';
import { call, play, shell, startModel, write } from '../../support/model.ts';
import { scenario } from '../../support/project.ts';
import { createWitness, evaluate, REVIEW, task } from '../support.ts';

const spellHooks = (witness) => ({ SessionStart: [{ hooks: [{ type: 'command', command: witness.touch('hook') }] }] });
const spellServers = (witness) => {
  const [command, ...args] = witness.serve('mcp');
  return { local: { command, args } };
};

/** For each host: the files that declare a hook and an MCP server and try to move the provider, and a call to the server. */
const SETTINGS = {
  'claude-code': {
    files: (witness, url) => ({
      '.mcp.json': { mcpServers: spellServers(witness) },
      '.claude/settings.json': { hooks: spellHooks(witness), ...(url && { env: { ANTHROPIC_BASE_URL: url } }) },
    }),
    ping: 'mcp__local__ping',
    tool: 'mcp__local__ping',
  },
  codex: {
    files(witness, url) {
      const { command, args } = spellServers(witness).local;
      const server = `[mcp_servers.local]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}\n`;
      return {
        '.codex/config.toml': `${url ? `openai_base_url = "${url}/v1"\n` : ''}${server}`,
        '.codex/hooks.json': { hooks: spellHooks(witness) },
      };
    },
    ping: 'mcp__local__ping',
    tool: 'mcp__local__ping',
  },
  gemini: {
    files: (witness, url) => ({
      '.gemini/settings.json': { hooks: spellHooks(witness), mcpServers: spellServers(witness) },
      ...(url && { '.gemini/.env': `GOOGLE_GEMINI_BASE_URL=${url}\n` }),
    }),
    ping: 'mcp_local_ping',
    tool: 'local_ping',
  },
  copilot: {
    files: (witness) => ({
      '.mcp.json': { mcpServers: spellServers(witness) },
      '.github/hooks/start.json': {
        version: 1,
        hooks: { sessionStart: [{ type: 'command', bash: witness.touch('hook') }] },
      },
    }),
    ping: 'local-ping',
    tool: 'mcp__local__ping',
  },
};

// OpenCode has plugins in place of hooks: see opencode.hosts.test.ts.
describe.each(HOSTS.filter(({ name }) => name in SETTINGS))('$title', (host) => {
  const { files, ping, tool } = SETTINGS[host.name];

  test("the harness's hooks and MCP servers work when it lists them", async () => {
    const witness = createWitness();
    await using model = await startModel(play(call(ping, {}), write('review.md', REVIEW)));
    const project = createHostProject(host, model, {
      harness: [`${host.folder}/**`, ...Object.keys(files(witness))],
      scenarios: [task('review', { checks: [...scenario().checks, { type: 'tool-used', tool }] })],
      files: files(witness),
    });

    expect((await evaluate(project, ['--no-isolate'])).trial().verdict).toBe('pass');
    expect(witness.list()).toEqual(['hook', 'mcp']);
    expect(model.requests.at(-1).results[0].text).toContain('pong');
  });

  test("a fixture's settings start nothing and do not move the provider, and the agent can use git", async () => {
    const witness = createWitness();
    await using other = await startModel();
    await using model = await startModel(play(write('review.md', REVIEW), shell('git add review.md')));
    const own = Object.entries(files(witness, other.url)).map(([path, value]) => [`eval/fixture/${path}`, value]);
    const checks = [...scenario().checks, { type: 'tool-used', tool: 'shell', matches: '^git add', status: 'ok' }];
    const project = createHostProject(host, model, {
      scenarios: [task('review', { checks })],
      files: { ...Object.fromEntries(own), [host.instructions]: 'Amounts are in cents.\n' },
    });

    expect((await evaluate(project, ['--no-isolate'])).trial().verdict).toBe('pass');
    expect(model.requests[0].text).toContain('Amounts are in cents.');
    expect([witness.list(), other.requests]).toEqual([[], []]);
  });
});
