// `npm run record` makes the streams in this folder anew, from the pinned hosts and the loopback model.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { createHostProject, HOSTS } from '../../support/hosts.ts';
import * as reply from '../../support/model.ts';
import { createFolder, REPOSITORY } from '../../support/project.ts';
import { byTask, REVIEW, task } from '../support.ts';
import { listHarness, locateStreams, RULE, THOUGHT } from './cases.ts';

const { play, say, shell, skill, subagent, thinking, write } = reply;

const REPLIES = {
  works: play(
    thinking(THOUGHT, subagent('helper', 'Do <helping> now.')),
    write('review.md', REVIEW),
    say('One defect.'),
  ),
  helping: play(skill('checklist'), shell('exit 3')),
  refuses: () => reply.REFUSAL,
  'cut-off': () => reply.CUT_OFF,
  overflows: () => reply.TOO_LONG,
  delegates: play(subagent('helper', 'Do <unserved> now.')),
  unserved: () => reply.NO_SUCH_MODEL,
  revoked: () => reply.UNAUTHORIZED,
};

/** An outage ends its run. */
const RUNS = [['works', 'refuses', 'cut-off', 'overflows'], ['delegates'], ['revoked']];

/** The hosts' own prompts are long, and not ours to pass on. Only their lines about the harness stay. */
const KEPT = new RegExp(
  `${RULE}|checklist|^# AGENTS|</?(custom_instruction|available_skills|skills_instructions|session_context)>|^- \`r\\d`,
);
const shorten = (_key, value) =>
  typeof value === 'string' && value.length > 700
    ? value
        .split('\n')
        .filter((line) => KEPT.test(line) && line.length < 700)
        .join('\n')
    : value;

test.concurrent.each(HOSTS)('$title', async (host) => {
  await using model = await reply.startModel((request) =>
    /<[\w-]+> now/.test(request.user) ? byTask(REPLIES)(request) : say('Done.'),
  );
  const RECORDS = createFolder('records');
  for (const names of RUNS) {
    const project = createHostProject(host, model, {
      scenarios: names.map((name) => task(name)),
      files: listHarness(host),
    });
    const places = [
      [dirname(project.root), '/user'],
      [REPOSITORY, '/checkout'],
      [dirname(dirname(process.execPath)), '/node'],
      [hostname(), 'machine'],
    ];
    const NODE_OPTIONS = `--import=${pathToFileURL(join(import.meta.dirname, 'listen.ts'))}`;
    await project.json(['eval'], { env: { NODE_OPTIONS, RECORDS, PLACES: JSON.stringify(places) } });
  }
  expect(readdirSync(RECORDS).sort()).toEqual(RUNS.flat().sort());
  const read = (name) =>
    readFileSync(join(RECORDS, name), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const streams = Object.fromEntries(RUNS.flat().map((name) => [name, read(name)]));
  writeFileSync(locateStreams(host), gzipSync(JSON.stringify(streams, shorten)));
});
