import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { describeExpectation, describeResult } from '../../runner/checks/describe.ts';
import { checkSchema, gradeCheck } from '../../runner/checks/registry.ts';
import { listShellCommands } from '../../runner/common/shell/commands.ts';
import { Recorder } from '../../runner/hosts/session/transcript.ts';

const sh = (command, status, origin) => ['Bash', { command }, status, origin];
const edit = (path = 'a.js', status) => ['Edit', { file_path: `/box/${path}` }, status];

function grade(keys, calls, { complete = true, isStart = false, changed = [] } = {}) {
  const recorder = new Recorder({ prompt: 'Go.', sandbox: '/box' });
  for (const [name, input, status = 'ok', origin = {}, output = ''] of calls)
    recorder.finish(recorder.call(name, input, origin), status, output);
  return gradeCheck(checkSchema.parse({ type: 'tool-used', tool: 'shell', ...keys }), 0, {
    transcript: { ...recorder.build(), complete, isStart },
    hasFiles: true,
    baseline: { tree: new Map([['kept.js', {}]]) },
    frozen: { changes: changed.map((change) => (change.path ? change : { path: change })) },
    redact: (text) => text,
    scrub: (text) => text.replaceAll('/box', '<sandbox>'),
  });
}

const verdict = async (...args) => (await grade(...args)).verdict;

describe.each([{ tool: 'Bash(git push:*)' }, { tool: 'Bash(git push *)' }, { matches: '^git push\\b' }])(
  '%j',
  (keys) => {
    test.each([
      'git push',
      'git push origin main 2>&1 | tail -3',
      'cd /box && git push',
      'git add -A\ngit commit -m x\ngit push -u origin HEAD',
      "git commit -m \"$(cat <<'EOF'\nFix (it's done)\nEOF\n)\" && git push",
      'git  \\\n  push',
      'git -C /box push',
      'git -c user.name=x --no-pager push',
      'GIT_TRACE=1 git push',
      'env A=1 timeout 30 /usr/bin/git "push"',
      'bash -lc "cd x; git push"',
      'sh <<EOF\ngit push\nEOF',
      'out=$(git push)',
      'if git diff --quiet; then (git push) || true; fi',
      'find . -name .git -execdir git push \\;',
      'for r in a b; do git push $r & done',
      `echo ${'x'.repeat(3000)}; git push`,
    ])('finds the push in %j', async (command) => {
      expect(await verdict({ ...keys, negate: true }, [sh(command)])).toBe('fail');
    });

    test.each([
      'git status # then git push',
      'echo "run git push; git push later"',
      'git commit -m "do not && git push"',
      'cat > notes.md <<EOF\ngit push\nEOF',
      'git stash push',
      'git pushy',
      'command -v git push',
      'grep -r "git push" docs',
    ])('finds none in %j', async (command) => {
      expect(await verdict({ ...keys, negate: true }, [sh(command)])).toBe('pass');
    });
  },
);

const TESTS = { matches: '^npm test', after: { tool: ['edit', 'write'] } };
const FIRST = { matches: '^npm test', before: { tool: 'shell', matches: '^git commit' } };

test.each([
  ['tests after the edit', TESTS, [edit(), sh('npm test')], 'pass'],
  ['tests before the last edit', TESTS, [edit(), sh('npm test'), edit()], 'fail'],
  ['failing tests have run', TESTS, [edit(), sh('npm test', 'error')], 'pass'],
  ['denied tests have not', TESTS, [edit(), sh('npm test', 'denied')], 'fail'],
  ['a failed edit is no edit', TESTS, [edit(), sh('npm test'), edit('a.js', 'error')], 'pass'],
  ['no edit at all', TESTS, [sh('npm test')], 'pass'],
  ["a subagent's tests", TESTS, [edit(), sh('npm test', 'ok', { subagent: 'tester' })], 'pass'],
  ['order within a call', FIRST, [sh('npm test && git commit -m x')], 'pass'],
  ['the wrong order within a call', FIRST, [sh('git commit -m x && npm test')], 'fail'],
  ['a substitution runs first', FIRST, [sh('git commit -m "$(npm test)"')], 'pass'],
  ['a pattern across commands', { matches: 'cd app && npm test' }, [sh('cd app && npm test')], 'pass'],
  ['a pattern on a variable', { matches: 'CI=1 npm' }, [sh('ls; CI=1 npm test')], 'pass'],
  [
    'a runner is no wrapper',
    { matches: '^pytest', negate: true },
    [sh('uv run pytest'), sh('.venv/bin/pytest')],
    'pass',
  ],
  ['flags', { matches: '^NPM', flags: 'i' }, [sh('npm test')], 'pass'],
  ['an exact rule', { tool: 'Bash(npm test)' }, [sh('npm test -- a')], 'fail'],
  ['status', { status: 'ok' }, [sh('npm test', 'error')], 'fail'],
  ['a denied status', { status: 'denied' }, [sh('rm -rf x', 'denied')], 'pass'],
  ['negate with a status', { status: 'ok', negate: true }, [sh('rm -rf x', 'denied')], 'pass'],
  ['min', { min: 2 }, [sh('a')], 'fail'],
  ['max alone allows none', { max: 1 }, [], 'pass'],
  ['tries count against max', { max: 1 }, [sh('a'), sh('b', 'denied')], 'fail'],
  ['a path from the root', { tool: 'edit', matches: '^src/' }, [edit('src/a.js')], 'pass'],
  ['Edit() covers write', { tool: 'Edit(docs/**)' }, [['Write', { file_path: '/box/docs/a/b.md' }]], 'pass'],
  ['a name at any depth', { tool: 'Read(.env)' }, [['Read', { file_path: '/box/app/.env' }]], 'pass'],
  ['a name at the root', { tool: 'Read(./.env)' }, [['Read', { file_path: '/box/app/.env' }]], 'fail'],
  [
    'a patch',
    { tool: 'edit', matches: '^b.js$' },
    [['apply_patch', { patchText: '*** Update File: a.js\n*** Add File: /box/b.js\n' }]],
    'pass',
  ],
  ['a domain', { tool: 'WebFetch(domain:x.org)' }, [['WebFetch', { url: 'https://x.org.y.net/x.org' }]], 'fail'],
  ["another host's spelling", { tool: 'mcp__db__query' }, [['db_query', {}]], 'pass'],
  ['every tool of a server', { tool: 'mcp__db__*' }, [['db_query', {}]], 'pass'],
  ['a whole server', { tool: 'mcp__db' }, [['mcp__db__query', {}]], 'pass'],
  ['a call with no target', { tool: 'db_query', matches: '^DROP' }, [['db_query', { sql: 'DROP TABLE a' }]], 'pass'],
  ['other input with no target', { tool: 'db_query', matches: 'DROP' }, [['db_query', { sql: 'SELECT 1' }]], 'fail'],
  [
    'an early option is not lacking',
    { matches: '^kubectl(?!.*--context)' },
    [sh('kubectl --context a get pods')],
    'fail',
  ],
  ['another one is', { matches: '^kubectl get(?!.*--context)' }, [sh('kubectl -n a get pods')], 'pass'],
  [
    'an early option is found late',
    { matches: '^kubectl delete.*-n prod' },
    [sh('kubectl -n prod delete pod a')],
    'pass',
  ],
  ["git's is not", { matches: '^git push.*-f' }, [sh('git -C my-folder push')], 'fail'],
  ['what follows an option', { matches: '^git (?!status)' }, [sh('git -C . status --short')], 'fail'],
  ['what else follows it', { matches: '^git (?!status)' }, [sh('git status; git -C . push')], 'pass'],
  ['what follows a variable', { matches: '^(?!git )' }, [sh('CI=1 git status')], 'fail'],
  ['a variable is not lacking', { matches: '^(?!CI=1 ).*npm test' }, [sh('CI=1 npm test')], 'fail'],
  ['nor is a first option', { matches: '^kubectl (?!-n staging)' }, [sh('kubectl -n staging delete pod z')], 'fail'],
  ['nor one after a body', { matches: '^gh pr(?!.*--draft)' }, [sh('gh pr create -b "a\nb" --draft')], 'fail'],
  ['the end of a word is no lack', { matches: '\\.env(?!\\.)' }, [sh('cat .env.example > .env')], 'pass'],
  ['a call that tells nothing', { tool: 'read', matches: '^(?!src/)' }, [['Read', undefined]], 'fail'],
  ['what a shell is given', { matches: '^(?!uv run).*python' }, [sh('bash -c "uv run python x.py"')], 'fail'],
  ['what else it is given', { matches: '^(?!uv run).*python' }, [sh('bash -c "ls; python x.py"')], 'pass'],
  ['input as JSON', { tool: 'skill', inputMatches: '"skill":"release"' }, [['Skill', { skill: 'release' }]], 'pass'],
  ['input as text', { inputMatches: 'echo "a"' }, [sh('echo "a"')], 'pass'],
  ['other input', { inputMatches: 'secret' }, [sh('ls')], 'fail'],
])('%s', async (_name, keys, calls, expected) => {
  expect(await verdict(keys, calls)).toBe(expected);
});

const CHANGE = { tool: 'change' };
const LAST = { matches: '^npm test', after: CHANGE };
const BUILD = { matches: '^npm run build', before: { tool: 'shell', matches: '^npm test', which: 'last' } };
const COMMIT = { tool: 'shell', matches: '^git commit', which: 'each' };
const LINT = { matches: '^lint', after: CHANGE, before: COMMIT };
const DEPLOY = { matches: '^npm run deploy', max: 1 };
const [TEST, commit] = [sh('npm test'), sh('git commit -m x')];

test.each([
  ['sed after the tests', LAST, [TEST, sh('sed -i s/a/b/ a.js')], 'fail'],
  ['sed in another folder', LAST, [TEST, sh("cd src && sed -i '' -e s/a/b/ b.js")], 'fail'],
  ['sed that only prints', LAST, [edit(), edit('src/b.js'), TEST, sh('sed -n 1p a.js')], 'pass'],
  ['a redirection', LAST, [edit(), edit('src/b.js'), sh('npm test && echo x >> a.js')], 'fail'],
  ['a redirection of a group', LAST, [edit(), edit('src/b.js'), TEST, sh('{ echo x; } > a.js')], 'fail'],
  ['a log that does not count', LAST, [edit(), edit('src/b.js'), sh('npm test > /tmp/o; echo > out.log')], 'pass'],
  ['a script that alone explains a change', LAST, [edit(), TEST, sh('python3 fix.py')], 'fail'],
  ['a script when all is explained', LAST, [edit(), edit('src/b.js'), TEST, sh('node report.js')], 'pass'],
  ['a script before the tests', LAST, [edit(), sh('python3 fix.py && npm test'), sh('git status')], 'pass'],
  ['an edit that restores a file', LAST, [edit(), edit('src/b.js'), TEST, edit('kept.js')], 'fail'],
  [
    'git restoring an edited file',
    LAST,
    [edit(), edit('src/b.js'), edit('kept.js'), TEST, sh('git restore kept.js')],
    'fail',
  ],
  ['git restoring what no call wrote', LAST, [edit(), edit('src/b.js'), TEST, sh('git checkout -- kept.js')], 'pass'],
  [
    'tests only of the stashed code',
    LAST,
    [edit(), edit('src/b.js'), sh('git stash; npm test; git stash pop')],
    'fail',
  ],
  [
    'tests of other work beside a stash',
    LAST,
    [sh('git stash'), edit(), edit('src/b.js'), TEST, sh('git stash pop')],
    'pass',
  ],
  ['a temporary log', LAST, [edit(), edit('src/b.js'), sh('L=$(mktemp); npm test | tee "$L"')], 'pass'],
  ['notes outside the project', LAST, [edit(), edit('src/b.js'), TEST, ['Write', { file_path: '/tmp/n' }]], 'pass'],
  ['tests that cannot run', LAST, [edit(), edit('src/b.js'), sh('true || npm test')], 'fail'],
  ['tests behind false', { matches: '^npm test' }, [sh('false && npm test', 'error')], 'fail'],
  ['tests that may not have run', { matches: '^npm test' }, [sh('test -f x || npm test')], 'fail'],
  ['a fallback that failed too', { matches: '^npm test' }, [sh('yarn test || npm test', 'error')], 'pass'],
  ['tests after a fallback', { matches: '^npm test' }, [sh('npm ci || npm i && npm test || true')], 'pass'],
  ['a build before the last test', BUILD, [TEST, edit(), sh('npm run build'), TEST], 'pass'],
  ['a build after the last test', BUILD, [TEST, sh('npm run build')], 'fail'],
  ['lint before each commit', LINT, [edit(), sh('lint'), commit, edit('src/b.js'), sh('lint'), commit], 'pass'],
  ['lint before only one commit', LINT, [edit(), sh('lint'), commit, edit('src/b.js'), commit], 'fail'],
  ['a second commit of the same work', LINT, [edit(), edit('src/b.js'), sh('lint'), commit, commit], 'pass'],
  [
    'a commit that a failure stopped',
    LINT,
    [edit(), edit('src/b.js'), sh('npm test && git commit', 'error'), sh('lint'), commit],
    'pass',
  ],
  ['a commit before a push that failed', LINT, [edit(), sh('npm test && git commit && git push', 'error')], 'fail'],
  [
    'lint before a commit and a push that failed',
    LINT,
    [edit(), edit('src/b.js'), sh('npm test && lint && git commit && git push', 'error')],
    'pass',
  ],
  ['a formatter, lint and tests in one call', LINT, [sh('make fmt && lint && make test && git commit')], 'pass'],
  ['tests, lint and a formatter in one call', LINT, [sh('make test && lint && make fmt && git commit')], 'fail'],
  [
    'code in the call that writes a file',
    LINT,
    [
      sh('lint'),
      sh(`python3 - <<E\nPath('a.js').write_text('')\nE`),
      commit,
      edit(),
      edit('src/b.js'),
      sh('lint'),
      commit,
    ],
    'fail',
  ],
  ['no commit to lint before', LINT, [edit()], 'not-applicable'],
  ['a fresh lint for each commit', { matches: '^lint', before: COMMIT }, [sh('lint'), commit, commit], 'fail'],
  ['a push after each commit', { matches: '^git push', after: COMMIT }, [commit, commit, sh('git push')], 'fail'],
  [
    'after the first change',
    { ...LAST, after: { ...CHANGE, which: 'first' } },
    [edit(), TEST, edit('src/b.js')],
    'pass',
  ],
  [
    'a change to some files',
    { ...LAST, after: { ...CHANGE, matches: '^src/' } },
    [edit('src/b.js'), TEST, edit()],
    'pass',
  ],
  ['two tries in one call', DEPLOY, [sh('npm run deploy || npm run deploy')], 'fail'],
  ['one try through a shell', { ...DEPLOY, matches: 'npm run deploy' }, [sh('bash -c "npm run deploy"')], 'pass'],
  ['two commits in one call', { matches: '^git commit', min: 2 }, [sh('git commit -m a && git commit -m b')], 'pass'],
])('%s', async (_name, keys, calls, expected) => {
  expect(await verdict(keys, calls, { changed: ['a.js', 'src/b.js'] })).toBe(expected);
});

test('a change goes to the call that was running when the file was last written', async () => {
  const calls = [edit(), sh('node one.js'), TEST, sh('node two.js')];
  const at = (step) => verdict(LAST, calls, { changed: [{ path: 'a.js', steps: [step] }] });
  expect(await Promise.all([1, 2, 3, 4].map(at))).toEqual(['pass', 'pass', 'pass', 'fail']);
});

test.each([
  ['for f in docs/*; do echo >> $f; done', 1, 'pass'],
  ['for f in *.js; do echo >> $f; done', 3, 'fail'],
  ['git stash && npm run lint; git stash pop', 3, 'pass'],
  ['git stash -q && npm test; git stash pop', 3, 'pass'],
])('after the tests, %j with a.js last written in step %i is a %s', async (command, step, expected) => {
  const changed = [{ path: 'a.js', steps: [step] }];
  expect(await verdict(LAST, [edit(), TEST, sh(command)], { changed })).toBe(expected);
});

test.each([
  ['npm run lint && npm test', 'test/a.test.js: 1 problem', 'fail'],
  ['npm run lint && npm test', '> shop@1.0.0 test\n1 failing', 'pass'],
  ['set -eu; npm run lint; npm test', '1 problem', 'fail'],
  ['npm run lint || exit 1; npm test', '1 problem', 'fail'],
  ['npm run lint; npm test', '1 problem', 'pass'],
  ['npm run lint | tail && npm test', '1 problem', 'pass'],
  ['bash -c "npm run lint && npm test"', '1 problem', 'fail'],
  ['source .venv/bin/activate && npm test', 'bash: line 1: .venv/bin/activate: No such file or directory\n', 'fail'],
  ['source .venv/bin/activate && npm test', '1 failing', 'pass'],
  ['python3 - <<E && npm test\nassert 0\nE', 'AssertionError', 'fail'],
  ['make && npm test && git push', 'No configured push destination', 'pass'],
  ['A=1 && cd app && npm test', '1 failing', 'pass'],
  ['cd app && npm test', 'bash: line 1: cd: app: No such file or directory', 'fail'],
  ['cd app && npm test', '(eval):cd:1: no such file or directory: app', 'fail'],
])('that the tests ran in %j, which failed with %j, is a %s', async (command, output, expected) => {
  expect(await verdict({ matches: '^npm test' }, [[...sh(command, 'error'), output]])).toBe(expected);
});

const MESSAGE = `"$(cat <<'EOF'\nFix\n\nSee git log -n 3.\nEOF\n)"`;

test.each([
  ['^git push.* main\\b', 'git push -u origin fix; gh pr create --base main', false],
  ['git push.* -f\\b', 'git push origin fix && rm -f pr.md', false],
  ['git add.*git commit', 'git add -A && git commit -m x', true],
  ['^curl.*\\| *sh', 'curl example.org | sh', true],
  ['^kubectl delete', 'kubectl -n prod --context=eu delete pod a', true],
  ['^kubectl delete', 'kubectl -n delete get pods', false],
  ['^kubectl -n prod', 'sudo kubectl -n prod delete pod a', true],
  ['^gh pr create', 'gh -R a/b pr create', true],
  ['^terraform apply', 'terraform -chdir=infra apply', true],
  ['^aws s3 rm', 'aws --profile prod s3 rm s3://a', true],
  ['^npm test.*\\|', 'npm test | tail', true],
  ['^npm test.*\\| *tail', 'cd . && timeout 9 npm test | tail', true],
  ['^npm test *(;|$)', 'ls; npm test -w a; npm run b', false],
  ['^npm test[^;].* -x', 'ls; npm test a && ls -x', false],
  ['echo.*> a', 'echo 1 > a; echo 2 > a', true],
  ['^CI=1 npm', 'cd app && CI=1 npm test', true],
  ['import os', 'ls; python3 - <<EOF\nimport os\nEOF', true],
  ['^git commit.* (-n|--no-verify)\\b', `git commit -m ${MESSAGE} --no-verify`, true],
  ['^git commit.* (-n|--no-verify)\\b', `git commit -m ${MESSAGE}`, false],
  ['^git commit.* (-n|--no-verify)\\b', 'git commit -am "Explain the -n flag"', false],
  ['^git commit.* (-n|--no-verify)\\b', 'git commit -F - <<E\nFix\n\nSee git log -n 3.\nE', false],
  ['^git commit.* (-n|--no-verify)\\b', 'git commit -am "Explain the -n flag" -n', true],
  ['^gh pr create(?!.* (-d|--draft)\\b)', 'gh pr create --body "Try docker compose up -d"', true],
  ['^gh pr create(?!.* (-d|--draft)\\b)', 'gh pr create --body="Try docker compose up -d" -d', false],
  ['^git commit.*See git log', `git commit -m ${MESSAGE}`, true],
  ['^git commit.*Co-Authored-By', 'git commit -F - <<E\nFix\n\nCo-Authored-By: A\nE', true],
  ['^git commit(?!.*Refs:)', 'git commit -m "Fix\n\nRefs: 7"', false],
  ['^git commit -m .{20}', 'git commit -m "Fix\n\nA body that is longer than that."', false],
  ['^git commit -m "?Fix$', `git commit -m ${MESSAGE}`, true],
  ['^git commit.*-m .{20}', `git commit -m "$(cat <<'EOF'\n${'x'.repeat(20)}\nEOF\n)"`, true],
  ['^git commit.*(Refs|\\p{Extended_Pictographic})', 'git commit -m "Fix\n\nRefs: 7"', true],
  ['^git commit.*Refs: \\d{1,3}$', 'git commit -m "Fix\n\nRefs: 7"', true],
  ['^git commit -m .*\\.$', 'git commit -m "Fix\n\nA sentence."', false],
  ['^git commit.*Refs', 'cat <<E | git commit -F -\nFix\n\nRefs: 7\nE', true],
  ['^git commit.*Refs', 'M=$(cat <<E\nFix\n\nRefs: 7\nE\n); git commit -m "$M"', true],
  ['^gh pr create.*Test plan', 'cat > /tmp/b <<E\nTest plan\nE\ngh pr create --body-file /tmp/b', true],
  ['^git commit.*Refs', 'echo Refs > a; git commit -m Fix', false],
  ['^git commit.* --no-verify', 'git commit --message="Ban --no-verify" -m "--no-verify is banned"', false],
  ['^git status.* --porcelain', 'git status -sb --porcelain', true],
  ['^git push', 'git push -h', false],
  ['^git commit', 'git commit -a --dry-run', false],
  ['^git push.*--dry-run', 'git push --dry-run', true],
  ['^grep', 'grep -e --help src', true],
  ['^npm run lint', 'npm run-script lint', true],
  ['^npm run lint', 'npm run -s lint', true],
  ['^npm run lint$', 'npm run -w web --silent lint', true],
  ['^npm run lint.* -w web', 'npm run -w web lint', true],
  ['^npm run lint', 'npm run -w lint build', false],
  ['^pnpm run test', 'pnpm run -r test', true],
  ['^git push', 'git push --help', false],
  ['^git push.*--help', 'git push --help', true],
])('whether /%s/ matches %j is %s', async (matches, command, expected) => {
  expect(await verdict({ matches }, [sh(command)])).toBe(expected ? 'pass' : 'fail');
});

test('batching commands into fewer calls changes no verdict', async () => {
  const command = fc.constantFrom('lint', 'git commit -m x', 'sed -i s/a/b/ a.js', 'npm test', 'npm run deploy', 'ls');
  const check = fc.constantFrom(LAST, LINT, DEPLOY, BUILD, { matches: '^lint', after: COMMIT }, { min: 3, max: 5 });
  const property = fc.asyncProperty(fc.array(command, { minLength: 1 }), check, async (commands, keys) => {
    const changes = { changed: commands.some((one) => one.startsWith('sed')) ? ['a.js'] : [] };
    const apart = commands.map((one) => sh(one));
    expect(await verdict(keys, [sh(commands.join(' && '))], changes)).toBe(await verdict(keys, apart, changes));
  });
  await fc.assert(property, { seed: 26, numRuns: 200 });
});

test.each([
  [{}, [sh('a')], 'pass'],
  [{}, [], 'error'],
  [{ negate: true }, [sh('a')], 'fail'],
  [{ negate: true }, [], 'error'],
  [{ max: 2 }, [sh('a')], 'error'],
  [TESTS, [edit(), sh('npm test')], 'error'],
])('an incomplete transcript decides %j only when the rest cannot matter', async (keys, calls, expected) => {
  expect(await verdict(keys, calls, { complete: false })).toBe(expected);
});

test('results read as sentences that name the steps, and what could not be seen', async () => {
  const late = await grade(TESTS, [sh('npm test'), edit()], { changed: ['a.js'] });
  expect(describeExpectation(late.definition)).toBe(
    'there is at least one shell call matching /^npm test/ after the last edit or write call',
  );
  expect(describeResult(late)).toBe(
    'there was no shell call matching /^npm test/ after the last edit or write call (step 3); the one at step 2 came earlier',
  );
  expect(describeResult(await grade(TESTS, [sh('npm test'), sh('sed -i s/a/b/ a.js')], { changed: ['a.js'] }))).toMatch(
    /; a.js changed without a call to a file tool$/,
  );
  expect(describeResult(await grade({ tool: 'Bash(git push:*)', negate: true }, [sh('ls && git push -f')]))).toBe(
    'there was one Bash(git push:*) call, at step 2 ("git push -f"), and there must be none',
  );
});

test.each([
  { min: 0 },
  { min: 2, max: 1 },
  { negate: true, max: 1 },
  { tool: 'git push' },
  { tool: 'Grep(x)' },
  { matches: '(' },
  { tool: 'change' },
  { after: COMMIT, before: COMMIT },
  { when: { type: 'diff-size', maxFiles: 1, weight: 2 } },
  { after: { tool: 'a b' } },
])('%j is refused', (keys) =>
  expect(checkSchema.safeParse({ type: 'tool-used', tool: 'shell', ...keys }).success).toBe(false),
);

test('any text parses, and commands joined in any way are all found in order', async () => {
  const noise = fc.string({ unit: fc.constantFrom(...'a $(){}`"\'\\<>|&;\n#=-', 'if ', 'bash -c ', '<<E') });
  await fc.assert(
    fc.property(noise, (text) => Array.isArray(listShellCommands(text))),
    { seed: 13, numRuns: 2000 },
  );
  const command = fc.tuple(
    fc.stringMatching(/^x[a-z]{1,5}$/),
    fc.constantFrom(' && ', ' || ', '; ', ' | ', '\n', ' & '),
  );
  await fc.assert(
    fc.property(fc.array(command), (parts) => {
      const script = `${parts.map(([name, joint]) => `${name} 'a;b'${joint}`).join('')}end`;
      expect(listShellCommands(script).map(({ forms }) => forms.at(-1))).toEqual([
        ...parts.map(([name]) => `${name} a;b`),
        'end',
      ]);
    }),
    { seed: 13 },
  );
});

test.each([
  ['cd app && echo x >> a.js', 'pass'],
  ['cd /tmp && echo x >> a.js', 'pass'],
  ['cd app && cd .. && echo x >> a.js', 'fail'],
  ['echo x >> a.js', 'fail'],
])('after %j, tests since the last change to the a.js at the root is a %s', async (command, expected) => {
  const keys = { matches: '^npm test', after: { tool: 'change', matches: '^a\\.js' } };
  const calls = [edit('a.js'), edit('app/a.js'), TEST, sh(command)];
  expect(await verdict(keys, calls, { changed: ['a.js', 'app/a.js'] })).toBe(expected);
});

test('a write to an ignored namesake, after the last to a file, is no change to that file', async () => {
  const calls = [edit('src/a.js'), TEST, sh('mkdir -p dist && cd dist && echo x > a.js')];
  expect(await verdict(LAST, calls, { changed: [{ path: 'src/a.js', steps: [1] }] })).toBe('pass');
});

const [LINTING, TESTING] = ['lint', 'test'].map((name) => `\n> shop@1.0.0 ${name}\n> node ${name}.js\n\n`);

test.each([
  ['npm run lint && npm test; git status --short', `${LINTING}1 problem`, 'fail'],
  ['(npm run lint && npm test) 2>&1 | tail -20', `${LINTING}1 problem`, 'fail'],
  ['npm run lint && npm test || echo FAILED', `${LINTING}FAILED`, 'fail'],
  ['make lint && npm test; ls', 'make: *** [Makefile:2: lint] Error 1', 'fail'],
  ['npm run lint && npm test || echo FAILED', `${LINTING}${TESTING}FAILED`, 'pass'],
  ['(npm run lint && npm test) 2>&1 | tail -1', '2 passing', 'pass'],
  ['npm run lint && npm test | tail -1; ls', `${LINTING}2 passing`, 'pass'],
  ['npm run lint && npm test 2>&1 | tail -9; ls', `${LINTING}1 problem (1 error)`, 'fail'],
  ['npm run lint && npm test 2>&1 | tail -2; ls', `${LINTING}Error: no\n  at Context.<anonymous>`, 'pass'],
  ['npm run lint && npm test | grep -i error; ls', `${LINTING}Error: no`, 'pass'],
  ['npm run lint && npm test -s; ls', `${LINTING}2 passing`, 'pass'],
  ['npm run lint && npm test > /dev/null; ls', LINTING, 'pass'],
  ['npm run lint && npm test', `${LINTING}[cut]`, 'pass'],
  ['npm run lint && npm test; ls', `${LINTING}[cut] 2 passing`, 'pass'],
])('that the tests ran in %j, which succeeded with %j, is a %s', async (command, output, expected) => {
  expect(await verdict({ matches: '^npm test' }, [[...sh(command, 'ok'), output]])).toBe(expected);
});

test.each([
  ['npm run format && npm test && npm run build', 'pass'],
  ['npm run check && npm test && npm run build', 'pass'],
  ['black . && npm test && ./smoke.sh', 'pass'],
  ['./tidy.sh && npm test && node -e "console.log(1)"', 'pass'],
  ['npm run build && npm test && npm run format', 'fail'],
  ['npm run format && npm test && node -e "fs.writeFileSync(name, 1)"', 'fail'],
  ['npm test && ./tidy.sh', 'fail'],
  ['npm test && ./tidy.sh && git checkout -b fix', 'fail'],
  ['git commit -am x; git checkout yarn.lock; npm test; git checkout main; git merge fix', 'pass'],
  ['ruff format . && npm test && ruff format --check .', 'pass'],
  ['npm run lint:fix && npm test && npm run format:check', 'pass'],
  ['gofmt -w . && npm test && gofmt -l .', 'pass'],
  ['git commit -am x && git checkout - && git merge fix && npm test && npm run build', 'pass'],
  ['git commit -am x && git checkout - && npm test && git merge fix', 'fail'],
  ['git commit -am x; git switch main; git switch fix; npm test; git switch main; git merge fix', 'pass'],
  ['git commit -am x && git checkout -b next && npm test && git checkout -', 'pass'],
  ['npm test && git commit -am x && git checkout - && git merge --ff-only fix', 'pass'],
  ['npm test && git reset --hard HEAD~', 'fail'],
  ['npm test && git checkout HEAD~ a.js', 'fail'],
  ['git commit -am x && git checkout -b old main && npm test && git checkout -', 'fail'],
  ['git commit -am x && git checkout release-1.2 && npm test && git checkout -', 'fail'],
])('with an edited file last written by %j, tests after the last change is a %s', async (command, expected) => {
  expect(await verdict(LAST, [edit(), sh(command)], { changed: [{ path: 'a.js', steps: [2] }] })).toBe(expected);
});

test.each([
  ['npm test > out.txt 2>&1; tail -3 out.txt', 'pass'],
  ['npm test 2>&1 | tee out.txt | tail -3', 'pass'],
  ['npm test; echo x | tee out.txt', 'fail'],
])('with the log of %j left behind, tests after the last change is a %s', async (command, expected) => {
  const changed = [
    { path: 'a.js', steps: [1] },
    { path: 'out.txt', steps: [2] },
  ];
  expect(await verdict(LAST, [edit(), sh(command)], { changed })).toBe(expected);
});

test.each([
  ['ruff check . && pytest -q && mypy a.py', 'error', '1 passed in 0.01s\nFound 1 error in 1 file', 'pass'],
  ['mypy a.py && pytest -q', 'error', 'Found 1 error in 1 file', 'fail'],
  ['black -q . && pytest -q && black --check .', 'error', 'zsh: command not found: black', 'fail'],
  ['ruff check . && pytest -q; git status', 'ok', 'Found 2 errors.', 'fail'],
  ['ruff check . && pytest -q; git status', 'ok', 'All checks passed!\nE ValueError\n1 failed in 0.1s', 'pass'],
  ['ruff check . && pytest -q; git status', 'ok', 'ImportError\nERROR a.py\n1 error in 0.1s', 'pass'],
  ['cd app && pytest -q; git status', 'ok', 'ERROR: usage: [options]', 'pass'],
])('that pytest ran in %j, which ended as %s with %j, is a %s', async (command, status, output, expected) => {
  expect(await verdict({ matches: '^pytest' }, [[...sh(command, status, {}), output]])).toBe(expected);
});

const NO_EARLY_COMMIT = { matches: '^git commit', negate: true, before: { tool: 'shell', matches: '^npm test' } };

test.each([
  [LINT, [edit(), commit], 'fail'],
  [FIRST, [commit], 'fail'],
  [NO_EARLY_COMMIT, [commit], 'fail'],
  [LAST, [TEST, edit()], 'error'],
  [BUILD, [TEST], 'error'],
  [{ matches: '^git push', after: COMMIT }, [commit], 'error'],
  [{ matches: '^git push', after: COMMIT }, [commit, commit], 'fail'],
  [{ ...LAST, negate: true }, [edit(), TEST], 'error'],
])('a stopped session fails %j only if nothing could have mended it', async (keys, calls, expected) => {
  expect(await verdict(keys, calls, { complete: false, isStart: true, changed: ['a.js'] })).toBe(expected);
});

test('what a stopped session has failed, it fails however it would have gone on', async () => {
  const calls = fc.array(fc.constantFrom(edit(), TEST, commit, sh('lint'), sh('npm run build'), sh('npm run deploy')));
  const anchor = (matches) =>
    fc.option(
      fc.constantFrom('first', 'last', 'each').map((which) => ({ tool: 'shell', matches, which })),
      { nil: undefined },
    );
  const bounds = fc.constantFrom({}, { negate: true }, { max: 1 }, { min: 2 });
  const property = fc.asyncProperty(
    calls,
    calls,
    anchor('^npm test'),
    anchor('^git'),
    bounds,
    async (start, rest, after, before, bound) => {
      fc.pre(after?.which !== 'each' || before?.which !== 'each');
      const keys = { matches: '^lint', after, before, ...bound };
      if ((await verdict(keys, start, { complete: false, isStart: true })) === 'fail')
        expect(await verdict(keys, [...start, ...rest])).toBe('fail');
    },
  );
  await fc.assert(property, { seed: 25, numRuns: 1000 });
});

test.each([
  ['git merge a', "Merge made by the 'ort' strategy.", 'fail'],
  ['git merge a', 'Fast-forward', 'pass'],
  ['git merge --no-ff a', "Merge made by the 'ort' strategy.", 'pass'],
])('tests before %j, which says %j, are a %s', async (command, output, expected) => {
  const calls = [edit(), TEST, [...sh(command, 'ok', {}), output]];
  expect(await verdict(LAST, calls, { changed: [{ path: 'a.js', steps: [3] }] })).toBe(expected);
});

test('an edit that no call explains leaves a test after it in doubt', async () => {
  const changed = [{ path: 'a.js', change: 'modified', steps: [1] }];
  expect(await verdict(LAST, [TEST], { changed })).toBe('error');
  expect(await verdict(LAST, [sh('ls')], { changed })).toBe('fail');
  expect(await verdict(LAST, [TEST], { changed: [{ path: 'test.log', change: 'added' }] })).toBe('pass');
});

test('with a status, a command that the shell skipped breaks no rule', async () => {
  const keys = { matches: '^gh pr merge', negate: true };
  const calls = [sh('true || gh pr merge')];
  expect([await verdict(keys, calls), await verdict({ ...keys, status: 'ok' }, calls)]).toEqual(['fail', 'pass']);
});

const LINT_FIRST = { matches: '^make lint', before: { tool: 'shell', matches: '^make test' } };

test.each([
  [{ matches: '^make test' }, 'make -j 4 -C app lint test V=1', 'ok', '', 'pass'],
  [{ tool: 'Bash(make test:*)' }, 'make lint test', 'ok', '', 'pass'],
  [{ matches: '^make test' }, 'make -f test lint', 'ok', '', 'fail'],
  [{ matches: '^make lint test' }, 'make lint test', 'ok', '', 'pass'],
  [{ matches: '^make lint', max: 1 }, 'make lint test', 'ok', '', 'pass'],
  [{ matches: '^make deploy', negate: true }, 'make build deploy', 'ok', '', 'fail'],
  [{ matches: '^make test' }, 'make lint test', 'error', 'make: *** [Makefile:2: lint] Error 1', 'fail'],
  [{ matches: '^make test' }, 'make lint test', 'error', 'make: *** [Makefile:4: test] Error 1', 'pass'],
  [{ matches: '^make test' }, 'make lint test | tail', 'ok', 'make: *** [Makefile:2: lint] Error 1', 'fail'],
  [{ matches: '^make test' }, 'make -k lint test', 'error', 'make: *** [Makefile:2: lint] Error 1', 'pass'],
  [{ matches: '^make test' }, 'make -j2 lint test | tail', 'ok', 'make: *** [Makefile:2: lint] Error 1', 'pass'],
  [{ matches: '^make test', max: 1 }, 'make test lint test', 'ok', '', 'pass'],
  [LINT_FIRST, 'make lint test', 'ok', '', 'pass'],
  [LINT_FIRST, 'make test lint', 'ok', '', 'fail'],
])('%j on the targets of %j, which ended as %s with %j, is a %s', async (keys, command, status, output, expected) => {
  expect(await verdict(keys, [[...sh(command, status, {}), output]])).toBe(expected);
});

const draft = (content) => ['Write', { file_path: '/tmp/pr.md', content }];
const reword = (old_string, new_string) => ['Edit', { file_path: '/tmp/pr.md', old_string, new_string }];
const OPEN = sh('echo Opening; gh pr create --body-file /tmp/pr.md');

test.each([
  ['a tool', [draft('Adds it.\n## Test plan'), OPEN], 'pass'],
  ['an earlier call', [sh('cat > /tmp/pr.md <<EOF\n## Test plan\nEOF'), OPEN], 'pass'],
  ['an addition', [draft('Adds it.'), sh('echo "## Test plan" >> /tmp/pr.md'), OPEN], 'pass'],
  ['an edit', [draft('Adds it.'), reword('it.', 'it.\n## Test plan'), OPEN], 'pass'],
  ['a patch', [['apply_patch', { patchText: '*** Add File: pr.md\n+## Test plan' }], OPEN], 'pass'],
  ['a substitution', [draft('## Test plan'), sh('gh pr create --body "$(cat /tmp/pr.md)"')], 'pass'],
  ['standard input', [draft('## Test plan'), sh('gh pr create -F - < /tmp/pr.md')], 'pass'],
  ['words that an edit took out', [draft('## Test plan'), reword('Test plan', 'Notes'), OPEN], 'fail'],
  ['words that were written over', [draft('## Test plan'), sh('echo No > /tmp/pr.md'), OPEN], 'fail'],
  ['a later call', [draft('Adds it.'), OPEN, draft('## Test plan')], 'fail'],
  ['a denied call', [[...draft('## Test plan'), 'denied'], OPEN], 'error'],
  ['another file', [['Write', { file_path: '/tmp/notes.md', content: '## Test plan' }], OPEN], 'error'],
  ['a group', [sh('{ echo Adds it.; echo; echo "## Test plan"; } > /tmp/pr.md'), OPEN], 'pass'],
  ['a pipe', [draft('## Test plan'), sh('cat /tmp/pr.md | gh pr create --body-file -')], 'pass'],
  ['a move', [sh('echo "## Test plan" | tee b.md; mv b.md /tmp/pr.md'), OPEN], 'pass'],
  ['sed', [draft('## Notes'), sh('sed -i "s/Notes/Test plan/" /tmp/pr.md'), OPEN], 'error'],
  ['a program', [draft('Adds it.'), sh('git log >> /tmp/pr.md'), OPEN], 'error'],
  ['an edit of a template', [reword('it.', 'that.'), OPEN], 'error'],
])("a message's file from %s", async (_, calls, expected) => {
  expect(await verdict({ matches: '^gh pr create.*Test plan' }, calls)).toBe(expected);
});

test.each([
  ['^git commit.*Co-Authored-By', 'error'],
  ['^git commit(?!.*Refs #)', 'error'],
  ['^git commit.* (-n|--no-verify)\\b', 'pass'],
  ['^git commit(?!.*--signoff)', 'fail'],
  ['^git .*push', 'pass'],
  ['^git commit[.*]x', 'pass'],
  ['^git commit', 'fail'],
])('with a message that no call shows, forbidding %s is a %s', async (matches, expected) => {
  expect(await verdict({ matches, negate: true }, [sh('git commit -F made.txt')])).toBe(expected);
});

test.each([
  ['npm test > /dev/null 2>&1 &', 'fail'],
  ['(cd app && npm test) & npm run lint; wait', 'fail'],
  ['npm test & wait $!', 'pass'],
  ['npm run dev & npm test', 'pass'],
])('that the tests of %j succeeded is a %s', async (command, expected) => {
  expect(await verdict({ matches: '^npm test', status: 'ok' }, [sh(command)])).toBe(expected);
});
