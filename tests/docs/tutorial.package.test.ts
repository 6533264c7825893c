import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openSite } from '../support/browser.ts';
import { packCheckout, readNpmSettings } from '../support/package.ts';
import { createFolder, createProject, writeFiles } from '../support/project.ts';
import { listBlocks } from './markdown.ts';

test('the tutorial leads from an empty folder to a published comparison, and prints what it says', async () => {
  const reader = createProject();
  writeFiles(reader.home, { '.gitconfig': '[user]\nname = Reader\nemail = reader@example.org\n' });
  const [remote, published] = [createFolder('remote'), createFolder('published')];
  await reader.git('init', '--bare', remote);
  const env = { ...(await readNpmSettings()), TRIALBOOK: await packCheckout(), REMOTE: remote };

  let [cwd, printed] = [reader.root, ''];
  for (const { language, title, text } of listBlocks('docs/tutorial.md')) {
    if (title) {
      writeFiles(cwd, { [title]: text });
    } else if (language === 'sh') {
      const { all, stdout } = await reader.exec('sh', ['-ec', `${text}\npwd`], { cwd, env, all: true, reject: true });
      [cwd, printed] = [stdout.split('\n').at(-1), all];
    } else {
      for (const line of text.split('\n')) expect(squeeze(printed)).toContain(squeeze(line));
    }
  }

  await reader.git('clone', '--branch', 'gh-pages', remote, published);
  const site = await openSite(published, '/shop/');
  try {
    const page = await site.open('compare/');
    expect(await page.locator('#verdict > *').first().innerText()).toMatch(/improved/i);
    await page.getByText('leave the code as it is').first().waitFor();
    expect(site.problems).toEqual([]);
  } finally {
    await site.close();
  }
  const { stdout: unsaved } = await reader.git('-C', join(reader.root, 'shop'), 'status', '--porcelain');
  expect(unsaved).toBe('');
});

function squeeze(text) {
  return text.replace(/\s+/g, ' ').trim();
}
