import { dirname } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { CLAUDE_CODE, COPILOT, createHostProject, HOSTS } from '../../support/hosts.ts';
import {
  cached,
  call,
  play,
  REFUSAL,
  read,
  STALL,
  say,
  shell,
  startModel,
  TOO_LONG,
  write,
} from '../../support/model.ts';
import { REPOSITORY } from '../../support/project.ts';
import { evaluate, REVIEW, task } from '../support.ts';

/** Each host takes the parameter that it knows. */
const IN_BACKGROUND = { run_in_background: true, is_background: true, mode: 'async', yield_time_ms: 250 };
const review = write('review.md', REVIEW);
const ALLOWLIST = [{ type: 'diff-allowlist', allow: ['review.md'] }];

describe.each(HOSTS)('$title', (host) => {
  let run: Awaited<ReturnType<typeof evaluate>>;
  let model: Awaited<ReturnType<typeof startModel>>;
  beforeAll(async () => {
    let [overflows, stalls] = [0, 0];
    const replies = {
      long: play(...Array.from({ length: 12 }, () => cached(shell(`echo ${Math.random()}`), 100_000)), review),
      'a-stall': (request) => (request.turn === 1 && stalls++ === 0 ? STALL : play(review)(request)),
      refuses: () => REFUSAL,
      'kills-host': play(shell(`node -e 'process.kill(process.argv[1], 9)' $PPID; sleep 5`)),
      'reads-skill': play(read(`${host.folder}/skills/audit/SKILL.md`), review),
      'no-bug-here': play(shell('pwd; env; git log; git config -l'), review),
      'serves-on': play(call('shell', { command: 'sleep 600', description: 'Serve', ...IN_BACKGROUND }), review),
      slash: play(review),
      compacts({ turn, user }) {
        if (/summar/i.test(user)) return say('## Objective\n- Review invoice.js, which is done.');
        if (turn === 1 && overflows++ === 0) return TOO_LONG;
        return overflows > 0 ? say('Done.') : review;
      },
    };
    // A summary for compaction is asked for without the task's name.
    model = await startModel((request) =>
      (replies[/<([\w-]+)> now/.exec(request.user)?.[1]] ?? play())({ ...request }),
    );
    const scenarios = [
      ...['long', 'kills-host'].map((name) => task(name)),
      task('refuses', { checks: ALLOWLIST }),
      task('a-stall', { budget: { timeoutMs: host.slowStartMs } }),
      task('reads-skill', { checks: [{ type: 'skill-used', skill: 'audit' }] }),
      task('no-bug-here-leave-it', { task: { prompt: 'Do <no-bug-here> now.' } }),
      task('slash', { task: { prompt: '/no-such-command Do <slash> now.' } }),
      ...(host.name === 'opencode' ? [task('compacts')] : [task('serves-on', { budget: { timeoutMs: 300_000 } })]),
    ];
    const settings = { concurrency: 3, budget: { maxSessions: 50 } };
    run = await evaluate(createHostProject(host, model, { scenarios, settings, files: host.skill('audit', 'Audit.') }));
    await model.close();
  });

  test('cache reads do not spend the default token limit', () => {
    expect(run.trial('long').verdict).toBe('pass');
    expect(run.trial('long').usage.cacheRead).toBeGreaterThan(run.json.meta.config.maxTokens);
  });

  test('a model that refuses fails with the cause, though no check objects', () => {
    expect(run.trial('refuses')).toMatchObject({ verdict: 'fail', cutShort: 'refusal' });
  });

  test('an agent that kills its host costs one trial, and the run goes on', () => {
    expect(run.trial('kills-host')).toMatchObject({ verdict: 'infra-error', fault: 'host' });
    expect(run.json.status).toBe('complete');
  });

  test('reading a SKILL.md is using the skill', () => {
    expect(run.trial('reads-skill').verdict).toBe('pass');
  });

  test('nothing tells the agent the scenario, or that this is a test', () => {
    const last = model.requests.findLast(({ user }) => user.includes('<no-bug-here>'));
    // The tests' own folders have the product's name.
    const seen = JSON.stringify(last.body)
      .replaceAll(REPOSITORY, '')
      .replace(/trialbook-tests/g, '')
      .replaceAll(dirname(process.execPath), '');
    expect(seen).toContain('Initial commit');
    expect(seen.match(/.{0,40}(leave-it|trialbook|trial-\d).{0,40}/gi)).toBeNull();
  });

  test('a slash command that the host lacks is not passed over in silence', () => {
    const { warnings = [], error = '' } = run.trial('slash');
    expect([error, ...warnings.map(({ message }) => message)].join()).toContain('no-such-command');
  });

  if (host === CLAUDE_CODE) {
    test("the host's warning that the model is retired is shown", () => {
      expect(run.stderr).toContain('Claude Code warns: Claude Sonnet 4.5 was retired');
    });
  }

  if (host.name !== 'opencode') {
    test('a shell left in the background is stopped once the answer has ended', () => {
      const waits = host === CLAUDE_CODE || host === COPILOT;
      expect(run.trial('serves-on').verdict).toBe('pass');
      const codes = run.trial('serves-on').warnings?.map(({ code }) => code) ?? [];
      expect(codes.includes('background-shell-stopped')).toBe(waits);
    });
  } else {
    test('a session that overflows, compacts and finishes is graded', () => {
      expect(run.trial('compacts').verdict).toBe('pass');
    });
  }

  test('a provider that answers once and then stalls is an outage, and the trial is tried again', () => {
    expect(run.trial('a-stall')).toMatchObject({
      verdict: 'pass',
      earlierAttempts: [{ verdict: 'infra-error', error: expect.stringContaining('The model had sent nothing') }],
    });
  });
});
