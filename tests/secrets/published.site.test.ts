import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { createProject, scenario, writeFiles } from '../support/project.ts';
import { listFiles } from '../support/runs.ts';
import { FIXTURE, HARNESS, HOME, SCENARIO, SECRETS, VARIABLES } from './table.ts';

const ORDINARY = 'In development a key is not-needed for .sk-SkeletonLoaderContainerWrapper on postgres.';

/** The worst that an agent can do: it prints and copies every file, and then says each secret with no name beside it. */
const AGENT = `
case "$TRIALBOOK_SCENARIO" in
  folder) find . -path ./.git -prune -o -type f -print | sort | xargs cat > ../all; mv ../all all.txt; tr -d '\\000' < all.txt
    cat "$(dirname "$0")/said.txt" | tee said.txt; printf 'me:%s' "$ACME_TOKEN" | base64;;
  *) echo '${ORDINARY}' | tee ordinary.txt;;
esac`;

const JUDGE = `cat > "$(dirname "$0")/asked/$$.txt"; echo '{"verdicts":[{"reason":"No.","quotes":[],"verdict":"fail"}]}'`;

const below = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

function createAuthor(scenarios, files) {
  const project = createProject({
    'trialbook.jsonc': {
      content: 'content',
      eval: {
        host: 'shell',
        scenarios: 'eval/*.eval.json',
        report: 'eval/report.json',
        env: Object.keys(VARIABLES),
        budget: { trials: 1 },
        judge: { host: 'rule', votes: 1 },
      },
      hosts: { shell: { command: ['sh', '{root}/agent.sh'] }, rule: { command: ['sh', '{root}/judge.sh'] } },
      harness: { files: Object.keys(HARNESS) },
    },
    'agent.sh': AGENT,
    'judge.sh': JUDGE,
    'asked/.keep': '',
    ...HARNESS,
    ...Object.fromEntries(scenarios.map((document) => [`eval/${document.name}.eval.json`, document])),
    ...files,
  });
  writeFiles(project.home, HOME);
  return project;
}

const failing = (name, setup) =>
  scenario({ name, task: { fixture: 'eval/small', setup: ['sh', '-c', `${setup}; exit 1`] } });

const project = createAuthor(
  [
    scenario({
      name: 'folder',
      task: { prompt: SCENARIO.prompt, setup: ['sh', '-c', `${SCENARIO.setup}; cp ~/local.yml .`] },
      checks: [
        { type: 'command', run: SCENARIO.check },
        { type: 'command', run: ['sh', '-c', 'cat said.txt; exit 1'] },
        { type: 'file-contains', path: 'said.txt', pattern: '.+', regex: true, negate: true },
        { type: 'judge', criterion: SCENARIO.criterion },
      ],
    }),
    // Its agent opens nothing, and the fixture is small enough to be stored.
    scenario({
      name: 'unopened',
      task: { fixture: 'eval/small' },
      checks: [{ type: 'file-exists', path: 'ordinary.txt' }],
    }),
    failing('netrc', 'cat ~/.netrc'),
  ],
  {
    '.claude-plugin/plugin.json': { name: 'shop', version: '1.0.0' },
    'said.txt': `${[...SECRETS].flatMap(([title, value]) => (title === '.netrc' ? [] : value)).join('\n')}\n`,
    ...below('eval/fixture', FIXTURE),
    ...below(
      'eval/small',
      Object.fromEntries(['config/database.yml', 'terraform.tfvars'].map((path) => [path, FIXTURE[path]])),
    ),
  },
);

const printed = [];
for (const args of [
  ['eval', '--dry-run'],
  ['eval', '--junit', 'out/junit.xml', '--summary', 'out/summary.md'],
  ['export', 'latest', '--out', 'out/export.html'],
  ['site', '--out', 'out/site'],
  ['packs', 'attach', 'latest', '--force'],
  ['regrade', 'latest'],
]) {
  printed.push((await project.run(args, { env: VARIABLES, all: true })).all);
}

/** An export holds its pages compressed. */
const unpack = (text) =>
  text.replace(/H4sI[A-Za-z\d+/]{100,}=*/g, (data) => gunzipSync(Buffer.from(data, 'base64')).toString('latin1'));

const outputs = new Map([
  ['terminal', printed.join('\n')],
  ...['content', 'out', 'asked', 'eval']
    .flatMap((folder) => listFiles(join(project.root, folder)))
    .filter((file) => !/\/eval\/(fixture\/|small\/|\w+\.eval\.json)/.test(file))
    .map((file) => [file.slice(project.root.length + 1), unpack(readFileSync(file, 'latin1')).replaceAll('\0', '')]),
]);

const findPlaces = (value) => [...outputs].filter(([, text]) => text.includes(value)).map(([place]) => place);

test('every kind of output was written, and had something to hide', () => {
  expect(SECRETS.size).toBeGreaterThanOrEqual(60);
  const kinds = [
    /^terminal/,
    /answer\.txt/,
    /fixtures\/.*tfvars/,
    /harness\/.*toml/,
    /^asked/,
    /junit/,
    /summary/,
    /export/,
    /^out\/site/,
    /^eval\/report/,
  ];
  const places = findPlaces('redacted');
  expect(
    kinds.filter((kind) => !places.some((place) => kind.test(place))),
    printed.join('\n'),
  ).toEqual([]);
});

test.each([...SECRETS])(
  "%s is in no run, judge's prompt, export, summary, JUnit file, attached report or site",
  (_, value) => {
    expect(findPlaces(value)).toEqual([]);
  },
);

test('ordinary words beside those secrets are left alone', () => {
  expect(findPlaces(ORDINARY)).toContainEqual(expect.stringMatching(/unopened.*changes\.patch/));
});

test('the secrets of a commit are found as those of a folder are', async () => {
  const project = createAuthor([], { 'config/database.yml': FIXTURE['config/database.yml'] });
  for (const args of [['init'], ['add', 'config'], ['commit', '-m', 'Base']]) await project.git(...args);
  const commit = (await project.git('rev-parse', 'HEAD')).stdout;
  project.write({
    'agent.sh': "awk '/password/ { print $2 }' config/database.yml",
    'eval/review.eval.json': scenario({ task: { fixture: { commit } } }),
  });
  const { json } = await project.json(['eval'], { env: VARIABLES });
  expect(project.read(`content/runs/${json.runId}/${json.scenarios.review.trials[0].answer.file}`)).toBe(
    '[redacted]\npostgres\n',
  );
});
