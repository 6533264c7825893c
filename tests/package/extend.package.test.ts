import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFolder, createProject, REPOSITORY, scenario, writeFiles } from '../support/project.ts';

// Follows "Adding a check", "Adding a host" and "Adding a policy" in docs/architecture.md, on a copy of the sources.

const CHECK = `
import { z } from 'zod';
import { passIf } from '../context.ts';
import { defineCheck } from '../definition.ts';
import { common } from '../keys.ts';

export const fewWords = defineCheck({
  schema: z.strictObject({ type: z.literal('few-words'), ...common, most: z.int() }),
  reads: 'answer',
  grade({ most }, { answer }) {
    const words = answer.text.split(/\\s+/).length;
    return { verdict: passIf(words <= most), evidence: { words } };
  },
  describe: ({ most }) => 'the answer has at most ' + most + ' words',
  explain: ({ words }) => 'the answer runs to ' + words + ' words',
  advice: 'Ask for brevity.',
});
`;

const HOST = `
import { runProcess } from '../../process/run.ts';
import type { HostDefinition } from '../definition.ts';

export const parrot: HostDefinition = {
  name: 'parrot',
  title: 'Parrot',
  programs: ['parrot'],
  versions: { range: '3.x', words: '3.x' },
  install: 'make parrot',
  files: { own: ['PARROT.md'], instructions: ['PARROT.md'] },
  open: async (_, { program }) => ({
    model: 'grey',
    secrets: [],
    warnings: [],
    isBookkeeping: () => false,
    close: async () => {},
    openSession: async ({ sandbox: cwd, timeoutMs }) => ({
      async send(input) {
        const options = { argv: [program], cwd, env: { PATH: '/usr/bin:/bin' }, input, timeoutMs, maxOutputBytes: 1000 };
        const { stdout, durationMs } = await runProcess(options);
        return { end: { status: 'completed' }, durationMs, answer: stdout.trim(), warnings: [] };
      },
      close: async () => {},
    }),
  }),
};
`;

const POLICY = `
import type { PolicyDefinition } from '../definition.ts';

export const untilFailures: PolicyDefinition = {
  kind: 'until-failures',
  help: 'run trials until two have failed',
  isGated: () => false,
  open: async ({ scenarios: [{ name: scenario }] }) => {
    const count = (results) => results.filter(({ trial }) => trial?.verdict === 'fail').length;
    return {
      usual: { sessions: 2, words: 'it takes two or more' },
      start: () => ({
        next: (results, running) => (running.length > 0 || count(results) > 1 ? [] : [{ scenario, i: results.length, arm: 0 }]),
        measure(results) {
          const isReached = count(results) > 1;
          return [{ index: 0, verdict: 'twice wrong', evidence: count(results), threshold: 2, isReached, isSettled: isReached }];
        },
      }),
    };
  },
};
`;

function copySources() {
  const copy = createFolder('sources');
  for (const path of ['package.json', 'runner', 'src', 'scripts', 'public'])
    cpSync(join(REPOSITORY, path), join(copy, path), { recursive: true });
  symlinkSync(join(REPOSITORY, 'node_modules'), join(copy, 'node_modules'));
  const register = (registry, name, file) => {
    const text = readFileSync(join(copy, registry), 'utf8').replace(
      /^(export )?const (CHECKS|HOSTS|POLICIES)\b.* = \[/m,
      `$&${name},`,
    );
    return { [registry]: `import { ${name} } from '${file}';\n${text}` };
  };
  writeFiles(copy, {
    'runner/checks/types/few-words.ts': CHECK,
    ...register('runner/checks/registry.ts', 'fewWords', './types/few-words.ts'),
    'runner/experiment/policies/kinds/until-failures.ts': POLICY,
    ...register('runner/experiment/policies/registry.ts', 'untilFailures', './kinds/until-failures.ts'),
    'runner/hosts/parrot/definition.ts': HOST,
    ...register('runner/hosts/registry.ts', 'parrot', './parrot/definition.ts'),
  });
  return join(copy, 'runner/cli/main.ts');
}

test('a check, a host and a policy, each one file and an entry in a registry, go through eval, show and site', async () => {
  const main = copySources();
  const project = createProject({
    'trialbook.jsonc': { eval: { host: 'parrot', scenarios: '*.eval.json', budget: { trials: 1 } } },
    'PARROT.md': 'Pieces of eight.\n',
    'CLAUDE.md': 'For another host.\n',
    'eval/fixture/perch': '',
    'review.eval.json': scenario({ task: { prompt: 'Speak up.' }, checks: [{ type: 'few-words', most: 3 }] }),
    '../bin/parrot': '#!/bin/sh\nif [ "$1" = --version ]; then echo 3.1.4; else cat PARROT.md -; fi\n',
  });
  project.env.PATH = `${join(project.root, '../bin')}:${project.env.PATH}`;
  const run = (...args) => project.exec(process.execPath, [main, ...args]);

  const evaluated = await run('eval', '--until-failures', '--json');
  expect(evaluated.exitCode, evaluated.stderr).toBe(1);
  const report = JSON.parse(evaluated.stdout);
  expect(report).toMatchObject({
    meta: { host: 'parrot', hostVersion: '3.1.4', model: 'grey' },
    harness: { files: [{ path: 'PARROT.md' }] },
    policy: { kind: 'until-failures', verdicts: ['twice wrong'] },
    scenarios: { review: { trials: Array(2).fill({ verdict: 'fail', checks: [{ evidence: { words: 5 } }] }) } },
  });
  expect((await run('show', 'latest')).stdout).toMatch(
    /until failures: twice wrong.*the answer runs to 5 words.*Ask for brevity\./s,
  );

  expect(await run('site', '--out', 'out')).toMatchObject({ exitCode: 0 });
  expect(project.read(`out/runs/${report.runId}/index.html`)).toContain('until failures: twice wrong');
  const page = project.read(`out/runs/${report.runId}/review/0/index.html`);
  for (const words of [
    'parrot 3.1.4',
    'the answer has at most 3 words',
    'the answer runs to 5 words',
    'Ask for brevity.',
  ]) {
    expect(page).toContain(words);
  }

  // A release that has none of them still shows the run.
  expect((await project.run(['show', join(project.root, '.trialbook/content/runs', report.runId)])).stdout).toContain(
    'the few-words check failed',
  );
});
