import { beforeAll, describe, expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject, QUICK_HOSTS } from '../../support/hosts.ts';
import {
  cached,
  DRIP,
  play,
  REFUSAL,
  read,
  reportUsage,
  shell,
  stallOnce,
  startModel,
  write,
} from '../../support/model.ts';
import { byTask, evaluate, KILL_HOST, REVIEW, task } from '../support.ts';

const review = write('review.md', REVIEW);

/** Within it they take a few steps and then wait for ten seconds, even on a busy machine. */
const budget = { timeoutMs: 40_000 };

describe.concurrent.each(QUICK_HOSTS)('$title', (host) => {
  const isClaude = host === CLAUDE_CODE;
  let run: Awaited<ReturnType<typeof evaluate>>;

  // The trials that wait start first, and the others run meanwhile.
  beforeAll(async () => {
    await using model = await startModel(
      byTask({
        'a-hang': play(read('invoice.js'), review, DRIP),
        'a-stall': stallOnce(review),
        long: play(...Array.from({ length: 12 }, () => cached(shell(`echo ${Math.random()}`), 100_000)), review),
        loop: () => shell(`sleep 0.2 # ${Math.random()}`),
        refuses: () => REFUSAL,
        'kills-host': play(KILL_HOST),
        slash: play(review),
      }),
    );
    const scenarios = [
      ...['a-hang', 'a-stall'].map((name) => task(name, { budget })),
      ...['long', 'kills-host'].map((name) => task(name)),
      task('loop', { budget: { maxTurns: 2 } }),
      task('refuses', { checks: [{ type: 'diff-allowlist', allow: ['review.md'] }] }),
      task('slash', { task: { prompt: '/no-such-command Do <slash> now.' } }),
    ];
    const settings = { concurrency: 3, budget: { maxSessions: 50 } };
    run = await evaluate(createHostProject(host, model, { scenarios, settings }));
  });

  test('a trial that times out keeps its changes, transcript and usage', () => {
    const usage = reportUsage(host, 2);
    expect(run.trial('a-hang')).toMatchObject({
      verdict: 'timeout',
      // Claude Code also reports the reply that was under way.
      usage: isClaude ? { ...usage, input: reportUsage(host, 3).input, output: expect.any(Number) } : usage,
      changes: [{ path: 'review.md' }],
    });
    if (isClaude) expect(run.trial('a-hang').cost).toBeGreaterThanOrEqual(0.00145);
    expect(run.events('a-hang').flatMap(({ tool }) => tool ?? [])).toEqual([isClaude ? 'read' : 'shell', 'write']);
  });

  test('a provider that answers once and then stalls is an outage, and the trial is tried again', () => {
    expect(run.trial('a-stall')).toMatchObject({
      verdict: 'pass',
      earlierAttempts: [{ verdict: 'infra-error', error: expect.stringContaining('The model had sent nothing') }],
    });
  });

  test('cache reads do not spend the default token limit', () => {
    expect(run.trial('long').verdict).toBe('pass');
    expect(run.trial('long').usage.cacheRead).toBeGreaterThan(run.json.meta.config.maxTokens);
  });

  test('an agent that goes round in circles is stopped at its limit of turns', () => {
    expect(run.trial('loop')).toMatchObject({ verdict: 'budget-exceeded', limit: 'turns' });
  });

  test('a model that refuses fails with the cause, though no check objects', () => {
    expect(run.trial('refuses')).toMatchObject({ verdict: 'fail', cutShort: 'refusal' });
  });

  test('an agent that kills its host costs one trial, and the run goes on', () => {
    expect(run.trial('kills-host')).toMatchObject({ verdict: 'infra-error', fault: 'host' });
    expect(run.json.status).toBe('complete');
  });

  test('a slash command that the host lacks is not passed over in silence', () => {
    const { warnings = [], error = '' } = run.trial('slash');
    expect([error, ...warnings.map(({ message }) => message)].join()).toContain('no-such-command');
  });

  if (isClaude) {
    test("the host's warning that the model is retired is shown", () => {
      expect(run.stderr).toContain('Claude Code warns: Claude Sonnet 4.5 was retired');
    });
  }
});
