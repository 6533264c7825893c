import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runAblation } from '../../runner/index.ts';
import { scenario } from '../support/project.ts';
import { waitFor } from '../support/runs.ts';
import { createPlanted, listRunIds, RULES } from './planted.ts';

const findingsOf = ({ sections }) =>
  sections.map(({ heading, verdict, scenarios }) => [heading, verdict, ...scenarios].join(' '));
const CAP = ['--max-sessions', '600'];

test('it recovers the planted truth from a noisy host, and the command that it prints tests what it wrote', async () => {
  const project = createPlanted(['tests', 'ships', 'small', 'other'], { noise: 4 });
  const flags = [...CAP, '-j', '1', '--write', 'slim', '--junit', 'out.xml', '--summary', 'out.md'];
  const { json, exitCode, stderr } = await project.json(['ablate', ...flags]);
  expect([exitCode, json.stoppedBecause]).toEqual([0, 'settled']);
  expect(findingsOf(json)).toEqual([
    'Manners not-shown',
    'Testing needed tests',
    'Tidying harmful small',
    'ship needed ships',
  ]);
  expect(json.sections[0]).toMatchObject({ file: 'AGENTS.md', tokens: 26 });
  expect(json.sections[0].tokenChange.change).toBeCloseTo(1050, -2);
  expect(project.read('out.md')).toContain('## Trialbook: 2 of 4 sections are needed and 1 is harmful');
  expect(project.read('out.xml')).toContain('tests="4" failures="1" errors="0" skipped="1"');

  expect(project.read('slim/AGENTS.md')).toBe(
    RULES.replace(/## Manners.*(?=## Testing)/s, '').replace(/## Tidying.*/s, ''),
  );
  expect([project.read('AGENTS.md'), project.read('slim/skills/ship/SKILL.md')]).toEqual([
    RULES,
    project.read('skills/ship/SKILL.md'),
  ]);
  const command = /trialbook (eval --until-settled .*)/.exec(stderr)[1].split(' ');
  expect((await project.run([...command, '-j', '1'])).stdout).toMatch(/^Improved in small /);
});

test('each trial has stubs of its own, so a section that only a stubbed call shows is found', async () => {
  const task = { stubs: { gh: [{ matches: '^pr create', stdout: 'Created #7', times: 1 }] } };
  const checks = [{ type: 'file-contains', path: 'pr.txt', pattern: 'Created #7' }];
  const project = createPlanted(['other'], {
    task,
    checks,
    files: { 'hook.sh': 'has "Be kind" && gh pr create > pr.txt' },
  });
  const { json } = await project.json(['ablate', '--file', 'AGENTS.md', ...CAP, '-j', '1']);
  expect(findingsOf(json)).toEqual(['Manners needed other', 'Testing not-shown', 'Tidying not-shown']);
});

test('a skill is not needed for the mere fact that it loads, and the text that makes it load is', async () => {
  const loads = { type: 'skill-used', skill: 'ship' };
  const call = JSON.stringify({ type: 'tool', tool: '%s', target: 'ship', status: 'ok' });
  const project = createPlanted(['other'], {
    checks: [loads],
    files: {
      'hook.sh': `tool=grep; has "Tag it" && has "Be kind" && tool=skill
        call() { printf '${call}\\n' $tool >> "$TRIALBOOK_TRANSCRIPT"; }; trap call EXIT`,
      'eval/fires.eval.json': scenario({ name: 'fires', checks: [loads] }),
    },
  });
  const { json, stderr } = await project.json(['ablate', ...CAP, '-j', '1']);
  expect(findingsOf(json)).toEqual([
    'Manners needed fires other',
    'Testing not-shown',
    'Tidying not-shown',
    'ship not-shown',
  ]);
  expect(stderr).toMatch(/No check quotes or mentions .*ship\/SKILL\.md/);
});

test('the command that it prints keeps to the same tags', async () => {
  const tagged = scenario({ name: 'tagged', tags: ['quick'], checks: [{ type: 'file-exists', path: 'out.txt' }] });
  const project = createPlanted(['other'], { files: { 'eval/tagged.eval.json': tagged } });
  const { stdout } = await project.run(['ablate', '--tag', 'quick', ...CAP, '--write', 'slim']);
  expect(stdout).toMatch(/trialbook eval --until-settled .* --tag quick$/m);
});

test('a section that only an unscored check depends on is found, with a pair that shows it', async () => {
  const checks = [{ type: 'file-exists', path: 'kind.txt', name: 'is kind', scored: false }];
  const { root } = createPlanted(['a', 'b'], { checks, files: { 'hook.sh': 'has "Be kind" && touch kind.txt' } });
  const { result, run } = await runAblation({ path: root, file: ['AGENTS.md'], maxSessions: 200, concurrency: 1 });
  expect(findingsOf(result)).toEqual(['Manners needed a b', 'Testing not-shown', 'Tidying not-shown']);
  const [{ scenario, check, example }] = result.sections[0].effects;
  const answerOf = (i) => run.report.scenarios[scenario].trials.find((trial) => trial.i === i).checks[1].verdict;
  expect([check, answerOf(example.with), answerOf(example.without)]).toEqual(['is kind', 'pass', 'fail']);
  await expect(runAblation({ path: root, trials: 3 })).rejects.toThrow('trials');
});

test.each([
  ['no setup', undefined, 0],
  ['a shared setup', { setup: ['sh', '-c', 'echo once >> "$TMPDIR/setups"'], setupOnce: true }, 1],
])('with %s, nothing in the sandbox or its git shows what was left out', async (_, task, setups) => {
  const hook =
    '[ -z "$(git status --porcelain)" ] || exit 1; has "Be kind" || ! git log -p --all | grep -q "Be kind" || exit 1; has "Tag it" || [ ! -e skills ] || exit 1';
  const project = createPlanted(['other'], { task, files: { 'hook.sh': hook } });
  const { json } = await project.json(['ablate', ...CAP]);
  const [{ outages, passed }] = (await project.json(['runs'])).json;
  expect([json.stoppedBecause, outages, passed]).toEqual(['settled', 0, json.sessions]);
  expect(readdirSync(project.temp).length).toBe(setups);
  if (setups) expect(project.read('../tmp/setups')).toBe('once\n');
});

test('it is capped, killed, resumed, gated and regraded, and stays out of baselines', async () => {
  const project = createPlanted(['small']);
  const capped = await project.run(['ablate', '--max-sessions', '9', '-j', '1']);
  expect(capped.stdout).toMatch(
    /^No section showed an effect \(4 tested\) so far, after 8 sessions\n.*cap.\n.*AGENTS.md#Tidying.*may matter.*\n +Finishing may take about \d+ more sessions \(about \$/,
  );
  expect(capped.stderr).toContain('trialbook ablate --resume');
  expect((await project.run(['eval', '--resume', 'latest'])).stderr).toContain('Use trialbook ablate --resume latest');

  project.write({ 'hook.sh': '[ $TRIALBOOK_TRIAL != 11 ] || { touch "$here/stuck"; sleep 600; }' });
  const running = project.run(['ablate', '--resume', 'latest', ...CAP, '-j', '1']);
  await waitFor(() => existsSync(join(project.root, 'stuck')));
  process.kill(running.pid, 'SIGKILL');
  await running;
  project.write({ 'hook.sh': '' });
  const { json, exitCode, stderr } = await project.json([
    'ablate',
    '--resume',
    'latest',
    ...CAP,
    '--fail-on-regression',
  ]);
  expect([exitCode, /trial \d+/.exec(stderr)[0], findingsOf(json)[2]]).toEqual([
    1,
    'trial 11',
    'Tidying harmful small',
  ]);
  expect(stderr).toContain('Harmful: AGENTS.md#Tidying.');

  const regraded = await project.json(['regrade', 'latest']);
  expect([regraded.exitCode, regraded.json.id, regraded.json.sections]).toEqual([0, json.id, json.sections]);
  expect((await project.run(['show', 'latest'])).stdout).toMatch(/^1 of 4 sections is harmful/);
  expect((await project.run(['eval', '--fail-on-regression'])).stderr).toContain('no earlier run to compare with');
  await project.run(['eval']);
  expect((await project.json(['compare', 'previous', 'latest'])).json.verdict).toBe('not-comparable');
});

test('a host that is always down exits 3, and nothing is written', async () => {
  const project = createPlanted(['other'], { files: { 'hook.sh': 'exit 1' } });
  const { json, exitCode, stderr } = await project.json(['ablate', ...CAP, '--write', 'slim']);
  expect([exitCode, json.stoppedBecause, json.untested]).toEqual([3, 'outage', ['other']]);
  expect([existsSync(join(project.root, 'slim')), stderr]).toEqual([
    false,
    expect.stringContaining('Nothing was written'),
  ]);
});

test('--dry-run lists the sections, and mistakes are refused before any session', async () => {
  const project = createPlanted();
  const { json } = await project.json(['ablate', '--dry-run', ...CAP]);
  expect(json.sections.map(({ heading }) => heading)).toEqual(['Manners', 'Testing', 'Tidying', 'ship']);
  for (const [flags, words] of [
    [['--file', 'AGENT.md'], 'Did you mean "AGENTS.md"?'],
    [['--write', '.'], 'is not empty'],
    [['--write', 'AGENTS.md'], 'is not a folder'],
    [['--shard', '1/2'], "unknown option '--shard'"],
  ]) {
    const { exitCode, stderr } = await project.run(['ablate', ...flags]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(words)]);
  }
  expect(await listRunIds(project)).toEqual([]);
});
