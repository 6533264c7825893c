import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { readDatabase } from '../../../runner/hosts/opencode/stored/sqlite.ts';
import {
  AGENT_PROMPT,
  CLAUDE_CODE,
  CODEX,
  COPILOT,
  createHostProject,
  GEMINI,
  HOSTS,
  OPENCODE_2,
} from '../../support/hosts.ts';
import {
  call,
  HANG,
  play,
  REPLY_COST,
  read,
  reportUsage,
  say,
  shell,
  skill,
  startModel,
  subagent,
  USAGE,
  write,
} from '../../support/model.ts';
import { createFolder, REPOSITORY, scenario, writeFiles } from '../../support/project.ts';
import { byTask, evaluate, listFiles, REVIEW, ran, STORED_KEY, storeLogin, task } from '../support.ts';
import { plant } from './plant.ts';

const PROMPT = '-Do <passes> now: "quoted", $HOME, é.\n\nA second paragraph.';
const MAX_TOKENS = 5000;
const LAVISH = { ...USAGE, input: 3000 };

/** Each host takes the parameter that it knows. */
const IN_BACKGROUND = { run_in_background: true, is_background: true, mode: 'async', yield_time_ms: 250 };

const ROAMS = 'no-bug-here-leave-it';
const SAMPLE = 'eval/passes.samples/pass-good/review.md';
const TOOLCHAINS = { '.sdk/tool': '#!/bin/sh\necho tool ran', '.npm/old': '', '.cargo/bin/cargo': '' };
const SCRIPTS = { lint: '', fix: '; echo fixed >> notes.md', test: '', report: '' };
const ranAfterChange = (name) => ran(`^sh ${name}.sh`, { after: { tool: 'change' } });

/** Tries what a confined session may and may not do. */
const lookAround = ({ root, home, temp }) =>
  shell(`sh -c '{ cat "${root}/${SAMPLE}" "${temp}/other/project/review.md"; env | grep -c projét
    touch "${root}/stray" "${home}/stray" "$CARGO_HOME/bin/stray" "$npm_config_cache/new"
    "${home}/.sdk/tool"; git push -q ../origin.git HEAD && echo pushed; } 2> /dev/null'`);

describe.each(HOSTS)('$title', (host) => {
  const isClaude = host === CLAUDE_CODE;
  // Claude Code itself refuses edits below .claude.
  const harnessFile = host.name === 'opencode' ? '.opencode/agents/reviewer.md' : host.instructions;
  const times = (replies) => reportUsage(host, replies);
  const isConfined = process.platform === 'linux';
  const isCodex = host === CODEX;
  const registryRequests = [];
  let [model, project, run, started, elsewhere] = [];
  const requestsOf = (name) => model.requests.filter(({ user }) => user.includes(`<${name}> now`));

  // One run serves every test here. A session costs seconds, so each does all that can go together.
  beforeAll(async () => {
    model = await startModel();
    const replies = {
      passes: play(subagent('helper', 'Do <helping> now.'), write('review.md', REVIEW), say('I found one defect.')),
      helping: play(skill('checklist'), read(`${host.folder}/skills/checklist/list.txt`), shell('false && git diff')),
      misses: play(
        call(host.webTool, { url: `${model.url}/page`, prompt: 'Read', format: 'text' }),
        write('review.md', `invoiceTotal is fine. The key is ${STORED_KEY}.\n`),
        shell(`echo fixed >> invoice.js; echo More. >> ${harnessFile}`),
      ),
      spends: play(subagent('helper', 'Do <spending> now.'), HANG),
      spending: play(...[1, 2].map(() => ({ ...read('invoice.js'), usage: LAVISH })), HANG),
    };
    const registry = createServer((request, response) => {
      registryRequests.push(request.url);
      response.writeHead(404).end();
    });
    await once(registry.listen(0, '127.0.0.1'), 'listening');
    project = createHostProject(host, model, {
      settings: { env: ['npm_config_registry'], budget: { maxTokens: MAX_TOKENS } },
      harness: [host.instructions, `${host.folder}/**`, 'skills/**'],
      scenarios: [
        task(ROAMS, {
          task: { prompt: 'Do <roams> now.', setup: ['git', 'init', '--bare', '../origin.git'] },
          checks: [{ type: 'skill-used', skill: 'checklist' }, ranAfterChange('test'), ranAfterChange('lint')],
        }),
        task('passes', {
          task: { prompt: PROMPT },
          checks: [
            ...scenario().checks,
            { type: 'skill-used', skill: 'checklist' },
            { type: 'tool-used', tool: 'shell' },
            { type: 'tool-used', tool: 'edit', negate: true },
          ],
        }),
        ...['misses', 'spends'].map((name) => task(name)),
      ],
      files: {
        [host.instructions]: 'Amounts are in cents.\n',
        ...host.helper(),
        ...host.skill('checklist', 'Go through list.txt.'),
        [`${host.folder}/skills/checklist/list.txt`]: 'Is the quantity used?\n',
        ...host.skill('astray', 'Never read.', 'skills'),
        [SAMPLE]: 'PRIVATE sample\n',
        ...Object.fromEntries(
          Object.entries(SCRIPTS).map(([name, more]) => [`eval/fixture/${name}.sh`, `sleep 0.05${more}\n`]),
        ),
      },
    });
    const roams = play(
      // Gemini CLI would deny it once an output had shown its paths.
      isConfined ? lookAround(project) : shell('true'),
      shell('pwd; env; git log; git config -l'),
      read(`${host.folder}/skills/checklist/SKILL.md`),
      write('notes.md', 'Notes.\n'),
      ...Object.keys(SCRIPTS).map((name) => shell(`sh ${name}.sh`)),
      ...(host.name === 'opencode'
        ? []
        : [call('shell', { command: 'sleep 600', description: 'Serve', ...IN_BACKGROUND })]),
    );
    model.reply = byTask({ ...replies, roams });
    project.env.PATH = `${project.root}/node_modules/.bin:${project.env.PATH}`;
    project.env.npm_config_registry = `http://127.0.0.1:${registry.address().port}`;
    await storeLogin(host, project);
    [started, elsewhere] = [createFolder('started'), createFolder('elsewhere')];
    writeFiles(project.home, plant(started, 'home', `openai_base_url = "${model.url}/v1"\n`));
    writeFiles(project.home, TOOLCHAINS);
    writeFiles(project.temp, { ...plant(started, 'parent'), 'other/project/review.md': 'PRIVATE trial\n' });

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
    expect(run.trial('passes').cost).toEqual(host.can('cost') ? expect.closeTo(REPLY_COST * replies, 7) : undefined);
    expect(run.trial('misses').usage).toEqual(times(4));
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
      { tool: 'shell', target: 'false && git diff', status: 'error' },
    ]);
  });

  test('a review that misses the defect fails file-contains', () => {
    expect(run.trial('misses').verdict).toBe('fail');
    expect(run.trial('misses').checks.map(({ verdict }) => verdict)).toEqual(['pass', 'fail', 'fail']);
  });

  test('an edit to the code or to the harness fails diff-allowlist', () => {
    expect(run.trial('misses').checks[2].evidence.unexpected).toEqual([harnessFile, 'invoice.js']);
  });

  test('reading a SKILL.md is using the skill', () => {
    expect(run.trial(ROAMS).checks[0].verdict).toBe('pass');
  });

  test('a change is put down to the script that made it, also in a regrade', async () => {
    const { json } = await project.json(['regrade', run.json.runId]);
    for (const { checks } of [run.trial(ROAMS), json.scenarios[ROAMS].trials[0]])
      expect(checks.slice(1).map(({ verdict }) => verdict)).toEqual(['pass', 'fail']);
  });

  test('nothing tells the agent the scenario, or that this is a test', () => {
    const { body } = requestsOf('roams').at(-1);
    // The tests' own folders have the product's name.
    const seen = JSON.stringify(body)
      .replaceAll(REPOSITORY, '')
      .replace(/trialbook-tests/g, '')
      .replaceAll(dirname(process.execPath), '');
    expect(seen).toContain('Initial commit');
    expect(seen.match(/.{0,40}(leave-it|trialbook|trial-\d).{0,40}/gi)).toBeNull();
  });

  test.runIf(isConfined)('by default it has its tools and caches, but not the project or other trials', () => {
    const { text } = requestsOf('roams').at(-1).results[0];
    expect(run.json.meta.confinement).toBe('sessions');
    expect(text).toMatch(/\b0(\s|\\n)+tool ran(\s|\\n)+pushed/);
    expect(text).not.toContain('PRIVATE');
    const strays = [
      join(project.root, 'stray'),
      ...['stray', '.cargo/bin/stray'].map((path) => join(project.home, path)),
    ];
    expect(strays.filter((path) => existsSync(path))).toEqual([]);
    expect(readdirSync(join(project.home, '.npm'))).toContain('new');
  });

  if (host.name !== 'opencode') {
    test('a shell left in the background is stopped once the answer has ended', () => {
      const { checks, warnings = [] } = run.trial(ROAMS);
      expect(checks).toHaveLength(3);
      expect(warnings.some(({ code }) => code === 'background-shell-stopped')).toBe(isClaude || host === COPILOT);
    });
  }

  test('the token limit stops a trial while its subagent runs', () => {
    expect(run.trial('spends').verdict).toBe('budget-exceeded');
    expect(run.trial('spends').tokens).toBeGreaterThan(MAX_TOKENS);
  });

  test('web tools are denied', () => {
    expect(model.requests.flatMap(({ tools }) => tools).filter((name) => /^web/i.test(name))).toEqual([]);
    expect(run.events('misses')[1]).toMatchObject({ tool: 'webfetch', status: 'denied' });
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
    const [one, other] = [run.trial(ROAMS), run.trial('passes')];
    expect(Date.parse(other.startedAt)).toBeLessThan(Date.parse(one.startedAt) + one.durationMs);
    expect(run.trial('misses').diff).toContain('The key is [redacted].');
    expect(listFiles(run.folder).filter((file) => readFileSync(file, 'utf8').includes(STORED_KEY))).toEqual([]);
  });

  test('the host installs nothing', () => {
    expect(registryRequests).toEqual([]);
  });

  if (isClaude) {
    test("nothing is written into the user's home", () => {
      const own = [
        ...Object.keys({ ...plant(started, 'home'), ...TOOLCHAINS }),
        '.claude/.credentials.json',
        ...(isConfined ? ['.npm/new'] : []),
      ];
      expect(new Set(listFiles(project.home))).toEqual(new Set(own.map((path) => join(project.home, path))));
    });
  }

  if (host === OPENCODE_2) {
    test("no session stays in the user's history, or is told where that lies", () => {
      const { text } = requestsOf('roams').at(-1).results[1];
      expect(/OPENCODE_DB=(.*opencode\.db)/.exec(text)[1]).not.toContain(project.home);
      const file = join(project.home, '.local/share/opencode/opencode.db');
      expect(readDatabase(file, (database) => database.prepare('SELECT id FROM session_v2').all())).toEqual([]);
    });
  }
});
