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
import { byTask, KILL_HOST, REVIEW, spendAccount, task } from '../support.ts';
import { listHarness, locateStreams, RULE, THOUGHT } from './cases.ts';

const { play, read, say, shell, skill, subagent, thinking, write } = reply;
const review = write('review.md', REVIEW);

/** What the model says to each task, by its name. */
function createReplies(host) {
  let overflows = 0;
  return {
    works: play(thinking(THOUGHT, subagent('helper', 'Do <helping> now.')), review, say('One defect.')),
    helping: play(skill('checklist'), shell('exit 3')),
    refuses: () => reply.REFUSAL,
    'cut-off': () => reply.CUT_OFF,
    overflows: () => reply.TOO_LONG,
    compacts({ turn, user }) {
      if (/summar/i.test(user)) return say('## Objective\n- Review invoice.js, which is done.');
      if (turn === 1 && overflows++ === 0) return reply.TOO_LONG;
      return overflows > 0 ? say('Done.') : review;
    },
    slash: play(review),
    killed: play(KILL_HOST),
    drips: play(read('invoice.js'), review, reply.DRIP),
    stalls: reply.stallOnce(review),
    delegates: play(subagent('helper', 'Do <unserved> now.')),
    unserved: () => reply.NO_SUCH_MODEL,
    revoked: () => reply.UNAUTHORIZED,
    spent: () => spendAccount(host),
    agentless: play(review),
  };
}

/** An outage ends its run. */
const listRuns = (host) => [
  [
    ...['works', 'refuses', 'cut-off', 'overflows', 'killed'].map((name) => task(name)),
    task('slash', { task: { prompt: '/no-such-command Do <slash> now.' } }),
    ...(host.name === 'opencode' ? [task('compacts')] : []),
  ],
  ['drips', 'stalls'].map((name) => task(name, { budget: { timeoutMs: 40_000 } })),
  ...['delegates', 'revoked', 'spent'].map((name) => [task(name)]),
  ...(host.can('agent') ? [[task('agentless', { task: { setup: ['rm', `${host.folder}/agents/reviewer.md`] } })]] : []),
];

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
  const [replies, runs] = [createReplies(host), listRuns(host)];
  await using model = await reply.startModel((request) =>
    /<[\w-]+> now/.test(request.user) ? byTask(replies)(request) : say('Done.'),
  );
  const RECORDS = createFolder('records');
  for (const scenarios of runs) {
    const project = createHostProject(host, model, {
      scenarios,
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
  const names = runs.flat().map(({ name }) => name);
  expect(readdirSync(RECORDS).sort()).toEqual(names.toSorted());
  const load = (name) =>
    readFileSync(join(RECORDS, name), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const streams = Object.fromEntries(names.map((name) => [name, load(name)]));
  writeFileSync(locateStreams(host), gzipSync(JSON.stringify(streams, shorten)));
});
