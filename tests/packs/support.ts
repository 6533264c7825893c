import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { createFolder, createProject, INVOICE, scenario, WRITE_REVIEW } from '../support/project.ts';

export const NAME = '@acme/review';
export const MISSION = 'Report defects, and fix none of them.';

export const manifest = (changes = {}) => ({
  name: NAME,
  version: '1.0.0',
  description: 'Reviews invoices.',
  atlante: { format: 1 },
  files: ['atlante.jsonc', 'eval'],
  ...changes,
});

export const preset = (mission = MISSION, suite = {}) => ({
  $schema: 'https://atlante.sh/schema/v0.2/schema.json',
  agents: { reviewer: { description: 'Reviews code.', identity: 'You review code.', mission } },
  eval: { scenarios: 'eval/*.eval.json', report: 'eval/report.json', ...suite },
});

export const SCENARIOS = {
  'eval/review.eval.json': scenario({ task: { agent: 'reviewer' } }),
  'eval/strict.eval.json': scenario({
    name: 'strict',
    task: { agent: 'reviewer', setup: ['touch', 'ready'] },
    checks: [
      { type: 'command', run: ['grep', '-q', 'quantity', 'review.md'] },
      { type: 'file-unchanged', path: 'invoice.js' },
    ],
  }),
};

/** A pack with one agent and two scenarios, and no report yet. */
export const packFiles = (files = {}) => ({
  'package.json': manifest(),
  'atlante.jsonc': preset(),
  'README.md': '# Review\n\nFinds what an invoice forgets.\n',
  'eval/fixture/invoice.js': INVOICE,
  ...SCENARIOS,
  ...files,
});

/** The pack as its author has it. The host is a shell script that passes trial 0 of each scenario and fails trial 1. */
export function createAuthor(files = {}) {
  return createProject(
    packFiles({
      'trialbook.jsonc': {
        eval: { host: 'shell', budget: { trials: 2 } },
        hosts: { shell: { command: ['sh', '{root}/agent.sh'] } },
        harness: { files: ['.opencode/agents/*.md'] },
      },
      'agent.sh': `if [ "$TRIALBOOK_TRIAL" = 0 ]; then ${WRITE_REVIEW}; else echo "It looks fine." > review.md; fi; echo Done.`,
      ...files,
    }),
  );
}

/** The same, after `eval` and `packs attach`. */
export async function createAttached(files) {
  const author = createAuthor(files);
  await author.run(['build']);
  await author.run(['eval']);
  await author.run(['packs', 'attach', 'latest'], { reject: true });
  return author;
}

/** A project that lists packs. Its registry is a closed port of loopback unless a test names another. */
export function createReader(packs, files = {}) {
  const reader = createProject(files);
  reader.env.npm_config_fetch_retries = '0';
  writeFileSync(join(reader.home, '.npmrc'), 'registry=http://127.0.0.1:1/\n');
  const stored = (name) => `content/packs/${name.replace('/', '+')}`;
  const list = (entries) => reader.write({ 'trialbook.jsonc': { content: 'content', packs: entries } });
  list(packs);
  return {
    ...reader,
    list,
    sync: () => reader.run(['packs', 'sync']),
    stored: (name = NAME) => join(reader.root, stored(name)),
    record: (name = NAME) => JSON.parse(reader.read(`${stored(name)}/pack.json`)),
    snapshot: (version = '1.0.0', name = NAME) => JSON.parse(reader.read(`${stored(name)}/${version}/snapshot.json`)),
    /** Changes the report of the pack in ./pack. */
    editReport(edit) {
      const report = JSON.parse(reader.read('pack/eval/report.json'));
      edit(report);
      reader.write({ 'pack/eval/report.json': report });
    },
  };
}

/** A reader with a copy of an author's pack in ./pack. */
export function createReaderOf(author) {
  const reader = createReader(['./pack']);
  cpSync(author.root, join(reader.root, 'pack'), { recursive: true });
  return reader;
}

export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, value]) => [`${folder}/${path}`, value]));

/** The text of every file below a folder, and with `times`, when each was written. */
export function readTree(folder, times = false) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  const read = (file) => (times ? statSync(file).ctimeMs : '') + readFileSync(file, 'utf8');
  return Object.fromEntries(paths.sort().map((path) => [path, read(join(folder, path))]));
}

/** A tarball of `files` under package/, then of `entries`, whose headers are written as they are given. */
export function createTarball(files, entries = []) {
  const all = [...Object.entries(under('package', files)).map(([path, content]) => ({ path, content })), ...entries];
  const blocks = all.flatMap(({ content = '', ...fields }) => {
    const body = Buffer.from(
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
    const block = Buffer.alloc(512);
    new Header({ type: 'File', mode: 0o644, size: body.length, mtime: new Date(0), ...fields }).encode(block);
    return [block, body, Buffer.alloc(-body.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

export async function serve(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

export async function buildSite(reader, base) {
  const out = join(createFolder('site'), 'out');
  const { stderr } = await reader.run(['site', '--out', out, '--base', base], { reject: true });
  return { out, stderr };
}

/** A report as Atlante writes one, for the scenarios above: `review` at 3/3 and `strict` at 0/3. */
export function atlanteReport() {
  const pass = (type, index) => ({ index, type, verdict: 'pass', evidence: {} });
  const grep = { run: ['grep', '-q', 'quantity', 'review.md'], exit: 1, expectExit: 0, output: '' };
  const describe = (verdict, checks) => ({
    trials: [0, 1, 2].map((i) => ({
      i,
      verdict,
      durationMs: 900,
      tokens: 4000,
      cost: 0,
      checks: structuredClone(checks),
      diff: '',
    })),
    passRate: verdict === 'pass' ? 1 : 0,
    meanDurationMs: 900,
    spread: { durationP95Ms: 900 },
  });
  return {
    runId: '2026-03-02T09-30-00-a1b2',
    meta: {
      atlante: '0.4.0',
      host: 'opencode',
      model: 'acme/small',
      modelVersion: 'small',
      config: { trials: 3, timeoutMs: 60_000, maxSessions: 15, maxTokens: 100_000 },
    },
    scenarios: {
      review: describe('pass', ['file-contains', 'file-contains', 'diff-allowlist'].map(pass)),
      strict: describe('fail', [
        { index: 0, type: 'command', verdict: 'fail', evidence: grep },
        pass('file-unchanged', 1),
      ]),
    },
  };
}
