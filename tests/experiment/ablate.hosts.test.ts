import { describe, expect, test } from 'vitest';
import { CLAUDE_CODE, createHostProject, OPENCODE_1 } from '../support/hosts.ts';
import { say, startModel } from '../support/model.ts';
import { scenario } from '../support/project.ts';

const MARKS = {
  Identity: 'You review billing.',
  Invariants: 'Leave the code alone',
  Style: 'Use tabs only.',
  Names: 'Keep names short.',
  ship: 'About ship.',
};

describe.each([CLAUDE_CODE, OPENCODE_1])('$title', (host) => {
  test("the model sees exactly a trial's half of Atlante's sections, the instructions and the skills", async () => {
    await using model = await startModel(({ body }) => {
      const seen = JSON.stringify(body);
      return say(
        `Saw: ${Object.keys(MARKS)
          .filter((heading) => seen.includes(MARKS[heading]))
          .join(' ')}.`,
      );
    });
    const checks = Object.keys(MARKS).map((pattern) => ({ type: 'answer-contains', pattern }));
    const project = createHostProject(host, model, {
      scenarios: [scenario({ task: { agent: 'auditor' }, checks })],
      harness: [host.instructions, `${host.folder}/skills`],
      files: {
        'atlante.jsonc': {
          $schema: 'https://atlante.sh/schema/v0.2/schema.json',
          hosts: [host.name],
          agents: {
            auditor: {
              description: 'Audits.',
              identity: MARKS.Identity,
              sections: [{ invariants: [MARKS.Invariants] }],
            },
          },
        },
        [host.instructions]: `# Style\n\n${MARKS.Style}\n\n# Names\n\n${MARKS.Names}\n`,
        ...host.skill('ship', 'Tag it.'),
      },
    });
    await project.run(['build'], { reject: true });
    const { sections } = (await project.json(['ablate', '--max-sessions', '2'])).json;
    expect(sections.map(({ heading }) => heading).sort()).toEqual(Object.keys(MARKS).sort());
    const { trials } = (await project.json(['show', 'latest'])).json.scenarios.review;
    expect(trials).toHaveLength(2);
    for (const { round, checks: results } of trials) {
      const unseen = Object.keys(MARKS).filter((_, index) => results[index].verdict === 'fail');
      expect(unseen.sort()).toEqual(round.without.map((index) => sections[index].heading).sort());
    }
  });
});
