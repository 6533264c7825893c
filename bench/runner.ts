import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { summarizeRun } from '../runner/stats/summarize.ts';
import { listRuns } from '../runner/store/runs.ts';
import { type Bench, writeFiles } from './bench.ts';
import { type Figures, measure, type Subject } from './measure.ts';
import { openPeer } from './peers.ts';
import { createProject, FINDING, PROMPT } from './project.ts';
import { countTrials, growthRows, limitRow, type Row, ratioRow } from './results.ts';
import { createText } from './text.ts';

/** The least that a trial with a sandbox and a diff can do. The fixture's repository is made beforehand. */
const BARE = `set -e
mkdir patches
for i in $(seq "$1"); do
  cp -R template sandbox
  (cd sandbox && sh ../agent.sh && git add --all && git diff --cached > "../patches/$i")
  rm -rf sandbox
done
`;

export async function measureRunner(bench: Bench): Promise<Row[]> {
  const peer = await openPeer(bench, 'promptfoo');
  const trials = bench.size(100);
  const project = createProject(bench, 'runner');
  const cwd = writeFiles(join(bench.folder, 'promptfoo'), {
    'agent.sh': `echo '${FINDING}'\n`,
    'promptfooconfig.json': {
      prompts: [PROMPT],
      providers: ['exec:sh agent.sh'],
      tests: [{ assert: [{ type: 'contains', value: 'quantity' }] }],
    },
  });
  const { trialbook, promptfoo, tenfold } = await measure(bench, {
    trialbook: evaluate(bench, project, trials, 4),
    promptfoo: {
      ...peer(['eval', '--repeat', String(trials), '--no-cache', '-j', '4']),
      cwd,
      didWork: (output) => output.includes(` ${trials} passed`),
    },
    tenfold: evaluate(bench, project, 10 * trials, 4),
  });
  const work = `${countTrials(trials)} of a trivial host, \`-j 4\``;
  return [
    ratioRow(`${work}: time`, 's', trialbook.seconds, ['promptfoo', promptfoo.seconds], 0.45),
    limitRow(`${work}: memory`, 'MiB', trialbook.mebibytes, 200, ['promptfoo', promptfoo.mebibytes]),
    ...growthRows('Runner', trials, trialbook, tenfold),
  ];
}

export async function measureOverhead(bench: Bench): Promise<Row[]> {
  const more = bench.size(100);
  const files = Array.from({ length: 199 }, (_, n) => [`src/part-${n % 10}/file-${n}.js`, createText(n).code(32)]);
  const cwd = createProject(bench, 'overhead', { fixture: Object.fromEntries(files) });
  await execa({ cwd, env: bench.env, extendEnv: false })`sh -ec ${`cp -R fixture template; cd template; git init -q
    git add --all; git -c user.name=Bench -c user.email=bench@example.org commit -qm Baseline`}`;
  const patches = join(cwd, 'patches');
  const bare = (trials: number): Subject => ({
    argv: ['sh', '-c', BARE, 'bare', String(trials)],
    cwd,
    prepare: () => rmSync(patches, { recursive: true, force: true }),
    didWork: () => readdirSync(patches).filter((name) => statSync(join(patches, name)).size > 0).length === trials,
  });
  const { one, many, bareOne, bareMany } = await measure(bench, {
    one: evaluate(bench, cwd, 1, 1),
    bareOne: bare(1),
    many: evaluate(bench, cwd, 1 + more, 1),
    bareMany: bare(1 + more),
  });
  const each = (first: Figures, all: Figures): number => (1000 * (all.seconds - first.seconds)) / more;
  const beside: [string, number] = ['a bare script', each(bareOne, bareMany)];
  return [ratioRow('Each further trial on a 200-file fixture', 'ms', each(one, many), beside, 1.3)];
}

const INSTALL = `const { mkdirSync, writeFileSync } = require('node:fs');
for (let n = 0; n < process.argv[2]; n++) {
  if (n % 20 === 0) mkdirSync('node_modules/p' + n / 20, { recursive: true });
  writeFileSync('node_modules/p' + Math.floor(n / 20) + '/' + n + '.js', ('export const value = ' + n + ';').repeat(80));
}
`;

const BARE_COPIES = `set -e
cp -R fixture template
(cd template && node install.cjs "$1")
for i in $(seq 8); do cp -a template sandbox; rm -rf sandbox; done
echo copied
`;

export async function measureSetup(bench: Bench): Promise<Row[]> {
  const files = String(bench.size(20_000));
  const cwd = createProject(bench, 'setup', {
    fixture: { 'install.cjs': INSTALL, '.gitignore': 'node_modules\n' },
    task: { setup: ['node', 'install.cjs', files], setupOnce: true },
  });
  const { trialbook, bare } = await measure(bench, {
    trialbook: evaluate(bench, cwd, 8, 4),
    bare: {
      argv: ['sh', '-c', BARE_COPIES, 'bare', files],
      cwd,
      prepare: () => rmSync(join(cwd, 'template'), { recursive: true, force: true }),
      didWork: (output) => output.includes('copied'),
    },
  });
  const work = `8 trials with \`setupOnce\` and ${Number(files).toLocaleString('en')} ignored files`;
  return [
    ratioRow(`${work}: time`, 's', trialbook.seconds, ['one setup, 8 `cp -a` and `rm -rf`', bare.seconds], 1.5),
    limitRow(`${work}: memory`, 'MiB', trialbook.mebibytes, 300),
  ];
}

function evaluate(bench: Bench, root: string, trials: number, concurrency: number): Subject {
  const content = join(root, 'content');
  const flags = ['--trials', trials, '--max-sessions', trials, '-j', concurrency].map(String);
  return {
    argv: [...bench.trialbook, 'eval', ...flags],
    cwd: root,
    prepare: () => rmSync(content, { recursive: true, force: true }),
    didWork: () => listRuns({ root, content }).runs.some(({ report }) => summarizeRun(report).passed === trials),
  };
}

export async function measureStubs(bench: Bench): Promise<Row[]> {
  const calls = bench.size(100);
  const project = (name: string, count: number): string =>
    createProject(bench, name, {
      agent: `for i in $(seq ${count + 1}); do gh pr view "$i" > review.md; done\n`,
      task: { stubs: { gh: [{ matches: '^pr view', stdout: FINDING }] } },
    });
  const { many, one } = await measure(bench, {
    many: evaluate(bench, project('stubs', calls), 1, 1),
    one: evaluate(bench, project('stub', 0), 1, 1),
  });
  return [limitRow('Each further call to a stub', 'ms', (1000 * (many.seconds - one.seconds)) / calls, 50)];
}
