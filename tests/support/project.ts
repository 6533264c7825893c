import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { inject } from 'vitest';

export const REPOSITORY = join(import.meta.dirname, '..', '..');

/** The bundle that tests/support/bundle.ts makes of today's sources. Unit tests have none. */
const BUNDLE = inject('bundle') ?? join(inject('scratch'), 'no bundle: name this file *.cli.test.ts');

/** From tests/support/node.ts, and `path` leads to it and to npm. */
export const NODE = inject('node') ?? { flags: [], path: dirname(process.execPath) };

export const CLI = join(BUNDLE, 'main.js');

/** A new folder, which folders.ts removes when this file's tests end. */
export function createFolder(name = 'folder') {
  const parent = join(inject('scratch'), String(process.pid));
  mkdirSync(parent, { recursive: true });
  return realpathSync(mkdtempSync(join(parent, `${name}-`)));
}

/** Strings and buffers are written as they are, other values as JSON. A text that starts with `#!` is executable. */
export function writeFiles(root, files) {
  for (const [path, value] of Object.entries(files)) {
    const content = typeof value === 'string' || value instanceof Uint8Array ? value : JSON.stringify(value, null, 2);
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 });
  }
}

/**
 * Writes a tiny project, and runs the real CLI in it with an empty environment and a HOME of its own. The project's path
 * has a space and an accent. `run` returns execa's subprocess, which never rejects.
 */
export function createProject(files = {}) {
  const parent = createFolder('project');
  const [root, home, temp] = ['mon projét', 'home', 'tmp'].map((name) => join(parent, name));
  for (const folder of [root, home, temp]) mkdirSync(folder);
  writeFiles(root, files);
  const env = {
    PATH: `${NODE.path}:/usr/local/bin:/usr/bin:/bin`,
    HOME: home,
    TMPDIR: temp,
    LANG: 'C.UTF-8',
    NODE_COMPILE_CACHE: join(BUNDLE, 'cache'),
  };
  const exec = (program, args, options = {}) =>
    execa(program, args, { cwd: root, reject: false, extendEnv: false, ...options, env: { ...env, ...options.env } });
  const run = (args, options) => exec(process.execPath, [...NODE.flags, CLI, ...args], options);
  return {
    root,
    home,
    temp,
    env,
    exec,
    run,
    write: (more) => writeFiles(root, more),
    read: (path) => readFileSync(join(root, path), 'utf8'),
    git: (...args) =>
      exec('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.org', ...args], { reject: true }),
    /** Runs a command with `--json`, and adds what it printed as `json`. */
    async json(args, options) {
      const result = await run([...args, '--json'], options);
      if (!result.stdout) throw new Error(`trialbook ${args[0]} exited ${result.exitCode}:\n${result.stderr}`);
      return { ...result, json: JSON.parse(result.stdout) };
    },
  };
}

export const INVOICE =
  'export function invoiceTotal(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n';

export const WRITE_REVIEW = 'echo "invoiceTotal ignores quantity." > review.md';

/** A scenario document for the invoice review. `changes` replaces its keys, and `changes.task` those of its task. */
export function scenario(changes = {}) {
  return {
    version: '0.1',
    name: 'review',
    checks: [
      { type: 'file-contains', path: 'review.md', pattern: 'invoiceTotal' },
      { type: 'file-contains', path: 'review.md', pattern: 'quantity' },
      { type: 'diff-allowlist', allow: ['review.md'] },
    ],
    ...changes,
    task: { fixture: 'eval/fixture', prompt: 'Review invoice.js into review.md.', ...changes.task },
  };
}

/** A project whose host is the shell script `agent`, with one trial of each scenario. Runs go in `content/runs`. */
export function createShellProject({ agent = WRITE_REVIEW, scenarios = [scenario()], settings = {}, files = {} } = {}) {
  return createProject({
    'trialbook.jsonc': {
      content: 'content',
      eval: { host: 'shell', scenarios: 'eval/*.eval.json', ...settings, budget: { trials: 1, ...settings.budget } },
      hosts: { shell: { command: ['sh', '{root}/agent.sh'] } },
      harness: { files: ['AGENTS.md'] },
    },
    'agent.sh': agent,
    'AGENTS.md': 'Report defects. Do not fix them.\n',
    'eval/fixture/invoice.js': INVOICE,
    ...Object.fromEntries(scenarios.map((document) => [`eval/${document.name}.eval.json`, document])),
    ...files,
  });
}
