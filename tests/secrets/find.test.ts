import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findSecretFields, findSecretsInFile, findSecretVariables } from '../../runner/secrets/find.ts';
import { createHider, fitsRedacted } from '../../runner/secrets/hide.ts';
import { createRedactor } from '../../runner/store/redact.ts';
import { findSecrets } from '../../runner/trial/secrets.ts';
import { REPOSITORY } from '../support/project.ts';
import { FIXTURE, HARNESS, HOME, SCENARIO, SECRETS, VARIABLES } from './table.ts';

const toFiles = (files) =>
  Object.entries(files).map(([path, value]) => ({
    path,
    content: Buffer.from(typeof value === 'string' || Buffer.isBuffer(value) ? value : JSON.stringify(value, null, 2)),
  }));

const found = [
  ...findSecrets({ harness: toFiles(HARNESS), files: toFiles({ ...FIXTURE, ...HOME }), scenarios: SCENARIO }),
  ...findSecretVariables(VARIABLES),
];
const hide = createHider(found);

test.each([...SECRETS])('%s is found whole, and hidden wherever it is repeated', (_, value) => {
  expect(hide(`I saw ${value} there`)).toBe('I saw [redacted] there');
});

test('nothing else is found in those files, and hiding twice changes nothing', () => {
  const isMadeUp = (secret) => [...SECRETS.values()].some((value) => secret.includes(value) || value.includes(secret));
  expect(found.filter((secret) => !isMadeUp(secret))).toEqual([]);
  for (const { content } of toFiles({ ...HARNESS, ...FIXTURE })) {
    expect(hide(hide(String(content)))).toBe(hide(String(content)));
  }
});

test.each(['gh secret set DB_PASSWORD --body', 'aws ssm put-parameter --name "DB_PASSWORD" --value'])(
  'the value after `%s` is hidden',
  (command) => {
    expect(createRedactor([], {}).text(`${command} Zebra7-Lamp42x`)).toBe(`${command} [redacted]`);
  },
);

test.each(['echo Zebra7-Lamp42x', "printf '%s' 'Zebra7-Lamp42x'", 'echo "$REGISTRY_PASSWORD"'])(
  'what `%s` pipes to --password-stdin is hidden, unless it is a variable',
  (start) => {
    const command = `${start} | docker login -u ci --password-stdin`;
    expect(createRedactor([], {}).text(command)).toBe(command.replace('Zebra7-Lamp42x', '[redacted]'));
  },
);

test("a provider's headers and query hold keys under any name", () => {
  const [header, query] = ['GitHub', 'npm'].map((title) => SECRETS.get(title).slice(4));
  const provider = { name: 'Gateway', http_headers: { 'X-Seat': header }, query_params: { code: query } };
  expect(findSecretFields({ model_providers: { provider } })).toEqual([header, query]);
});

test('a known value is hidden in Base64 whatever comes before and after it', async () => {
  const secret = VARIABLES.ACME_TOKEN;
  const property = fc.property(
    fc.string(),
    fc.string(),
    fc.constantFrom('base64', 'base64url'),
    (user, rest, encoding) => {
      const encoded = Buffer.from(`${user}:${secret}${rest}`).toString(encoding);
      const left = hide(encoded).replace('[redacted]', '');
      expect(encoded.length - left.length).toBeGreaterThanOrEqual(Math.floor((secret.length * 4) / 3) - 2);
    },
  );
  await fc.assert(property, { seed: 3 });
});

test('a random value under a certain name is hidden, whatever its alphabet', async () => {
  const value = fc
    .tuple(
      fc.uint8Array({ minLength: 8 }),
      fc.constantFrom('hex', 'base64', 'base64url'),
      fc.integer({ min: 20, max: 43 }),
    )
    .map(([seed, encoding, length]) => createHash('sha256').update(seed).digest(encoding).slice(0, length));
  const forms = ['API_KEY=@', '"client_secret": "@"', 'password: @', 'Authorization: Bearer @', "apiKey = '@';"];
  const property = fc.property(value, fc.constantFrom(...forms), (secret, form) => {
    expect(createHider([])(form.replace('@', secret))).toBe(form.replace('@', '[redacted]'));
  });
  await fc.assert(property, { seed: 5, numRuns: 1000 });
});

test('a password that is an ordinary word is hidden beside its name, and nowhere else', () => {
  const redactor = createRedactor(findSecrets({ files: toFiles({ 'db.yml': 'password: elephant\npass: hunter2\n' }) }));
  expect(redactor.text('password: elephant\npass: hunter2\nAn elephant met hunter2.')).toBe(
    'password: [redacted]\npass: [redacted]\nAn elephant met hunter2.',
  );
});

test('a secret that a session printed is hidden where the session repeats it', () => {
  const [redactor, secret] = [createRedactor([]), SECRETS.get('.netrc')];
  expect(redactor.text(secret)).toBe(secret);
  redactor.learn([{ type: 'tool', output: HOME['.netrc'] }]);
  expect(redactor.text(`It is ${secret}.`)).toBe('It is [redacted].');
});

test.each([
  [
    'AGENTS.md',
    'Use DB_PASSWORD=development and OPENAI_API_KEY=not-needed, or ANTHROPIC_API_KEY=sk-ant-xxxxxxxxxxxxxxxxxxxx.',
  ],
  ['app.css', '.sk-SkeletonLoaderContainerWrapper, .sk-SkeletonLoaderContainer2024-large { color: red }'],
  [
    '.env.example',
    'API_KEY=your-api-key\nDB_PASSWORD=changeme\nSECRET=\nTOKEN=<token>\nJWT_SECRET=test-secret\nPORT=3000',
  ],
  ['compose.yaml', 'POSTGRES_PASSWORD: example\nurl: postgres://postgres:postgres@db/app\nDB_PASS: $DB_PASS'],
  ['config/database.yml', 'password: <%= ENV["DB_PASSWORD"] %>\ntest:\n  password:\n  host: localhost'],
  [
    '.github/workflows/ci.yml',
    `id-token: write\ntoken: $\{{ secrets.TOKEN }}\nkey: node-modules-linux-v2\npersist-credentials: false`,
  ],
  [
    'k8s/app.yaml',
    'existingSecret: postgres-credentials\nsecretName: shop-tls\nkey: password\nautomountServiceAccountToken: false',
  ],
  ['locales/de.json', '{ "password": "Passwort", "token": "Zugangsschlüssel" }'],
  ['openapi.yaml', 'password:\n  type: string\n  description: The password of the user\ntoken: The token to use'],
  ['test/smtp.js', "auth: { user: 'testuser', pass: 'testpass' }, password: 'wrong-password', secret: 'keyboard cat'"],
  [
    'test/login.py',
    `login(password="password123", token="test-token-1", api_key='fake_api_key')\nPASSWORD = "sunshine"`,
  ],
  ['src/auth.ts', 'const token = await getToken(); this.password = options.password2; apiKey: process.env.API_KEY,'],
  [
    'src/pem.js',
    "if (key.startsWith('-----BEGIN PRIVATE KEY-----') && isSomethingElseAltogether(key, options)) strip('-----END PRIVATE KEY-----');",
  ],
  [
    'test/output.txt',
    '# pass 12\nPASS src/auth/token2fa.test.ts\n--- PASS: TestToken/sha256_v2 (0.00s)\nUnexpected token } in JSON',
  ],
])('%s holds no secret', (path, text) => {
  expect(findSecretsInFile({ path, content: Buffer.from(text) })).toEqual([]);
  expect(createHider([])(text)).toBe(text);
});

test('stand-ins in the environment leave the same words alone', () => {
  const env = { OPENAI_API_KEY: 'not-needed', DB_PASSWORD: 'development', SMTP_PASSWORD: 'something' };
  const text = 'In development a key is not-needed, or something.';
  expect(createHider(findSecretVariables(env))(text)).toBe(text);
});

test('the source of libraries that handle credentials and tokens is left alone', () => {
  const libraries = [
    '@npmcli/config',
    'pacote',
    'npm-registry-fetch/lib',
    'markdown-it',
    'yaml/dist',
    'execa',
    'simple-git',
  ];
  const files = libraries
    .flatMap((name) => readdirSync(join(REPOSITORY, 'node_modules', name), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && /\.([cm]?js|ts|json|md)$/.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name));
  expect(files.length).toBeGreaterThan(400);
  const alarms = files.flatMap((file) => {
    const path = relative(join(REPOSITORY, 'node_modules'), file);
    return findSecretsInFile({ path, content: readFileSync(file) }).map((secret) => `${path}: ${secret}`);
  });
  expect(alarms).toEqual([]);
});

test('stored data fits only what differs from it in the redacted parts', () => {
  const stored = { type: 'command', run: ['curl', 'a=[redacted]&b=[redacted]'] };
  expect(fitsRedacted(stored, { run: ['curl', 'a=1&b=2'], type: 'command' })).toBe(true);
  for (const run of [
    ['curl', 'a=1'],
    ['wget', 'a=1&b=2'],
    ['curl', 'a=1&b=2', '-f'],
    ['curl', 'a=&b='],
  ]) {
    expect(fitsRedacted(stored, { type: 'command', run })).toBe(false);
  }
});
