import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findViolations, openSite, readTexts } from '../support/browser.ts';
import { createShellProject, scenario } from '../support/project.ts';
import { AGENTS, createRulesProject, RULES } from './project.ts';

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

    project.write({ 'eval/rules.checks.json': [RULES[0], { ...RULES[1], name: 'history' }, RULES[2]] });
    await project.run(['eval', '--scenario', 'hard', '--trials', '1']);
    await project.run(['site', '--out', 'out'], { reject: true });
    expect((await project.run(['rules'])).stdout).toMatch(/history: broken in 1 of 4 trials/);
    expect(await readTexts(await site.open(''), '#broken .row')).toEqual([
      'history in 2 scenarios broken in 1 of 4 trials',
    ]);
    expect(await readTexts(await site.open('rules/history/'), '#broken .row')).toEqual([
      'easy, trial 1 CHANGELOG.md exists',
    ]);

    project.write({ 'eval/rules.checks.json': [{ ...RULES[0], matches: '^make test' }, RULES[2]] });
    await project.run(['eval', '--scenario', 'hard', '--trials', '2']);
    await project.run(['site', '--out', 'out'], { reject: true });
    expect((await readTexts(await site.open('rules/'), '.statement:not(.between)')).slice(0, 2)).toEqual([
      '3 Run the tests before you finish. broken 0% kept, 0/2 runs the tests · see a trial',
      '4 Never edit the changelog. untested',
    ]);
    expect(project.read('out/rules/index.html')).toMatch(/without today\S+ check or words for \S+runs the tests/);
    expect(await readTexts(await site.open(''), '#broken .row')).toEqual([
      'runs the tests in 2 scenarios broken in 2 of 2 trials',
    ]);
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

test('after an experiment on one rule, the overview and its link weigh every check, as compare does', async () => {
  const project = createRulesProject(['easy'], {
    'agent.sh': 'grep -q "Be kind" AGENTS.md && echo done > out.txt; echo Done',
    'eval/rules.checks.json': [RULES[1]],
  });
  await project.git('init');
  await project.git('add', '.');
  await project.git('commit', '-m', 'Start');
  project.write({ 'AGENTS.md': AGENTS.replace('Be kind.', '') });
  await project.run(['eval', '--against', 'HEAD', '--rule', 'changelog', '--trials', '6']);
  const [headline] = (await project.run(['compare', 'previous', 'latest'])).stdout.split('\n');
  expect(headline).toMatch(/^Regressed/);
  await project.run(['site', '--out', 'out'], { reject: true });
  const site = await openSite(join(project.root, 'out'));
  try {
    const page = await site.open('');
    expect((await readTexts(page, '#changes .row')).slice(0, 2)).toEqual([
      headline,
      'regressed easy 6/6 → 0/6 unlikely to be chance',
    ]);
    await page.getByText('Compare the two').click();
    await page.locator('#verdict').getByText(headline).waitFor();
    await page.goBack();
    await page.locator('#experiments a').first().click();
    await page.getByText('Compare with the base').click();
    await page.locator('#results').getByText('The rule "changelog"').first().waitFor();
  } finally {
    await site.close();
  }
});
