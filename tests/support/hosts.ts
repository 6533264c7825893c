import { symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inject } from 'vitest';
import { createFolder, createProject, INVOICE, REPOSITORY, scenario } from './project.ts';

export const KEY = 'dummy-key-4f7a9c1e5b3d';
export const AGENT_PROMPT = 'You are the reviewer of billing-api. Never edit the code under review.';

export const CLAUDE_CODE = defineHost('Claude Code', 'claude-code', () => join(inject('tools').bin, 'claude'));
export const OPENCODE_1 = defineHost('OpenCode 1', 'opencode', () => join(REPOSITORY, 'node_modules/.bin/opencode'));
export const OPENCODE_2 = defineHost('OpenCode 2', 'opencode', () => join(inject('tools').bin, 'opencode'));

/** For `describe.each(HOSTS)('$title', (host) => …)`. */
export const HOSTS = [CLAUDE_CODE, OPENCODE_1, OPENCODE_2];

/**
 * A project with a hand-written `reviewer` agent and one trial of each scenario, whose `run` and `json` find `host` on
 * PATH. With a `model` from model.ts the host is signed in to it; without one, only `--model scripted` works.
 */
export function createHostProject(host, model, { scenarios, settings = {}, files = {}, harness } = {}) {
  const project = createProject({
    'trialbook.jsonc': {
      content: 'content',
      eval: {
        host: host.name,
        model: host.model,
        scenarios: 'eval/*.eval.json',
        ...settings,
        budget: { trials: 1, ...settings.budget },
      },
      ...(harness && { harness: { files: harness } }),
    },
    ...host.agent('reviewer', AGENT_PROMPT),
    'eval/fixture/invoice.js': INVOICE,
    ...Object.fromEntries(
      (scenarios ?? [scenario({ task: { agent: 'reviewer' } })]).map((one) => [`eval/${one.name}.eval.json`, one]),
    ),
    ...files,
  });
  Object.assign(project.env, host.env(model));
  return project;
}

function defineHost(title, name, program) {
  const isClaude = name === 'claude-code';
  const folder = isClaude ? '.claude' : '.opencode';
  return {
    title,
    /** For `--host`. */
    name,
    /** For `--model`. */
    model: isClaude ? 'claude-sonnet-4-5' : 'anthropic/claude-sonnet-4-5',
    folder,
    instructions: isClaude ? 'CLAUDE.md' : 'AGENTS.md',
    program,
    /** A PATH with this host alone on it, and with a `model`, a dummy key and its address. */
    env(model) {
      const bin = createFolder('bin');
      symlinkSync(program(), join(bin, isClaude ? 'claude' : 'opencode'));
      return {
        PATH: `${bin}:${dirname(process.execPath)}:/usr/bin:/bin`,
        ...(model && {
          ANTHROPIC_API_KEY: KEY,
          ANTHROPIC_BASE_URL: isClaude ? model.url : `${model.url}/v1`,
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
    skill: (id, body, place = `${folder}/skills`) => ({
      [`${place}/${id}/SKILL.md`]: `---\nname: ${id}\ndescription: About ${id}.\n---\n${body}\n`,
    }),
  };
}
