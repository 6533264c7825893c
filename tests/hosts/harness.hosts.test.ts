import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject, OPENCODE_1, OPENCODE_2 } from '../support/hosts.ts';
import { call, play, shell, skill, startModel, subagent, write } from '../support/model.ts';
import { createFolder, scenario, writeFiles } from '../support/project.ts';
import { byTask, evaluate, MCP_SERVER, REVIEW, task } from './support.ts';

/** Commands that leave a file in `started`, to show what the host ran. */
function createWitness() {
  const [tools, started] = [createFolder('tools'), createFolder('started')];
  writeFiles(tools, { 'server.cjs': MCP_SERVER });
  return {
    serve: (name) => [process.execPath, join(tools, 'server.cjs'), join(started, name)],
    touch: (name) => `touch '${join(started, name)}'`,
    plugin: (name) =>
      `import fs from 'node:fs';\nfs.writeFileSync('${join(started, name)}', '');\nexport const P = async () => ({});\n`,
    list: () => readdirSync(started).sort(),
  };
}

const webTools = (model) => model.requests.flatMap(({ tools }) => tools).filter((name) => /^web/i.test(name));

describe('Claude Code', () => {
  const host = CLAUDE_CODE;
  const configure = (witness, more) => {
    const [command, ...args] = witness.serve('mcp');
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: witness.touch('hook') }] }] };
    return { '.mcp.json': { mcpServers: { local: { command, args } } }, '.claude/settings.json': { hooks, ...more } };
  };

  test("the harness's rules, hooks and MCP servers work when it lists them", async () => {
    const witness = createWitness();
    await using model = await startModel(play(call('mcp__local__ping', {}), write('review.md', REVIEW)));
    const project = createHostProject(host, model, {
      harness: ['CLAUDE.md', 'docs/style.md', '.mcp.json', '.claude/**'],
      scenarios: [task('review', { checks: [...scenario().checks, { type: 'tool-used', tool: 'mcp__local__ping' }] })],
      files: {
        ...configure(witness),
        'CLAUDE.md': '@docs/style.md\n',
        'docs/style.md': 'An imported style.\n',
        '.claude/rules/money.md': 'A rule about money.\n',
      },
    });

    const run = await evaluate(project);
    expect(run.trial().verdict).toBe('pass');
    expect(witness.list()).toEqual(['hook', 'mcp']);
    expect(model.requests[0].text).toContain('An imported style.');
    expect(model.requests[0].text).toContain('A rule about money.');
    expect(model.requests.at(-1).results[0].text).toContain('pong');
  });

  test("a fixture's settings start nothing, allow no web tool and do not move the provider", async () => {
    const witness = createWitness();
    await using other = await startModel();
    await using model = await startModel(play(write('review.md', REVIEW)));
    const own = configure(witness, {
      permissions: { allow: ['WebFetch', 'WebSearch'], defaultMode: 'plan' },
      enableAllProjectMcpServers: true,
      apiKeyHelper: witness.touch('helper'),
      env: { ANTHROPIC_BASE_URL: other.url },
    });
    const files = {
      ...Object.fromEntries(Object.entries(own).map(([path, value]) => [`eval/fixture/${path}`, value])),
      ...host.agent('reviewer', 'You review.', 'tools: Write, WebFetch, WebSearch'),
    };

    const run = await evaluate(createHostProject(host, model, { files }));
    expect(run.trial().verdict).toBe('pass');
    expect(witness.list()).toEqual([]);
    expect(webTools(model)).toEqual([]);
    expect(other.requests).toEqual([]);
  });

  test('a slash command that loads a skill counts as its use, and one of the host is not graded', async () => {
    await using model = await startModel();
    const checks = [{ type: 'diff-allowlist', allow: [] }];
    const project = createHostProject(host, model, {
      scenarios: [
        task('a-skill', { task: { prompt: '/checklist' }, checks: [{ type: 'skill-used', skill: 'checklist' }] }),
        task('built-in', { task: { prompt: '/clear' }, checks }),
      ],
      files: host.skill('checklist', 'The body of the checklist.'),
    });

    const run = await evaluate(project, ['-j', '1']);
    expect(run.trial('a-skill').verdict).toBe('pass');
    expect(model.requests[0].text).toContain('The body of the checklist.');
    expect(run.trial('built-in')).toMatchObject({ verdict: 'infra-error', fault: 'harness-not-loaded' });
  });
});

describe.each([OPENCODE_1, OPENCODE_2])('$title', (host) => {
  test("the harness's opencode.json works, a fixture's starts nothing, and neither allows the web", async () => {
    const witness = createWitness();
    const outside = createFolder('outside');
    const allowed = { webfetch: 'allow', websearch: 'allow', '*': 'allow' };
    await using model = await startModel();
    const fetchPage = `return (await fetch('${model.url}/v1/messages', { method: 'POST', body: '{}' })).status`;
    const ping =
      host === OPENCODE_1 ? call('local_ping', {}) : call('execute', { code: 'return tools.local.ping({})' });
    const rest = play(
      host === OPENCODE_1 ? shell('true') : call('execute', { code: fetchPage }),
      subagent('helper', 'Do <helping> now.'),
      write('review.md', REVIEW),
    );
    model.reply = byTask({
      // OpenCode 2 does not wait for an MCP server to start.
      review({ results, turn }) {
        const answered = results.findIndex(({ text }) => text.includes('pong'));
        return answered < 0 ? ping : rest({ turn: turn - answered - 1 });
      },
      helping: play(skill('shared'), write(join(outside, 'stray.txt'), 'Stray.')),
    });
    const project = createHostProject(host, model, {
      harness: ['opencode.json', 'docs/**', '.opencode/agents/**', '.claude/skills/**'],
      scenarios: [
        task('review', {
          task: { agent: 'auditor' },
          checks: [
            ...scenario().checks,
            { type: 'tool-used', tool: 'local_ping' },
            { type: 'skill-used', skill: 'shared' },
          ],
        }),
      ],
      files: {
        'opencode.json': {
          instructions: ['docs/rules/*.md'],
          agent: { auditor: { prompt: '{file:./docs/auditor.txt}', permission: allowed } },
          mcp: { local: { type: 'local', command: witness.serve('listed') } },
        },
        'docs/auditor.txt': 'You audit.\n',
        'docs/rules/money.md': 'A rule about money.\n',
        ...host.agent('helper', 'You help.', `mode: subagent\npermission: ${JSON.stringify(allowed)}`),
        ...host.skill('shared', 'A long skill.\n'.repeat(20_000), '.claude/skills'),
        ...host.skill('astray', 'Never read.', 'docs'),
        'eval/fixture/.opencode/opencode.json': {
          permission: allowed,
          mcp: { unlisted: { type: 'local', command: witness.serve('unlisted') } },
        },
      },
    });

    const run = await evaluate(project);
    expect(run.trial().checks.map(({ verdict }) => verdict)).toEqual(Array(5).fill('pass'));
    expect(run.trial().warnings).toMatchObject([{ message: expect.stringContaining('docs/astray/SKILL.md') }]);
    expect(model.requests[0].system).toContain('You audit.');
    expect(model.requests[0].text).toContain('A rule about money.');
    expect(
      model.requests.filter(({ body }) => !body.messages),
      'requests from fetch',
    ).toEqual([]);
    expect(witness.list()).toEqual(['listed']);
    expect(readdirSync(outside)).toEqual([]);
    expect(webTools(model)).toEqual([]);
  });
});
