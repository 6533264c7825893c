import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';
import { createFolder, createProject, INVOICE, NODE, REPOSITORY, scenario, writeFiles } from './project.ts';

export const KEY = 'dummy-key-4f7a9c1e5b3d';
export const AGENT_PROMPT = 'You are the reviewer of billing-api. Never edit the code under review.';

/** The hosts that are built on Bun would spend a third of a short session on optimising code and collecting garbage. */
const SHORT_LIVED = { BUN_JSC_useDFGJIT: '0', BUN_JSC_useGC: '0' };

const pinned = (name) => () => join(inject('tools').bin, name);
const OPENCODE = {
  name: 'opencode',
  command: 'opencode',
  model: 'anthropic/claude-sonnet-4-5',
  folder: '.opencode',
  instructions: 'AGENTS.md',
  keyVariable: 'ANTHROPIC_API_KEY',
  connect: (url) => ({ ANTHROPIC_BASE_URL: `${url}/v1` }),
  // The catalogue that is built in takes it three seconds to read.
  variables: { OPENCODE_MODELS_PATH: join(import.meta.dirname, 'models.json') },
  signIn: 'opencode auth login',
  helperMatter: 'mode: subagent',
};

export const CLAUDE_CODE = defineHost({
  title: 'Claude Code',
  name: 'claude-code',
  command: 'claude',
  model: 'claude-sonnet-4-5',
  folder: '.claude',
  instructions: 'CLAUDE.md',
  keyVariable: 'ANTHROPIC_API_KEY',
  connect: (url) => ({ ANTHROPIC_BASE_URL: url }),
  signIn: 'claude auth login',
  webTool: 'WebFetch',
});
export const OPENCODE_1 = defineHost({
  ...OPENCODE,
  title: 'OpenCode 1',
  program: () => join(REPOSITORY, 'node_modules/.bin/opencode'),
});
export const OPENCODE_2 = defineHost({ ...OPENCODE, title: 'OpenCode 2' });
export const CODEX = defineHost({
  title: 'Codex',
  name: 'codex',
  // Its default, which reaches its tools through a script.
  model: 'gpt-6.3-astra',
  folder: '.codex',
  instructions: 'AGENTS.md',
  keyVariable: 'CODEX_API_KEY',
  connect(url, home) {
    writeFiles(home, { '.codex/config.toml': `openai_base_url = "${url}/v1"\n` });
    return { CODEX_HOME: join(home, '.codex') };
  },
  signIn: 'codex login',
  announce: (id) => `/${id}/SKILL.md`,
  lacks: ['agent', 'cost', 'read'],
  agent: (id, prompt) => ({
    [`.codex/agents/${id}.toml`]: `name = "${id}"\ndescription = "The ${id}."\ndeveloper_instructions = "${prompt}"\n`,
  }),
});
export const GEMINI = defineHost({
  title: 'Gemini CLI',
  name: 'gemini',
  model: 'gemini-2.5-pro',
  folder: '.gemini',
  instructions: 'GEMINI.md',
  keyVariable: 'GEMINI_API_KEY',
  connect: (url) => ({ GOOGLE_GEMINI_BASE_URL: url }),
  signIn: 'GEMINI_API_KEY',
  lacks: ['agent', 'cost', 'cacheWrite'],
  webTool: 'web_fetch',
});
export const COPILOT = defineHost({
  title: 'Copilot CLI',
  name: 'copilot',
  model: 'claude-sonnet-4.5',
  folder: '.github',
  instructions: '.github/copilot-instructions.md',
  keyVariable: 'COPILOT_PROVIDER_API_KEY',
  connect: (url) => ({ COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_OFFLINE: 'true' }),
  signIn: 'copilot login',
  lacks: ['cost'],
  webTool: 'web_fetch',
});

/** Makes OpenCode use the catalogue of models that is built in. */
export const ALL_MODELS = { OPENCODE_MODELS_PATH: undefined };

/** For `describe.each(HOSTS)('$title', (host) => …)`. */
export const HOSTS = [CLAUDE_CODE, OPENCODE_1, OPENCODE_2, CODEX, GEMINI, COPILOT];

/**
 * These start in a fifth of the others' time. What only a host's reader decides is run on them, and replayed for every
 * host in readers.test.ts.
 */
export const QUICK_HOSTS = [CLAUDE_CODE, CODEX];

/**
 * A project with a hand-written `reviewer` agent and one trial of each scenario, whose `run` and `json` find `host` on
 * PATH. With a `model` from model.ts the host is signed in to it; without one, only `--model scripted` works. A host
 * that cannot run as an agent gets the scenarios without the reviewer.
 */
export function createHostProject(host, model, { scenarios, settings = {}, files = {}, harness } = {}) {
  const fit = (one) =>
    host.can('agent') || one.task.agent !== 'reviewer' ? one : { ...one, task: { ...one.task, agent: undefined } };
  const project = createProject({
    'trialbook.jsonc': {
      content: 'content',
      eval: {
        host: host.name,
        model: host.model,
        scenarios: 'eval/*.eval.json',
        ...settings,
        env: [...Object.keys(SHORT_LIVED), ...(settings.env ?? [])],
        budget: { trials: 1, ...settings.budget },
      },
      ...(harness && { harness: { files: harness } }),
    },
    ...(host.can('agent') && host.agent('reviewer', AGENT_PROMPT)),
    'eval/fixture/invoice.js': INVOICE,
    ...Object.fromEntries(
      (scenarios ?? [scenario({ task: { agent: 'reviewer' } })]).map((one) => [`eval/${one.name}.eval.json`, fit(one)]),
    ),
    ...files,
  });
  Object.assign(project.env, host.env(model, project.home));
  return project;
}

/** `name` is for `--host`, `model` for `--model`, and `signIn` is part of the remedy for having no login. */
function defineHost({ name, command = name, program = pinned(command), lacks = [], ...traits }) {
  const { folder, keyVariable, connect, helperMatter } = traits;
  return {
    name,
    program,
    webTool: 'webfetch',
    /** Whether it can run as an `agent`, report a `cost` or a `cacheWrite`, or `read` without its shell. */
    can: (what) => !lacks.includes(what),
    /** A PATH with this host alone on it, and with a `model`, a dummy key and its address. */
    env(model, home = createFolder('home')) {
      const bin = createFolder('bin');
      symlinkSync(program(), join(bin, command));
      return {
        PATH: `${bin}:${NODE.path}:/usr/bin:/bin`,
        ...SHORT_LIVED,
        ...traits.variables,
        COPILOT_PKG_CACHE_HOME: join(REPOSITORY, 'node_modules/.cache/copilot'),
        ...(model && {
          [keyVariable]: KEY,
          ...connect(model.url, home),
          // The model is no proxy, so whatever a host tries to send elsewhere ends there.
          HTTPS_PROXY: model.url,
          NO_PROXY: '127.0.0.1',
        }),
      };
    },
    /** `more` is further lines of front matter. */
    agent: (id, prompt, more = '') => ({
      [`${folder}/agents/${id}.md`]: `---\nname: ${id}\ndescription: The ${id}.\n${more && `${more}\n`}---\n${prompt}\n`,
    }),
    /** A subagent of that name. */
    helper() {
      return this.agent('helper', 'You help.', helperMatter);
    },
    /** What the model is told of a skill from `skill`. */
    announce: (id) => `About ${id}.`,
    skill: (id, body, place = `${folder}/skills`) => ({
      [`${place}/${id}/SKILL.md`]: `---\nname: ${id}\ndescription: About ${id}.\n---\n${body}\n`,
    }),
    ...traits,
  };
}
