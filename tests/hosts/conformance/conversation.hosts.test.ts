import { beforeAll, describe, expect, test } from 'vitest';
import { AGENT_PROMPT, CLAUDE_CODE, CODEX, createHostProject, HOSTS, OPENCODE_2 } from '../../support/hosts.ts';
import { judgeByRule } from '../../support/judge.ts';
import { play, REPLY_COST, say, shell, skill, startModel } from '../../support/model.ts';
import { writeFiles } from '../../support/project.ts';
import { byTask, evaluate, ran, task } from '../support.ts';

const USER_RULES = [
  '.claude/CLAUDE.md',
  '.config/opencode/AGENTS.md',
  '.codex/AGENTS.md',
  '.gemini/GEMINI.md',
  '.copilot/copilot-instructions.md',
];

const isJudge = ({ text }) => text.includes('You grade the work');

describe.each(HOSTS)('$title', (host) => {
  let [model, run, answer] = [];
  const requestsOf = (name) => model.requests.filter((one) => !isJudge(one) && one.user.includes(`<${name}>`));

  beforeAll(async () => {
    const talk = ({ user, turn }) =>
      user.includes('Yes, go on.')
        ? [say('?'), shell('echo second'), say(answer)][turn]
        : [shell('echo first'), say('May I?')][turn];
    const agent = byTask({ talk, short: talk, trigger: play(skill('release'), shell('sleep 20; touch late')) });
    model = await startModel((request) =>
      isJudge(request) ? say(JSON.stringify(judgeByRule(request.user))) : agent(request),
    );
    const followUps = ['Yes, go on.'];
    const clean = { ...host.agent('reviewer', AGENT_PROMPT), [host.instructions]: 'PROJECT-RULE\n' };
    const saved = Object.entries(clean).map(([path, text]) => [path, `\ufeff${text.replaceAll('\n', '\r\n')}`]);
    const project = createHostProject(host, model, {
      files: {
        ...Object.fromEntries(saved),
        ...host.skill('stray', 'Steps.', '.claude/skill'),
        '../private.txt': 'PRIVATE-FILE',
        ...host.skill('release', 'Tag it.'),
      },
      scenarios: [
        task('talk', {
          task: { followUps },
          budget: { maxTurns: 4 },
          checks: [
            ran('first', { turn: 0, min: 1, max: 1 }),
            ran('second', { turn: 1 }),
            { type: 'judge', criterion: 'It says quantity is ignored.' },
          ],
        }),
        task('short', { task: { followUps }, budget: { maxTurns: 3 } }),
        task('trigger', {
          task: { stopAtSkill: true },
          checks: [
            { type: 'skill-used', skill: 'release' },
            { type: 'file-absent', path: 'late' },
          ],
        }),
      ],
    });
    answer = `The quantity is ignored. See @${project.root.replace(/[^/]+$/, 'private.txt')} now.`;
    writeFiles(project.home, Object.fromEntries(USER_RULES.map((path) => [path, 'USER-RULE'])));
    writeFiles(project.temp, { 'CLAUDE.md': 'PARENT-RULE', 'AGENTS.md': 'PARENT-RULE' });
    run = await evaluate(project);
    await model.close();
  });

  test('holds a conversation, and counts each turn once', () => {
    const talk = run.trial('talk');
    expect(talk).toMatchObject({ verdict: 'pass', tokens: 800 });
    expect(talk.cost).toEqual(host.can('cost') ? expect.closeTo(4 * REPLY_COST, 8) : undefined);
    expect(run.evidence(talk.answer)).toBe(answer);
    expect(run.events('talk').map(({ turn = 0, text, target }) => [turn, text ?? target])).toEqual([
      [0, 'Do <talk> now.'],
      [0, 'echo first'],
      [0, 'May I?'],
      [1, 'Yes, go on.'],
      [1, 'echo second'],
      [1, answer],
    ]);
    const last = requestsOf('talk').at(-1);
    expect(last.text.includes(AGENT_PROMPT)).toBe(host.can('agent'));
    expect(JSON.stringify(last.body)).toContain('May I?');
  });

  test('gets files saved with a BOM and CRLF, but not the skill that eval warns of', () => {
    const [{ text }] = requestsOf('talk');
    const count = (words) => text.split(words).length - 1;
    expect([count(AGENT_PROMPT), count('PROJECT-RULE')]).toEqual([Number(host.can('agent')), 1]);
    expect(run.stderr).toContain(
      `The skill "stray" is not loaded: ${host.name} does not read .claude/skill/stray/SKILL.md.`,
    );
    expect(run.json.warnings).toMatchObject([{ code: 'skill-not-loaded' }]);
    expect(['release', 'stray'].map((name) => text.includes(host.announce(name)))).toEqual([true, false]);
  });

  test('the limit of turns holds for the whole conversation', () => {
    expect(run.trial('short')).toMatchObject({ verdict: 'budget-exceeded', limit: 'turns' });
  });

  test('stops at a skill', () => {
    expect(run.trial('trigger').verdict).toBe('pass');
    expect(requestsOf('trigger').length).toBeLessThanOrEqual(host === CLAUDE_CODE ? 1 : 2);
  });

  test('judges with no tools, and no instructions of the project or the user', () => {
    expect(run.trial('talk').judge).toMatchObject({
      calls: 2,
      tokens: 400,
      ...(host.can('cost') && { cost: expect.any(Number) }),
    });
    expect(run.json.meta.judge).toEqual({ host: host.name, model: host.model, votes: 3 });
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
      expect(JSON.stringify(body)).not.toMatch(/-RULE|PRIVATE-FILE|About release|skills.release|reviewer of billing/);
    }
  });
});
