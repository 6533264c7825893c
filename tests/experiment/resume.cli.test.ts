import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readRun } from '../../runner/store/runs.ts';
import { CLI, createShellProject, scenario, WRITE_REVIEW } from '../support/project.ts';
import { isAlive, listFiles, verdictsOf, waitFor } from '../support/runs.ts';

/** Trial 1 hangs, with a child, until the file `go` exists. */
const HANG_ONCE = `here=$(dirname "$0"); ${WRITE_REVIEW}
if [ "$TRIALBOOK_TRIAL" = 1 ] && [ ! -e "$here/go" ]; then sleep 600 & echo $! > "$here/child"; wait; fi`;

async function startHanging() {
  const project = createShellProject({ agent: HANG_ONCE });
  const running = project.run(['eval', '--trials', '3', '-j', '1', '--json']);
  await waitFor(() => existsSync(join(project.root, 'child')) && project.read('child'));
  return { project, running };
}

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s stops everything, exits %i, and leaves a run that can be resumed', async (signal, status) => {
  const { project, running } = await startHanging();
  process.kill(running.pid, signal);
  const { exitCode, stdout, stderr } = await running;
  const report = JSON.parse(stdout);
  expect([exitCode, report.status, verdictsOf(report)]).toEqual([status, 'interrupted', ['pass']]);
  expect(stderr).toContain(`trialbook eval --resume ${report.runId}`);
  expect(await isAlive(project, project.read('child'))).toBe(false);
  expect(readdirSync(project.temp)).toEqual([]);

  project.write({ go: '' });
  const resumed = await project.json(['eval', '--resume', 'latest']);
  expect([resumed.exitCode, resumed.json.runId, resumed.json.status]).toEqual([0, report.runId, 'complete']);
  expect(resumed.json.scenarios.review.trials[0]).toEqual(report.scenarios.review.trials[0]);
  expect(verdictsOf(resumed.json)).toEqual(['pass', 'pass', 'pass']);
});

test('what an interrupted session spent stays in the totals, through a merge, a resume and a regrade', async () => {
  const usage = `echo '{"type":"usage","input":1000,"output":0,"cost":0.25}' >> "$TRIALBOOK_TRANSCRIPT"`;
  const project = createShellProject({ agent: `${usage}; ${HANG_ONCE}` });
  const shard = (index) => ['eval', '--trials', '2', '--shard', `${index}/2`];
  const first = await project.json(shard(1));
  const running = project.run([...shard(2), '--json']);
  await waitFor(() => existsSync(join(project.root, 'child')) && project.read('child'));
  running.kill('SIGINT');
  const second = JSON.parse((await running).stdout);
  expect(second.dropped).toEqual([{ scenario: 'review', tokens: 1000, cost: 0.25 }]);
  expect((await project.run(['merge', first.json.runId, second.runId])).stdout).toMatch(/^review .* \$0\.5000 /m);
  project.write({ go: '' });
  expect((await project.run(['eval', '--resume', 'latest'])).stdout).toMatch(/^review +2\/2 .* \$0\.7500 /m);
  expect((await project.run(['regrade', 'latest'])).stdout).toMatch(/^review +2\/2 .* \$0\.7500 /m);
});

test('a regrade keeps the cost of the attempts that were run again', async () => {
  const usage = `echo '{"type":"usage","input":1000,"output":0,"cost":0.25}' >> "$TRIALBOOK_TRANSCRIPT"`;
  const project = createShellProject({ agent: `${usage}; ${WRITE_REVIEW}; test -e "$(dirname "$0")/go"` });
  await project.run(['eval']);
  project.write({ go: '' });
  await project.run(['eval', '--resume', 'latest']);
  expect((await project.run(['regrade', 'latest'])).stdout).toMatch(/^review +1\/1 .* \$0\.5000 /m);
});

test('a living run is neither resumed nor pruned, even from a container, and its programs end when it is killed', async () => {
  const { project, running } = await startHanging();
  const container = ['--dev-bind', '/', '/', '--unshare-pid', '--proc', '/proc', process.execPath, CLI];
  const refused = await project.exec('bwrap', [...container, 'eval', '--resume', 'latest']);
  expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringContaining('is still running')]);
  const pruned = await project.exec('bwrap', [...container, 'prune', '--keep', '0', '--yes']);
  expect(pruned.stdout).toBe('Nothing to delete.\nKeeping 1 still running.');
  expect(await isAlive(project, project.read('child'))).toBe(true);

  process.kill(running.pid, 'SIGKILL');
  await waitFor(() => readdirSync(project.temp).length === 0);
  expect(await isAlive(project, project.read('child'))).toBe(false);
  project.write({ go: '' });
  expect((await project.run(['eval', '--resume', 'latest'])).exitCode).toBe(0);
});

test('if its watchdog is killed too, the next command ends its programs', async () => {
  const { project, running } = await startHanging();
  const children = readFileSync(`/proc/${running.pid}/task/${running.pid}/children`, 'utf8').trim().split(' ');
  const watchdog = children.find((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('reaper'));
  for (const pid of [watchdog, running.pid]) process.kill(Number(pid), 'SIGKILL');
  await running;
  expect(await isAlive(project, project.read('child'))).toBe(true);

  project.write({ go: '' });
  const { exitCode, stderr } = await project.run(['eval']);
  expect([exitCode, stderr]).toEqual([
    0,
    expect.stringMatching(/Ended \d+ processes that an earlier run left running/),
  ]);
  expect(await isAlive(project, project.read('child'))).toBe(false);
  expect(readdirSync(project.temp)).toEqual([]);
  expect(listFiles(join(project.root, 'content')).filter((file) => /\.draft|\.lock/.test(file))).toEqual([]);
});

test('a run killed at 20 seeded points loses no trial and records none twice', async () => {
  // Each session says who it is, and none starts beyond the allowance, so the run cannot outrun its killer.
  const agent = `here=$(dirname "$0"); echo "session $$"; ${WRITE_REVIEW}
    until [ "$TRIALBOOK_TRIAL" -lt "$(cat "$here/allowance")" ] 2>/dev/null; do sleep 0.01; done`;
  const project = createShellProject({ agent, settings: { budget: { trials: 130, maxSessions: 130 } } });
  const runs = join(project.root, 'content/runs');
  const readTrials = () => readRun(join(runs, readdirSync(runs)[0])).report.scenarios.review.trials;
  const seen = new Map();
  const points = await fc.sample(fc.record({ passes: fc.nat(3), ms: fc.nat(40) }), {
    seed: 7,
    numRuns: 20,
  });

  for (const [round, { passes, ms }] of points.entries()) {
    project.write({ allowance: String(6 * (round + 1)) });
    const running = project.run(round === 0 ? ['eval'] : ['eval', '--resume', 'latest']);
    let progress = '';
    running.stderr.on('data', (chunk) => {
      progress += chunk;
    });
    await waitFor(() => progress.includes('running...') && progress.split(': pass').length > passes);
    await sleep(ms);
    process.kill(running.pid, 'SIGKILL');
    await running;

    const stored = new Map(readTrials().map((trial) => [trial.i, trial]));
    for (const [, i] of progress.matchAll(/trial (\d+): pass/g)) expect(stored.has(Number(i))).toBe(true);
    for (const [i, trial] of seen) expect(stored.get(i)).toEqual(trial);
    // A session that was stored just before the kill is graded by the next round, as its first attempt.
    for (const [i, trial] of stored) if (trial.checks) seen.set(i, trial);
  }

  project.write({ allowance: '130' });
  const { json: report, exitCode } = await project.json(['eval', '--resume', 'latest']);
  expect(exitCode).toBe(0);
  expect(seen.size).toBeGreaterThan(15);
  const { trials } = report.scenarios.review;
  expect(trials.map(({ i, attempt }) => [i, attempt])).toEqual(Array.from({ length: 130 }, (_, i) => [i, 1]));
  for (const [i, trial] of seen) expect(trials[i]).toEqual(trial);
  expect(readdirSync(join(runs, report.runId, 'trials/review'))).toHaveLength(130);
  expect(listFiles(runs).filter((file) => /\.draft|\.lock/.test(file))).toEqual([]);
});

test('a kill during file checks does not cost the session', async () => {
  // The pattern takes this file a long time, until the check's own limit.
  const checks = [{ type: 'file-contains', path: 'slow.txt', pattern: '^(a+)+b', regex: true }];
  const agent = `echo ${'a'.repeat(60)} > slow.txt`;
  const project = createShellProject({ agent, scenarios: [scenario({ checks })] });
  const running = project.run(['eval']);
  const session = () => listFiles(project.root).some((file) => /trials.*session\.json$/.test(file));
  await waitFor(session);
  process.kill(running.pid, 'SIGKILL');
  await running;
  expect((await project.json(['eval', '--resume', 'latest', '--dry-run'])).json.sessions).toBe(0);
  expect((await project.run(['show', 'latest', 'review/0'])).stdout).toContain('Finish the run with --resume');
});

test('only skipped trials and outages run again, and earlier attempts stay on record', async () => {
  const agent = `here=$(dirname "$0"); echo "$TRIALBOOK_TRIAL" >> "$here/log"
    case "$TRIALBOOK_TRIAL" in 0) exit;; 1) [ -e "$here/go" ] || exit 9;; esac; ${WRITE_REVIEW}`;
  const project = createShellProject({ agent });
  const first = await project.json(['eval', '--trials', '4', '--max-sessions', '3', '-j', '1', '--out', 'out']);
  expect(verdictsOf(first.json)).toEqual(['fail', 'infra-error', 'pass', 'skipped-budget']);

  project.write({ go: '', log: '' });
  const { json: report, exitCode } = await project.json(['eval', '--resume', 'latest', '--out', 'out']);
  expect([exitCode, project.read('log'), verdictsOf(report)]).toEqual([1, '1\n3\n', ['fail', 'pass', 'pass', 'pass']]);
  expect(report.scenarios.review.trials[1]).toMatchObject({
    attempt: 2,
    earlierAttempts: [{ attempt: 1, verdict: 'infra-error', error: 'shell exited with status 9.' }],
  });
});

test('a change to anything fingerprinted is refused by name, and a change of form is not', async () => {
  const project = createShellProject();
  await project.run(['eval', '--trials', '2', '--max-sessions', '1']);
  const originals = ['AGENTS.md', 'eval/fixture/invoice.js'].map((path) => [path, project.read(path)]);
  project.write({
    'AGENTS.md': 'Fix defects.',
    'eval/fixture/invoice.js': '',
    'eval/review.eval.json': scenario({ task: { setup: ['true'] }, checks: scenario().checks.slice(1) }),
  });
  const { exitCode, stderr } = await project.run(['eval', '--resume', 'latest', '--model', 'other']);
  expect(exitCode).toBe(2);
  for (const part of ['model', 'harness', 'fixture of review', 'task of review', 'checks of review']) {
    expect(stderr).toContain(`the ${part}`);
  }

  const checks = scenario().checks.map((check) => ({
    name: 'named',
    ...check,
    ...(check.pattern && { regex: false }),
  }));
  const reworded = JSON.stringify({ description: 'New words', ...scenario({ checks }) });
  project.write({ ...Object.fromEntries(originals), 'eval/review.eval.json': `\ufeff${reworded}\r\n` });
  expect((await project.run(['eval', '--resume', 'latest'])).exitCode).toBe(0);
});

test('a full disk stops the run, and what was stored can be resumed', async () => {
  const agent = `head -c 30000 /dev/zero | tr '\\0' x; ${WRITE_REVIEW}`;
  const project = createShellProject({ agent, files: { 'content/.keep': '' } });
  const small = ['--dev-bind', '/', '/', '--size', '262144', '--tmpfs', join(project.root, 'content')];
  const script = '"$0" "$1" eval --trials 12 -j 1; status=$?; cp -R content/runs saved; exit $status';
  const { exitCode, stderr } = await project.exec('bwrap', [...small, 'sh', '-c', script, process.execPath, CLI]);
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining('could not be stored: ENOSPC')]);
  expect(readFileSync(join(/kept at (.*)/.exec(stderr)[1], 'review.md'), 'utf8')).toContain('quantity');

  const folder = join(project.root, 'saved', readdirSync(join(project.root, 'saved'))[0]);
  const stored = verdictsOf(readRun(folder).report);
  expect(stored.filter((verdict) => verdict !== 'infra-error')).toEqual(stderr.match(/(?<=trial \d+: )pass/g));
  const resumed = await project.json(['eval', '--resume', folder]);
  expect(verdictsOf(resumed.json)).toEqual(Array(12).fill('pass'));
});

test("a full temporary folder is an outage that stops the run, not the agent's failure", async () => {
  const project = createShellProject({ agent: `cat /dev/zero > ../ballast; ${WRITE_REVIEW}; exit 0` });
  const small = ['--dev-bind', '/', '/', '--size', '2097152', '--tmpfs', project.temp];
  const command = [process.execPath, CLI, 'eval', '--trials', '3', '-j', '1', '--json'];
  const { exitCode, stdout } = await project.exec('bwrap', [...small, ...command]);
  expect([exitCode, JSON.parse(stdout).scenarios.review.trials]).toMatchObject([
    3,
    [{ verdict: 'infra-error', fault: 'sandbox' }],
  ]);
});

test('a narrower set of scenarios is refused in those words', async () => {
  const project = createShellProject({ scenarios: [scenario(), scenario({ name: 'other' })] });
  await project.run(['eval', '--max-sessions', '1']);
  const { exitCode, stderr } = await project.run(['eval', '--resume', 'latest', '--scenario', 'other']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('resumed: the set of scenarios changed since')]);
});

test('a damaged report costs no trial, and the advice restores it', async () => {
  const project = createShellProject();
  const { json: before } = await project.json(['eval']);
  const file = `content/runs/${before.runId}/report.json`;
  project.write({ [file]: '{"runId', 'agent.sh': 'exit 1' });
  expect((await project.run(['show', 'latest'])).stderr).toContain('delete report.json alone');
  rmSync(join(project.root, file));
  expect((await project.run(['eval', '--resume', 'latest'])).exitCode).toBe(0);
  expect(JSON.parse(project.read(file)).scenarios).toEqual(before.scenarios);
});

test('a trial that is skipped again names the cap that now holds', async () => {
  const project = createShellProject();
  await project.run(['eval', '--trials', '4', '--max-sessions', '1']);
  const { json } = await project.json(['eval', '--resume', 'latest', '--max-sessions', '2']);
  expect(json.scenarios.review.trials[3]).toMatchObject({ error: 'the cap of 2 sessions was reached' });
});
