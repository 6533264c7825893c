import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openSite } from '../support/browser.ts';
import { createProject, REPOSITORY } from '../support/project.ts';

test("this repository's content makes a full site", async () => {
  const project = createProject({ 'trialbook.jsonc': { content: 'content' } });
  cpSync(join(REPOSITORY, 'content'), join(project.root, 'content'), { recursive: true });
  const { exitCode, stdout, stderr } = await project.run(['site']);
  expect([exitCode, stderr]).toEqual([0, expect.not.stringContaining('warning')]);
  expect(stdout).toContain(`${readdirSync(join(project.root, 'content/runs')).length} runs`);

  const site = await openSite(join(project.root, '.trialbook/site'));
  try {
    const page = await site.open('runs/?q=fewer+words');
    await page.getByRole('link', { name: 'fewer words' }).click();
    await page.locator('#scenario-invoice-review tr', { hasText: 'Trial 2' }).locator('.cell.fail').click();
    await page.waitForURL(/#check-3$/, { waitUntil: 'load' });
    expect(await page.locator('#files .prose mark').allInnerTexts()).toEqual(['invoiceTotal', 'quantity']);
    expect(await page.locator('.timeline summary').allTextContents()).toContain('write invoice.js');
    expect(site.problems).toEqual([]);
  } finally {
    await site.close();
  }
});
