import { expect, test } from 'vitest';
import { createHostProject, HOSTS } from '../../support/hosts.ts';
import { play, startModel, write } from '../../support/model.ts';
import { REVIEW } from '../support.ts';

const review = play(write('review.md', REVIEW));

test.each(HOSTS)('$title with no sign-in is refused before any trial, with the remedy', async (host) => {
  await using model = await startModel(review);
  const project = createHostProject(host, model);
  delete project.env[host.keyVariable];
  delete project.env.COPILOT_PROVIDER_BASE_URL;

  const { exitCode, stderr } = await project.run(['eval']);
  expect(exitCode).toBe(3);
  expect(stderr).toContain('eval-host-unauthenticated');
  expect(stderr).toContain(host.signIn);
  expect(model.requests).toEqual([]);
});
