import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { arms, createPlanted, RULES } from '../experiment/planted.ts';
import { findViolations, openSite, readTexts } from '../support/browser.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const routes = { list: 'experiments/' };
let site: Awaited<ReturnType<typeof openSite>>;

beforeAll(async () => {
  const project = createPlanted(['tests'], {
    files: { 'AGENTS.md': `${RULES}\n## ${MARKUP}\n\n<script>alert(1)</script> is text.\n` },
  });
  const store = async (name, ...args) => {
    const { json } = await project.json([...args, '-j', '1']);
    routes[name] = `experiments/${json.id ?? json.experiment.id}/`;
  };
  await store('ablation', 'ablate', '--max-sessions', '100');
  await store('fixed', 'eval', ...arms('name=full', `name=${MARKUP},harness=none`, 'model=other'));
  await store(
    'settled',
    'eval',
    '--until-settled',
    '--max-sessions',
    '99',
    '--margin',
    '0.4',
    ...arms('name=full', 'name=short,without=AGENTS.md#Manners'),
  );
  await project.run(['regrade', 'latest'], { reject: true });
  await project.run(['site', '--out', 'site', '--base', '/evals/'], { reject: true });
  site = await openSite(join(project.root, 'site'), '/evals/');
});

afterAll(() => site?.close());

test('the list gives each answer once, the latest first', async () => {
  expect(await readTexts(await site.open(routes.list), '.answers a')).toEqual([
    'No worse (within 40 points), and 32% cheaper, after 9 sessions',
    `Against "full": "${MARKUP}" regressed; "other" is inconclusive, after 15 sessions`,
    expect.stringMatching(/^1 of 5 sections is needed; the other 4 /),
  ]);
});

test('an ablation marks the instructions, and links a section to two trials that differ on it', async () => {
  const page = await site.open(routes.ablation);
  expect(await readTexts(page, '.passage .title')).toEqual(['Rules', 'Manners', 'Testing', 'Tidying', MARKUP]);
  expect(await readTexts(page, '.finding > p:first-child .status')).toEqual([
    'not shown',
    'needed',
    'not shown',
    'not shown',
    'not shown',
  ]);
  expect(await readTexts(page, '.needed .finding')).toEqual([
    expect.stringMatching(/^needed 14 tokens tests with it (\d+)\/\1 without 0\/\1/),
  ]);
  await page.locator('.needed .side a', { hasText: 'without' }).click();
  await page.waitForURL(/\/tests\/\d+\/$/);
  expect(await readTexts(page, '.outcome.fail ~ .notice')).toEqual([
    expect.stringMatching(/This trial lacked [^.]*“Testing”.* Its pair, trial \d+ \( ?pass ?\)/),
  ]);
});

test('arms show by scenario, against cost, and as growing evidence, and /compare/ gives the same verdict', async () => {
  const page = await site.open(routes.settled);
  expect(await readTexts(page, '#scenarios td')).toEqual(['1/1', '8/8']);
  expect(await readTexts(page, '.chart .legend')).toEqual([
    expect.stringMatching(/^full: 1\/1 at \$0.03\d+ short: 8\/8 at \$0.02/),
    'no worse regressed improved',
  ]);
  expect(await readTexts(page, '.notice')).toEqual([expect.stringContaining('Regraded.')]);
  await page.getByRole('link', { name: 'Compare with the base' }).click();
  await page.locator('#verdict .outcome.no-worse').waitFor();
  expect(await readTexts(await site.open(routes.fixed), '#scenarios td')).toEqual(['5/5', '0/5 regressed', '5/5']);
});

test('the history holds only the runs of the whole harness', async () => {
  const cells = await readTexts(await site.open(''), '.grid tbody td a');
  expect(cells.map((cell) => cell.split(' ')[0])).toEqual(['1/1', '5/5', '5/5']);
});

test.each([
  ['light', { colorScheme: 'light' }],
  ['dark and narrow', { colorScheme: 'dark', viewport: { width: 375, height: 700 } }],
])('the pages are accessible and fit the screen: %s', async (_, options) => {
  for (const route of Object.values(routes)) {
    const page = await site.open(route, options);
    expect(await findViolations(page)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
  }
  expect(site.problems).toEqual([]);
});
