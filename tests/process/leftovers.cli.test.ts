import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findMembers, findStrays, MARKER_VARIABLE } from '../../runner/process/leftovers.ts';
import { listFromPs } from '../../runner/process/process-table.ts';
import { createShellProject, scenario, WRITE_REVIEW } from '../support/project.ts';
import { isAlive, verdictsOf, waitFor } from '../support/runs.ts';

/** Starts a child in its own session that ignores SIGTERM, and writes the review as soon as a check asks for it. */
const ESCAPE = `here=$(dirname "$0")
node -e '
  const script = \`trap "" TERM; echo $$ > "$0/child"; until [ -e go ]; do sleep 0.01; done; ${WRITE_REVIEW}\`;
  require("child_process").spawn("sh", ["-c", script, process.argv[1]], { detached: true, stdio: "inherit" }).unref();
' "$here"
until [ -s "$here/child" ]; do sleep 0.01; done`;

const checks = [
  { type: 'command', run: ['sh', '-c', 'touch go; sleep 0.5'] },
  { type: 'file-exists', path: 'review.md' },
];

test.each([
  ['exits', ESCAPE, 600_000, 'fail'],
  ['times out', `${ESCAPE}; sleep 600`, 10_000, 'timeout'],
])('a child in its own session is gone when the host %s', async (_, agent, timeoutMs, verdict) => {
  const project = createShellProject({ agent, scenarios: [scenario({ checks, budget: { timeoutMs } })] });
  const { json: report } = await project.json(['eval']);
  expect(verdictsOf(report)).toEqual([verdict]);
  expect(report.scenarios.review.trials[0].changes).toEqual([]);
  expect(await isAlive(project, project.read('child'))).toBe(false);
});

test("a user's own process in the sandbox is left alone", async () => {
  const agent = `here=$(dirname "$0"); pwd > "$here/sandbox"; until [ -e "$here/visited" ]; do sleep 0.01; done`;
  const project = createShellProject({ agent });
  const run = project.run(['eval']);
  await waitFor(() => existsSync(join(project.root, 'sandbox')) && project.read('sandbox'));
  const visitor = project.exec('sh', ['-c', 'touch "$0/visited"; exec sleep 600', project.root], {
    cwd: project.read('sandbox').trim(),
  });
  await run;
  expect(await isAlive(project, visitor.pid)).toBe(true);
  visitor.kill();
});

test('an open stdin and a stale PWD do not reach the host', async () => {
  const project = createShellProject({ agent: `cat > /dev/null; cd "$PWD"; ${WRITE_REVIEW}` });
  const { exitCode } = await project.run(['eval'], { stdin: 'pipe', env: { PWD: project.home } });
  expect(exitCode).toBe(0);
  expect(existsSync(join(project.home, 'review.md'))).toBe(false);
});

test('without /proc, ps finds a marked process and its descendants, and no other', async () => {
  const project = createShellProject();
  const script = 'env -i sleep 600 & echo $! > child; wait';
  const marked = project.exec('sh', ['-c', script], { env: { [MARKER_VARIABLE]: 'feedface.1.' } });
  const other = project.exec('sleep', ['600'], { env: { [MARKER_VARIABLE]: 'feedface.10.' } });
  await waitFor(() => existsSync(join(project.root, 'child')) && project.read('child'));
  const found = findMembers({ marker: 'feedface.1.' }, listFromPs()).map(({ pid }) => pid);
  const child = Number(project.read('child'));
  process.kill(child);
  other.kill();
  expect(new Set(found)).toEqual(new Set([marked.pid, child]));
});

test('where ps hides the environment of a shell, one that lost its parent is found by its folder', async () => {
  const project = createShellProject();
  const start = (cwd, env) => project.exec('env', ['-i', ...env, '/bin/sleep', '600'], { cwd });
  const inside = project.temp;
  const all = [start(inside, []), start(inside, []), start(inside, ['PATH=/bin']), start(project.home, [])];
  const [stray, visitor] = all;
  const list = () => listFromPs().filter(({ pid }) => all.some((child) => child.pid === pid));
  await waitFor(() => list().every((entry) => entry.readEnvironment().startsWith('/bin/sleep')));
  const table = list().map((entry) => (entry.pid === visitor.pid ? entry : { ...entry, parent: 1 }));
  const found = findStrays(inside, table);
  for (const child of all) child.kill();
  expect(found.map(({ pid }) => pid)).toEqual([stray.pid]);
});
