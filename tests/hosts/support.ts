import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLAUDE_CODE, CODEX, COPILOT, GEMINI, OPENCODE_1 } from '../support/hosts.ts';
import { shell, USAGE_LIMIT } from '../support/model.ts';
import { createFolder, scenario, writeFiles } from '../support/project.ts';

export const REVIEW = 'invoiceTotal ignores quantity.\n';
export const STORED_KEY = 'stored-login-8c2e6a0d4b1f';

export const KILL_HOST = shell(`node -e 'process.kill(process.argv[1], 9)' $PPID; sleep 5`);

/** Codex knows a spent account by the error's type. */
export const spendAccount = (host) => ({ ...USAGE_LIMIT, ...(host === CODEX && { type: 'usage_limit_reached' }) });

/** A scenario for the reviewer whose prompt names it, so that a model can tell it from the others. */
export function task(name, changes = {}) {
  return scenario({ name, ...changes, task: { agent: 'reviewer', prompt: `Do <${name}> now.`, ...changes.task } });
}

export const ran = (matches, more) => ({ type: 'tool-used', tool: 'shell', matches, ...more });

/** A model's reply for each scenario or subagent, by the name in its prompt. */
export function byTask(replies) {
  return (request) => replies[/<([\w-]+)> now/.exec(request.user)[1]](request);
}

/** Replaces the project's key with a login that is stored as the host itself stores it. */
export async function storeLogin(host, project) {
  delete project.env[host.keyVariable];
  if (host === CLAUDE_CODE) {
    const claudeAiOauth = {
      accessToken: STORED_KEY,
      refreshToken: 'stored-refresh-5d7f9b1a3c',
      expiresAt: Date.now() + 86_400_000,
      scopes: ['user:inference'],
      subscriptionType: 'max',
    };
    writeFiles(project.home, { '.claude/.credentials.json': { claudeAiOauth } });
  } else if (host === OPENCODE_1) {
    writeFiles(project.home, { '.local/share/opencode/auth.json': { anthropic: { type: 'api', key: STORED_KEY } } });
  } else if (host === CODEX) {
    writeFiles(project.home, { '.codex/auth.json': { auth_mode: 'apikey', OPENAI_API_KEY: STORED_KEY } });
  } else if (host === GEMINI) {
    writeFiles(project.home, { '.gemini/.env': `GEMINI_API_KEY=${STORED_KEY}\n` });
  } else if (host === COPILOT) {
    // Its stored login is good only for GitHub's own servers.
    project.env[host.keyVariable] = STORED_KEY;
  } else {
    const value = { type: 'key', key: STORED_KEY };
    await project.exec(host.program(), ['auth', 'import', '--standalone'], {
      input: JSON.stringify([{ id: 'cred_1', integrationID: 'anthropic', label: 'default', active: true, value }]),
      env: { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_AUTOUPDATE: '1' },
      cwd: project.home,
      reject: true,
    });
  }
}

/** Runs `eval --json`, and adds ways to look at what it stored. */
export async function evaluate(project, args = [], options = {}) {
  const result = await project.json(['eval', ...args], options);
  const folder = join(project.root, 'content/runs', result.json.runId);
  const trial = (name = 'review', i = 0) => result.json.scenarios[name].trials.find((one) => one.i === i);
  const evidence = (stored) => readFileSync(join(folder, stored.file), 'utf8');
  const events = (name) =>
    evidence(trial(name).transcript)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { ...result, folder, trial, evidence, events };
}

/** Without the one that Codex gives for any skill. */
export const listWarnings = ({ warnings = [] }) =>
  warnings.filter(({ code }) => code !== 'skill-description-not-shown');

export function listFiles(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

/** A stdio MCP server with one tool, `ping`. Its argument, if any, is a file that it creates when it starts. */
export const MCP_SERVER = `
if (process.argv[2]) require('node:fs').writeFileSync(process.argv[2], '');
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'test', version: '1' } },
    'tools/list': { tools: [{ name: 'ping', description: 'Answers.', inputSchema: { type: 'object', properties: {} } }] },
    'tools/call': { content: [{ type: 'text', text: 'pong' }] },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: 'No such method' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});
`;

/** Commands that leave a file in `started`, to show what the host ran. Only under `--no-isolate` can a session reach it. */
export function createWitness() {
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

export const webTools = (model) => model.requests.flatMap(({ tools }) => tools).filter((name) => /^web/i.test(name));

export const inSample = (name, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`eval/review.samples/${name}/${path}`, content]));
