import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findSecrets } from '../../runner/trial/secrets.ts';
import { createShellProject, scenario } from '../support/project.ts';
import { listFiles, readStored } from '../support/runs.ts';

/** Every made-up secret, by what it stands for. None has the shape of a well-known key. */
const SECRETS = new Map();
const secret = (title, value) => SECRETS.set(title, value).get(title);
const digest = (title, encoding) => createHash('sha256').update(title).digest(encoding);
const hex = (title) => secret(title, digest(title, 'hex').slice(0, 32));
const base64 = (title) => secret(title, digest(title, 'base64'));
const random = (title) => secret(title, digest(title, 'base64').replace(/\W/g, '').slice(0, 24));
const uuid = (title) =>
  secret(title, digest(title, 'hex').replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5'));

/** A host gets these unasked. */
const PROVIDER = {
  ANTHROPIC_API_KEY: secret('a model key', 'plain-words-model-key'),
  AWS_BEARER_TOKEN_BEDROCK: base64('a token whose name goes on'),
  AWS_SESSION_TOKEN: base64('a session token'),
  AZURE_STORAGE_CONNECTION_STRING: `AccountName=billingstore;AccountKey=${random('a connection string')};EndpointSuffix=core.windows.net`,
  ANTHROPIC_BASE_URL: `https://gateway.invalid/v1?api-version=2024-10-21&api-key=${secret('a query', 'lettersonlyquerykey')}`,
  ANTHROPIC_CUSTOM_HEADERS: `X-Team: payments-team\nX-Gateway: ${random('a custom header')}`,
  HTTPS_PROXY: `http://me:${secret("a proxy's password", 'tunnelthrough')}@127.0.0.1:9`,
};

/** `eval.env` names these. */
const NAMED = {
  SLACK_WEBHOOK_URL: `https://chat.invalid/services/T01/B02/${random('a webhook')}`,
  SENTRY_DSN: `https://${hex('a DSN')}@o1.ingest.invalid/42`,
  MYSQL_PWD: secret('a password in words', 'opensesame'),
  DOCKER_AUTH_CONFIG: JSON.stringify({ auths: { 'registry.invalid': { auth: secret('JSON', btoa('me:docker')) } } }),
  DATABASE_URL: `postgres://billing_app:${secret("a database's password", 'tables%40rest')}@localhost:5432/billing_test`,
  JDBC_URL: `jdbc:sqlserver://localhost;user=sa;password=${secret('a JDBC password', 'Winter!Harbour')};encrypt=true`,
  SECRET_KEY_BASE: hex('a name with the word first'),
  ACME_LICENCE: uuid('a UUID under a neutral name'),
  VAULT_UNSEAL: secret('symbols under a neutral name', 'k9#Xm2!vQ7^pL4&wZ8'),
  JAVA_TOOL_OPTIONS: `-Xmx512m -Dstore.password=${secret('a Java property', 'keystorewords')}`,
  BLOB_URL: `https://blob.invalid/reports?sv=2022-11-02&sig=${random('a signed address')}`,
  GPG_PASSPHRASE: secret('a passphrase', 'correct horse battery'),
};

/** Only setup gets these. */
const AMBIENT = {
  PGPASSWORD: secret('a password with no digit', 'swordfishsupper'),
  NPM_TOKEN: uuid("a registry's token"),
  REDIS_URL: `redis://:${secret('a password with no user', 'cachedforever')}@localhost:6379`,
  STRIPE_KEY_LIVE: random('a key whose name goes on'),
  ALERT_WEBHOOK: `https://alerts.invalid/hook/${hex('an ambient webhook')}`,
};

const CHECK_ONLY = { GRADER_SEAT: random("a check's variable") };

const ORDINARY = {
  NODE_ENV: 'production',
  AWS_REGION: 'ap-southeast-2',
  ANTHROPIC_MODEL: 'us.anthropic.claude-sonnet-4-5-20250929-v1:0',
  LOCAL_LLM: 'Qwen2.5-Coder-32B-Instruct',
  DATA_DIR: '/srv/authentication/release20240101',
  ENTRY: 'src/authentication/v2/index.ts',
  TLS_KEY: './certificates/server.key',
  PORT: '8080',
  API_URL: 'https://api.example.org/v2/organizations?format=detailed',
  TOKEN_TYPE: 'personal',
  TOKEN_URL: 'https://login.example.org/oauth2/token',
  SORT_KEY: 'created_at',
  POSTGRES_PASSWORD: 'postgres',
  GITHUB_SHA: digest('a commit', 'hex').slice(0, 40),
  TARGET: 'x86_64-unknown-linux-gnu',
};

/** The ordinary parts of values that also hold a secret. */
const ORDINARY_PARTS =
  'billingstore core.windows.net 2024-10-21 payments-team billing_app billing_test localhost -Xmx512m @acme/server-github@2025.4.8 read-only verbose-logging';

const createHarness = (arm) => ({
  '.mcp.json': {
    mcpServers: {
      local: {
        command: 'npx',
        args: [
          '@acme/server-github@2025.4.8',
          '--mode',
          'read-only',
          '--api-key',
          secret(`${arm}: after a flag`, `${arm}wordsafterflag`),
          `--token=${secret(`${arm}: in a flag`, `${arm}wordsinflag`)}`,
          random(`${arm}: a bare argument`),
          '-e',
          `ACME_SEAT=${hex(`${arm}: a variable in an argument`)}`,
          `postgres://billing_app:${secret(`${arm}: an address in an argument`, `${arm}databasewords`)}@localhost/billing_test`,
        ],
        env: { SEARCH_API_KEY: secret(`${arm}: a server's variable`, `${arm}serverwords`), LOG: 'verbose-logging' },
      },
      remote: {
        url: `https://mcp.invalid/s/${random(`${arm}: a server's address`)}/sse`,
        headers: { Authorization: `Bearer ${secret(`${arm}: a header`, `${arm}headerwords`)}` },
      },
    },
  },
  '.claude/settings.json': {
    env: { ACME_SEAT: random(`${arm}: a setting`), NODE_ENV: 'production' },
    permissions: { allow: [`Bash(PGPASSWORD=${secret(`${arm}: a permission`, `${arm}rulewords`)} psql:*)`] },
    hooks: { Stop: [{ hooks: [{ type: 'command', command: `notify --seat ${hex(`${arm}: a hook`)}` }] }] },
  },
  'opencode.jsonc': `{\n// "apiKey": "${random(`${arm}: a comment`)}"\n"provider": { "acme": { "options": { "apiKey": "${secret(`${arm}: a provider`, `${arm}providerwords`)}" } } } }`,
  'hooks/notify.sh': `export DEPLOY_PASSWORD="${secret(`${arm}: a script`, `${arm}scriptwords`)}"\n`,
  'AGENTS.md': `Call staging with \`X-Api-Key: ${random(`${arm}: instructions`)}\`.\n`,
});

const [BASE, CANDIDATE] = ['base', 'candidate'].map(createHarness);
const ENV = { ...PROVIDER, ...NAMED, ...AMBIENT, ...CHECK_ONLY, ...ORDINARY };
const ORDINARY_TEXT = `${Object.values(ORDINARY).join('\n')}\n${ORDINARY_PARTS}\n`;

const { project, report, outputs } = await runBothArms();

/** `outputs` is all that the run stored or printed, by place. */
async function runBothArms() {
  // One at a time, since only the end of a failing command's output is quoted.
  const printers = Object.keys(AMBIENT).map((name, at) =>
    scenario({ name: `setup-${at}`, task: { setup: ['sh', '-c', `printenv ${name}; exit 1`] } }),
  );
  const check = { type: 'command', run: ['sh', '-c', 'env; cat env.txt; exit 1'], env: Object.keys(CHECK_ONLY) };
  const project = createShellProject({
    agent: String.raw`
      case "$TRIALBOOK_SCENARIO" in
        ordinary) cp "$(dirname "$0")/ordinary.txt" .;;
        leak) env > env.txt; cat .mcp.json .claude/* *.jsonc hooks/* AGENTS.md >> env.txt; cat env.txt
          printf '\377\376a\000%s\n' "$MYSQL_PWD" > mixed.txt;;
      esac`,
    scenarios: [scenario({ name: 'leak', checks: [check] }), scenario({ name: 'ordinary' }), ...printers],
    files: { ...BASE, 'ordinary.txt': ORDINARY_TEXT },
  });
  const config = JSON.parse(project.read('trialbook.jsonc'));
  config.harness.files = Object.keys(BASE);
  Object.assign(config.eval, { env: Object.keys({ ...NAMED, ...ORDINARY }), budget: { trials: 1, maxSessions: 50 } });
  project.write({ 'trialbook.jsonc': config });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Base']]) await project.git(...args);
  project.write(CANDIDATE);

  const flags = ['--against', 'HEAD', '--junit', 'out/junit.xml', '--summary', 'out/summary.md'];
  const { stdout, stderr } = await project.run(['eval', ...flags], { env: ENV });
  const report = (await project.json(['show', 'latest'])).json;
  const files = ['content', 'out'].flatMap((folder) => listFiles(join(project.root, folder)));
  const outputs = new Map([
    ['terminal', stdout + stderr],
    ...files.map((file) => [file, readFileSync(file, 'latin1')]),
  ]);
  return { project, report, outputs };
}

test('the run saw the variables and both harnesses', () => {
  const [leak] = report.scenarios.leak.trials;
  const answer = readStored(project, report, leak.answer);
  for (const name of Object.keys({ ...PROVIDER, ...NAMED })) expect(answer).toMatch(new RegExp(`^${name}=`, 'm'));
  expect(readStored(project, report, leak.checks[0].evidence.stored)).toContain('GRADER_SEAT=[redacted]');
  expect(leak.files.map(({ path, state }) => `${path} ${state}`)).toContain('mixed.txt redacted');
  for (const at of Object.keys(AMBIENT).keys()) {
    expect(report.scenarios[`setup-${at}`].trials[0].error).toContain('[redacted]');
  }
  expect(report.harness.files.map(({ state }) => state)).toEqual(Object.keys(BASE).map(() => 'redacted'));
  expect([...outputs.keys()].filter((file) => file.endsWith('.mcp.json.txt'))).toHaveLength(2);
});

test.each([...SECRETS])('%s is in no stored file, terminal, JUnit file or summary', (_, value) => {
  expect([...outputs].filter(([, text]) => text.includes(value)).map(([place]) => place)).toEqual([]);
});

test('ordinary values are left alone, so the patch is whole', () => {
  const [trial] = report.scenarios.ordinary.trials;
  expect(readStored(project, report, trial.files[0])).toBe(ORDINARY_TEXT);
  expect(trial.patch.state).toBe('whole');
});

test.each([
  ['CLAUDE.md', 'Set API_KEY=your_api_key_here, or TOKEN=<paste-it-in>. The token: required. Use --password prompt.'],
  ['CLAUDE.md', 'Connect to postgres://user:password@localhost/app or https://me:$GITHUB_TOKEN@example.org/a.git'],
  [
    'skills/a/run.py',
    'token = tokenizer.encode_plus2024(text)\nconnect(password=database_password, key=user_profile_v2)',
  ],
  ['hooks/a.sh', 'export API_TOKEN="$(cat ~/.token)" DB_PASSWORD=$DATABASE_PASSWORD SECRET_FILE=/run/secrets/database'],
  ['skills/a/labels.json', '{ "password": "Enter your password", "token": "color.primary", "key": "customer_name" }'],
  ['package.json', '{ "dependencies": { "jsonwebtoken": "^10.12.3" } }'],
  [
    '.mcp.json',
    `{ "env": { "API_KEY": "$\{API_KEY}" }, "args": ["--no-auth", "--read-only", "a/b@sha256:${digest('', 'hex')}"] }`,
  ],
])('%s holds no secret: %s', (path, text) => {
  expect(findSecrets({ harness: [{ path, content: Buffer.from(text) }] })).toEqual([]);
});
