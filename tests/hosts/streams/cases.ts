import { join } from 'node:path';

export const RULE = 'Amounts are in cents.';
export const THOUGHT = 'The helper knows the checklist.';

export const listHarness = (host) => ({
  [host.instructions]: `${RULE}\n`,
  ...host.helper(),
  ...host.skill('checklist', 'Is the quantity used?'),
});

export const locateStreams = (host) =>
  join(import.meta.dirname, `${host.title.toLowerCase().replace(' ', '-')}.json.gz`);
