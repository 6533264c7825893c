import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { type Bench, writeFiles } from './bench.ts';
import { measure } from './measure.ts';
import { type Row, ratioRow } from './results.ts';

const INSTALL = 'sleep 5; mkdir -p node_modules';

/** Installs when the lock file changes, runs a commit's own test three times on each side, and the others once. */
const SCRIPT = `for commit in $(git rev-list --max-count=$0 main); do
  own=$(git diff-tree -r --name-only $commit^ $commit test); [ -n "$own" ] || continue
  git checkout -qf $commit^; git checkout -q $commit -- $own
  [ "$lock" = "$(cat package-lock.json)" ] || { lock=$(cat package-lock.json); ${INSTALL}; }
  for run in 1 2 3; do node --test $own; done; git checkout -qf $commit
  for run in 1 2 3; do node --test $own; done; node --test --test-concurrency=1 $(ls test/*.js | grep -vx $own)
done > /dev/null; echo done`;

/** `add --last 40`, where every other commit is a fix with a test and every tenth changes the lock file. */
export async function measureAdd(bench: Bench): Promise<Row[]> {
  const [cwd, copy, commits] = [join(bench.folder, 'history'), join(bench.folder, 'history-copy'), 2 * bench.size(20)];
  const git = execa({ cwd, env: bench.env, extendEnv: false });
  const testOf = (body: string): string => `require('node:test')('works', () => { ${body} });\n`;
  const old = [1, 2, 3, 4, 5].map((n) => [`test/old-${n}.test.js`, testOf('')]);
  writeFiles(cwd, {
    'package.json': { scripts: { test: 'node --test' } },
    '.gitignore': 'node_modules\n',
    ...Object.fromEntries(old),
  });
  await git`git init --quiet --initial-branch=main`;
  for (let n = 0; n <= commits; n++) {
    const fix = { [`part-${n}.js`]: '', [`test/part-${n}.test.js`]: testOf(`require('../part-${n}.js');`) };
    writeFiles(cwd, { 'README.md': `${n}`, 'package-lock.json': `${Math.floor(n / 10)}`, ...(n % 2 === 1 && fix) });
    await git`git add --all`;
    await git`git -c user.name=Bench -c user.email=bench@example.org commit --quiet --message ${`Add part ${n}`}`;
  }
  await git`git clone --quiet . ${copy}`;
  writeFiles(cwd, { 'trialbook.jsonc': { eval: { host: 'claude-code', scenarios: 'eval/scenarios/*.eval.json' } } });
  const { adds, script } = await measure(
    bench,
    {
      adds: {
        argv: [...bench.trialbook, 'add', '--last', String(commits), '--setup', INSTALL],
        cwd,
        prepare: () => rmSync(join(cwd, 'eval'), { recursive: true, force: true }),
        didWork: (output) => output.includes(`Made ${commits / 2} scenario`),
      },
      script: { argv: ['sh', '-c', SCRIPT, String(commits)], cwd: copy, didWork: (output) => output.endsWith('done') },
    },
    { warmUp: false },
  );
  return [ratioRow('`add --last 40`', 's', adds.seconds, ['a shell script', script.seconds], 1.5)];
}
