import { describe, expect, test } from 'vitest';
import { createHostProject, HOSTS, KEY, QUICK_HOSTS } from '../../support/hosts.ts';
import {
  NO_SUCH_MODEL,
  OVERLOADED,
  play,
  RATE_LIMITED,
  startModel,
  subagent,
  UNAUTHORIZED,
  USAGE_LIMIT,
  write,
} from '../../support/model.ts';
import { byTask, evaluate, REVIEW, spendAccount, task } from '../support.ts';

const review = play(write('review.md', REVIEW));

// These mostly wait for a host's own retries.
describe.concurrent.each(HOSTS)('$title', (host) => {
  // Codex has words of its own for a 429.
  const isCodex = host.name === 'codex';
  const isQuick = QUICK_HOSTS.includes(host);

  test.runIf(isQuick)(
    'a 401 or a usage limit stops the run with the words of the provider, and it can be resumed',
    async () => {
      await using model = await startModel((request) => (model.requests.length > 2 ? UNAUTHORIZED : review(request)));
      const project = createHostProject(host, model);

      const rejected = await evaluate(project, ['--trials', '3', '-j', '1']);
      expect(rejected.exitCode).toBe(3);
      expect(rejected.trial('review', 0).verdict).toBe('pass');
      expect(rejected.trial('review', 1)).toMatchObject({ verdict: 'infra-error', fault: 'auth' });
      expect(rejected.trial('review', 1).error).toContain('This key was revoked.');
      expect(rejected.stderr).toContain('This key was revoked.');

      const before = model.requests.length;
      model.reply = (request) => (model.requests.length > before + 2 ? spendAccount(host) : review(request));
      const spent = await evaluate(project, ['--resume', 'latest', '-j', '1']);
      expect(spent.exitCode).toBe(3);
      expect(spent.trial('review', 1)).toMatchObject({ verdict: 'pass', attempt: 2 });
      expect(spent.trial('review', 2)).toMatchObject({ verdict: 'infra-error', fault: 'usage-limit' });
      expect(spent.trial('review', 2).error).toContain(isCodex ? 'usage limit' : USAGE_LIMIT.message);
    },
  );

  test('the host rides out one overload, leaves a lasting rate limit to the run, and soon gives up on a 401', async () => {
    const tries = isCodex ? 6 : 4;
    const refusals = [...Array(tries).fill(RATE_LIMITED), undefined, OVERLOADED, undefined];
    await using model = await startModel((request) =>
      model.requests.length > refusals.length ? UNAUTHORIZED : (refusals[model.requests.length - 1] ?? review(request)),
    );

    const run = await evaluate(createHostProject(host, model), ['--trials', '2', '-j', '1']);
    expect(run.trial()).toMatchObject({ verdict: 'pass', attempt: 2, tokens: 400 });
    expect(run.trial().earlierAttempts).toMatchObject([
      { verdict: 'infra-error', error: expect.stringContaining(isCodex ? '429' : RATE_LIMITED.message) },
    ]);
    expect([run.exitCode, run.trial('review', 1)]).toMatchObject([3, { verdict: 'infra-error', fault: 'auth' }]);
    expect(model.requests.length - refusals.length).toBe({ 'claude-code': 4, codex: 6, copilot: 3 }[host.name] ?? 1);
    expect(model.requests[0].key).toBe(KEY);
  });

  test.runIf(isCodex)(
    "an unavailable model is not the harness's failure, even when only a subagent meets it",
    async () => {
      await using model = await startModel(
        byTask({ review: play(subagent('helper', 'Do <helping> now.')), helping: () => NO_SUCH_MODEL }),
      );
      const files = host.helper();

      const run = await evaluate(createHostProject(host, model, { scenarios: [task('review')], files }));
      expect(run.trial()).toMatchObject({ verdict: 'infra-error', fault: 'model-unavailable' });
      expect(run.exitCode).toBe(3);
    },
  );

  test.runIf(isQuick && host.can('agent'))(
    'a trial is not graded when the host does not find the agent after all',
    async () => {
      await using model = await startModel(review);
      const scenarios = [task('review', { task: { setup: ['rm', `${host.folder}/agents/reviewer.md`] } })];

      const run = await evaluate(createHostProject(host, model, { scenarios }), ['--trials', '2', '-j', '1']);
      expect(run.trial()).toMatchObject({ verdict: 'infra-error', fault: 'harness-not-loaded' });
      expect(run.trial().error).toContain('reviewer');
      expect(run.json.scenarios.review.trials.filter(({ verdict }) => verdict === 'infra-error')).toHaveLength(1);
      expect(run.exitCode).toBe(3);
    },
  );
});
