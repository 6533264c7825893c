import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { afterEach, expect, test, vi } from 'vitest';
import { findCopilotLogin } from '../../runner/hosts/copilot/login.ts';
import { findGeminiLogin } from '../../runner/hosts/gemini/login.ts';
import { openLoggedHost } from '../../runner/hosts/logged/adapter.ts';
import { mirrorLogins, readCredentials } from '../../runner/hosts/opencode/mirror.ts';
import { createFolder, writeFiles } from '../support/project.ts';

const GOOGLE_LOGIN = {
  '.gemini/settings.json': { security: { auth: { selectedType: 'oauth-personal' } } },
  '.gemini/oauth_creds.json': {},
};
const GITHUB_LOGIN = { '.copilot/config.json': { loggedInUsers: [{ login: 'me' }] } };

afterEach(() => vi.unstubAllEnvs());

/** Leaves this process with only these files in HOME and these variables, and returns a request for a host. */
function signIn(files, env = {}) {
  const HOME = createFolder('home');
  writeFiles(HOME, files);
  for (const name of Object.keys(process.env)) if (!/^(VITEST|TMPDIR|PATH)/.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ HOME, ...env })) vi.stubEnv(name, value);
  return { root: createFolder(), scratch: createFolder(), env: [], signal: new AbortController().signal };
}

test.each([
  [{ GEMINI_API_KEY: 'key' }, 'gemini-api-key', ['login-passed-over']],
  [{ GEMINI_API_KEY: 'key', GOOGLE_CLOUD_PROJECT: 'licensed' }, 'oauth-personal', []],
  [{}, 'oauth-personal', []],
])('Gemini CLI with a Google login and %j signs in by %s', (env, method, codes) => {
  const { settings, warnings } = findGeminiLogin(signIn(GOOGLE_LOGIN, env));
  expect([settings.security.auth.selectedType, warnings.map(({ code }) => code)]).toEqual([method, codes]);
});

test('Copilot CLI passes over a classic token for a login or a later token', async () => {
  const stored = await findCopilotLogin(signIn(GITHUB_LOGIN, { GITHUB_TOKEN: 'ghp_classic' }));
  expect([stored.env.COPILOT_GITHUB_TOKEN, stored.settings.loggedInUsers]).toEqual([undefined, [{ login: 'me' }]]);
  const later = await findCopilotLogin(signIn({}, { GH_TOKEN: 'ghp_classic', GITHUB_TOKEN: 'github_pat_fine' }));
  expect(later.env.COPILOT_GITHUB_TOKEN).toBe('github_pat_fine');
});

test.each([
  ['Gemini CLI', findGeminiLogin, GOOGLE_LOGIN, { GEMINI_API_KEY: 'key' }],
  ['Copilot CLI', findCopilotLogin, GITHUB_LOGIN, { GH_TOKEN: 'gho_token' }],
])("%s finds the Keychain in a session's HOME, unless a variable signs it in", async (_, findLogin, files, key) => {
  for (const env of [{}, key]) {
    const request = signIn({ ...files, 'Library/Keychains/login.keychain-db': '' }, env);
    const state = createFolder();
    const installation = { program: process.execPath };
    const host = await openLoggedHost({ installation, findLogin: () => findLogin(request), start() {} }, request);
    await host.openSession({ state, sandbox: state, machine: { confines: () => false, createLauncher() {} } });
    expect(existsSync(join(state, 'home/Library/Keychains/login.keychain-db'))).toBe(env !== key);
  }
});

test("a token that one OpenCode 2 session refreshes reaches the user and the other sessions, which see none of the user's work", async () => {
  const [users, empty, one, two] = ['users', 'empty', 'one', 'two'].map((name) => join(createFolder(), name));
  const run = (file, query) => {
    using database = new DatabaseSync(file);
    database.exec(query);
  };
  const token = (expires) => JSON.stringify({ type: 'oauth', refresh: `token-${expires}`, expires });
  for (const file of [users, empty])
    run(file, 'CREATE TABLE credential (id, value, time_updated); CREATE TABLE session_v2 (title)');
  run(users, `INSERT INTO credential VALUES ('a', '${token(1)}', 1); INSERT INTO session_v2 VALUES ('Private work')`);
  const [endOne, endTwo] = [one, two].map((file) => mirrorLogins(users, empty, file));
  expect(readFileSync(one, 'latin1')).not.toContain('Private work');

  run(one, `UPDATE credential SET value = '${token(2)}'`);
  await vi.waitFor(() => expect(readCredentials(two)[0].value).toBe(token(2)), { timeout: 20_000 });
  run(two, `UPDATE credential SET value = '${token(3)}'`);
  endTwo();
  endOne();
  expect(readCredentials(users)[0].value).toBe(token(3));
  expect([one, two].map(existsSync)).toEqual([false, false]);
});
