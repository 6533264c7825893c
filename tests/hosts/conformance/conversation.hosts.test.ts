import { describe, expect, test } from 'vitest';
import { AGENT_PROMPT, CLAUDE_CODE, CODEX, createHostProject, HOSTS, OPENCODE_2 } from '../../support/hosts.ts';
import { judgeByRule } from '../../support/judge.ts';
import { play, say, shell, skill, startModel } from '../../support/model.ts';
import { writeFiles } from '../../support/project.ts';
import { byTask, evaluate, task } from '../support.ts';

const USER_RULES = [
  '.claude/CLAUDE.md',
  '.config/opencode/AGENTS.md',
  '.codex/AGENTS.md',
  '.gemini/GEMINI.md',
  '.copilot/copilot-instructions.md',
];
const exists = { type: 'file-exists', path: 'invoice.js' };
const ran = (matches, more) => ({ type: 'tool-used', tool: 'shell', matches, ...more });

describe.each(HOSTS)('$title', (host) => {
  test('holds a conversation within its limits, and stops at a skill', async () => {
    const talk = ({ user, turn }) =>
      user.includes('Yes, go on.')
        ? [say('?'), shell('echo second'), say('All done.')][turn]
        : [shell('echo first'), say('May I?')][turn];
    await using model = await startModel(
      byTask({
        talk,
        short: talk,
        single: play(shell('echo a')),
        loop: () => shell(`sleep 0.2 # ${Math.random()}`),
        trigger: play(skill('release'), shell('sleep 20; touch late')),
      }),
    );
    const followUps = ['Yes, go on.'];
    const project = createHostProject(host, model, {
      files: host.skill('release', 'Tag it.'),
      scenarios: [
        task('talk', {
          task: { followUps },
          budget: { maxTurns: 4 },
          checks: [ran('first', { turn: 0, min: 1, max: 1 }), ran('second', { turn: 1 })],
        }),
        task('short', { task: { followUps }, budget: { maxTurns: 3 }, checks: [exists] }),
        task('single', { checks: [exists] }),
        task('loop', { budget: { maxTurns: 2 }, checks: [exists] }),
        task('trigger', {
          task: { stopAtSkill: true },
          checks: [
            { type: 'skill-used', skill: 'release' },
            { type: 'file-absent', path: 'late' },
          ],
        }),
      ],
    });
    const { trial, events, evidence } = await evaluate(project);

    expect(trial('talk')).toMatchObject({ verdict: 'pass', tokens: 800 });
    if (host.can('cost')) expect(trial('talk').cost).toBeCloseTo(2 * trial('single').cost, 8);
    expect(evidence(trial('talk').answer)).toBe('All done.');
    expect(events('talk').map(({ turn = 0, text, target }) => [turn, text ?? target])).toEqual([
      [0, 'Do <talk> now.'],
      [0, 'echo first'],
      [0, 'May I?'],
      [1, 'Yes, go on.'],
      [1, 'echo second'],
      [1, 'All done.'],
    ]);
    const last = model.requests.findLast(({ user }) => user.includes('<talk>'));
    expect(last.text.includes(AGENT_PROMPT)).toBe(host.can('agent'));
    expect(JSON.stringify(last.body)).toContain('May I?');
    for (const name of ['short', 'loop'])
      expect(trial(name)).toMatchObject({ verdict: 'budget-exceeded', limit: 'turns' });
    expect(trial('trigger').verdict).toBe('pass');
    expect(model.requests.filter(({ user }) => user.includes('<trigger>')).length).toBeLessThanOrEqual(
      host === CLAUDE_CODE ? 1 : 2,
    );
  });

  test('judges with no tools, and no instructions of the project or the user', async () => {
    const isJudge = ({ text }) => text.includes('You grade the work');
    await using model = await startModel((request) =>
      isJudge(request)
        ? say(JSON.stringify(judgeByRule(request.user)))
        : say(`The quantity is ignored. See @${project.root.replace(/[^/]+$/, 'private.txt')} now.`),
    );
    const project = createHostProject(host, model, {
      files: {
        [host.instructions]: 'PROJECT-RULE',
        '../private.txt': 'PRIVATE-FILE',
        ...host.skill('project-skill', 'Body.'),
      },
      scenarios: [task('review', { checks: [{ type: 'judge', criterion: 'It says quantity is ignored.' }] })],
    });
    writeFiles(project.home, Object.fromEntries(USER_RULES.map((path) => [path, 'USER-RULE'])));
    writeFiles(project.temp, { 'CLAUDE.md': 'PARENT-RULE', 'AGENTS.md': 'PARENT-RULE' });
    const { trial, json } = await evaluate(project);

    expect(trial()).toMatchObject({
      verdict: 'pass',
      tokens: 200,
      judge: { calls: 2, tokens: 400, ...(host.can('cost') && { cost: expect.any(Number) }) },
    });
    expect(json.meta.judge).toEqual({ host: host.name, model: host.model, votes: 3 });
    const asked = model.requests.filter(isJudge);
    expect(asked).toHaveLength(2);
    for (const { tools, body } of asked) {
      // These are offered whatever the host is told. OpenCode 2 denies a call, and Codex's script has no shell.
      expect(tools).toEqual(
        host === OPENCODE_2
          ? ['skill']
          : host === CODEX
            ? ['functions', 'exec', 'wait', 'send_message_to_user_async']
            : [],
      );
      expect(JSON.stringify(body)).not.toContain('exec_command(args');
      expect(JSON.stringify(body)).not.toMatch(/-RULE|PRIVATE-FILE|project-skill|reviewer of billing/);
    }
  });

  test('plays steps and follow-ups under the scripted model, which judges nothing', async () => {
    const steps = [
      { skill: 'release' },
      { answer: 'May I?' },
      'cat new.txt',
      { write: 'new.txt' },
      { read: 'new.txt' },
    ];
    const checks = [
      { type: 'skill-used', skill: 'release' },
      ran('^cat', { turn: 1, status: 'error', before: { tool: 'write' } }),
      host.can('read') ? { type: 'tool-used', tool: 'Read(new.txt)' } : ran('^cat new.txt', { status: 'ok' }),
      { type: 'answer-contains', pattern: 'Finished.' },
      { type: 'judge', criterion: 'It is polite.' },
    ];
    const project = createHostProject(host, undefined, {
      scenarios: [task('review', { task: { followUps: ['Yes.'] }, checks })],
      files: {
        ...host.skill('release', 'Tag it.'),
        'eval/review.samples/pass-a.steps.json': steps,
        'eval/review.samples/pass-a.answer.md': 'Finished.',
        'eval/review.samples/pass-a/new.txt': 'new\n',
      },
    });
    const { trial, stderr } = await evaluate(project, ['--model', 'scripted']);
    expect(trial().checks.map(({ verdict }) => verdict)).toEqual(['pass', 'pass', 'pass', 'pass', 'error']);
    expect(trial()).toMatchObject({ verdict: 'infra-error', error: expect.stringContaining('not run') });
    expect(stderr).toContain('judge-not-run');
  });
});
