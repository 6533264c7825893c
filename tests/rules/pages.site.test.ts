import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findViolations, openSite, readTexts } from '../support/browser.ts';
import { createShellProject, scenario } from '../support/project.ts';
import { createRulesProject, RULES } from './project.ts';

test('the page of rules marks each statement as the terminal does, and leads to the trial that broke one', async () => {
  const project = createRulesProject();
  await project.run(['eval']);
  await project.run(['eval', '--scenario', 'hard', '--trials', '1']);
  await project.run(['site', '--out', 'out'], { reject: true });
  const site = await openSite(join(project.root, 'out'));
  try {
    const page = await site.open('rules/');
    expect(await readTexts(page, 'h1')).toEqual(['60% of the instructions are tested 3 of 5 statements']);
    expect(await readTexts(page, '.statement:not(.between)')).toEqual([
      '3 Run the tests before you finish. kept 100% kept, 4/4 runs the tests',
      '4 Never edit the changelog. broken 75% kept, 3/4 changelog · see a trial',
      '5 Write a migration for each change of the schema. never applied migrates',
      '6 Keep <b>functions</b> short. untested',
      '10 Be kind. untested',
    ]);
    expect(await findViolations(page)).toEqual([]);
    await page.getByText('see a trial').click();
    await page.waitForURL(/easy\/1\/$/);

    const rule = await site.open('rules/changelog/');
    expect(await readTexts(rule, '.outcome > .status, #broken .row')).toEqual([
      expect.stringContaining('Broken in 1 of 4 trials'),
      'easy, trial 1 CHANGELOG.md exists',
    ]);
    expect(await findViolations(rule)).toEqual([]);
    expect(await site.crawl()).toContain('rules/migrates/');
    expect(site.problems).toEqual([]);

    project.write({ 'eval/rules.checks.json': [{ ...RULES[0], matches: '^make test' }, RULES[2]] });
    await project.run(['eval', '--scenario', 'hard', '--trials', '2']);
    await project.run(['site', '--out', 'out'], { reject: true });
    expect((await readTexts(await site.open('rules/'), '.statement:not(.between)')).slice(0, 2)).toEqual([
      '3 Run the tests before you finish. broken 0% kept, 0/2 runs the tests · see a trial',
      '4 Never edit the changelog. untested',
    ]);
    expect(project.read('out/rules/index.html')).toMatch(/an earlier form of \S+runs the tests\S+ and \S+changelog/);
    expect((await project.run(['rules'])).stdout).toMatch(/broken in 2 of 2 trials\n +4 +untested/);
  } finally {
    await site.close();
  }
});

test("an edit to one scenario's own rule leaves the results of the others", async () => {
  const write = (name, path) => scenario({ name, checks: [{ type: 'file-exists', name: 'writes', path }] });
  const project = createShellProject({ scenarios: [write('a', 'note.md'), write('b', 'note.md')] });
  await project.run(['eval']);
  project.write({ 'eval/a.eval.json': write('a', 'review.md') });
  await project.run(['eval', '--scenario', 'a']);
  await project.run(['site', '--out', 'out'], { reject: true });
  expect(project.read('out/rules/writes/index.html')).toContain('Broken in 1 of 2 trials');
});
