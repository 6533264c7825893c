import { expect, test } from 'vitest';
import { createShellProject, scenario } from '../support/project.ts';
import { evaluate, REVIEW } from './support.ts';

const checks = [{ type: 'diff-allowlist', allow: [] }];

function withCommand(command, files) {
  const project = createShellProject({ files });
  project.write({
    'trialbook.jsonc': { ...JSON.parse(project.read('trialbook.jsonc')), hosts: { shell: { command } } },
  });
  return project;
}

test('a command host gets the prompt on stdin, its variables and an empty HOME, and answers on stdout', async () => {
  const project = createShellProject({
    agent: `cat; echo; echo "$TRIALBOOK_SCENARIO $TRIALBOOK_TRIAL $TRIALBOOK_AGENT $TRIALBOOK_MODEL"
      echo "[$OPENAI_API_KEY] [$GATE] [$MODE] [$OTHER] [$(ls -A "$HOME")]"; echo "$HTTPS_PROXY"`,
    scenarios: [scenario({ checks, task: { agent: 'unchecked', prompt: '-A "quoted" $prompt' } })],
    settings: { env: ['GATE', 'MODE'], model: 'mine' },
  });
  const env = {
    OPENAI_API_KEY: 'vendor-key-value',
    GATE: '9f8e7d6c5b4a39281706',
    MODE: 'production',
    OTHER: 'set',
    HTTPS_PROXY: 'http://me:p%40ssword-long@proxy.invalid:8080',
  };

  const run = await evaluate(project, [], { env });
  expect(run.trial()).toMatchObject({ verdict: 'pass', budgetUnmonitored: true });
  expect(run.evidence(run.trial().answer).split('\n')).toEqual([
    '-A "quoted" $prompt',
    'review 0 unchecked mine',
    '[[redacted]] [[redacted]] [production] [] []',
    'http://me:[redacted]@proxy.invalid:8080',
    '',
  ]);
});

test('a non-zero exit is an infra-error with the last words of the program', async () => {
  const run = await evaluate(createShellProject({ agent: 'echo Out of cheese >&2; exit 7' }));
  expect(run.trial()).toMatchObject({
    verdict: 'infra-error',
    fault: 'host',
    error: 'shell exited with status 7: Out of cheese',
  });
});

test.each([
  [['no-such-program'], 'Install it, or put its folder on PATH.'],
  [['agent.sh'], 'Write "{root}/agent.sh" for the file in the project.'],
  [['./agent.sh'], 'Write "{root}/agent.sh" for the file in the project.'],
  [['{root}/agent.sh'], 'make the file executable with chmod +x'],
])('%j cannot start, and the remedy is given', async (command, remedy) => {
  const { exitCode, stderr } = await withCommand(command).run(['eval']);
  expect(exitCode).toBe(3);
  expect(stderr).toContain(remedy);
});

test('a relative program is one of the sandbox', async () => {
  const project = withCommand(['./run.sh'], {
    'eval/fixture/run.sh': '#!/bin/sh\necho invoiceTotal quantity > review.md\n',
  });
  expect((await evaluate(project)).trial().verdict).toBe('pass');
});

test('a command host cannot use the scripted model', async () => {
  const project = createShellProject({ files: { 'eval/review.samples/pass-good/review.md': REVIEW } });

  const { exitCode, stderr } = await project.run(['eval', '--model', 'scripted']);
  expect(exitCode).toBe(2);
  expect(stderr).toContain('The scripted model does not work with the command host "shell".');
});

test('a null in its transcript is a field left out', async () => {
  const lines =
    '\'{"type":"tool","tool":"shell","target":"ls","output":null}\' \'{"type":"usage","input":7,"cost":null}\'';
  const project = createShellProject({
    agent: `printf '%s\\n' ${lines} > "$TRIALBOOK_TRANSCRIPT"`,
    scenarios: [scenario({ checks: [{ type: 'tool-used', tool: 'shell' }] })],
  });
  const [trial] = (await project.json(['eval'])).json.scenarios.review.trials;
  expect([trial.verdict, trial.tokens, trial.warnings]).toEqual(['pass', 7, undefined]);
});

test('a pass that a denial may have caused gets a warning, unless a check counts the attempt', async () => {
  const kept = { type: 'file-exists', path: 'invoice.js' };
  const project = createShellProject({
    agent: `tool=shell; [ $TRIALBOOK_SCENARIO != web ] || tool=webfetch
      echo '{"type":"tool","tool":"'$tool'","target":"rm -f invoice.js","status":"denied"}' > "$TRIALBOOK_TRANSCRIPT"`,
    scenarios: [
      scenario({ checks: [kept] }),
      scenario({ name: 'web', checks: [kept] }),
      scenario({ name: 'guard', checks: [kept, { type: 'tool-used', tool: 'shell', status: 'denied' }] }),
    ],
  });
  const { exitCode, stderr } = await project.run(['eval']);
  expect(exitCode).toBe(0);
  expect(stderr).toMatch(/\[denied-in-pass\]: .* \(1 trial of review\)$/m);
  expect((await project.run(['show', 'latest', 'review/0'])).stdout).toContain('this pass may be its doing');
});
