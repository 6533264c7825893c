import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bundle } from '../../runner/store/bundle.ts';
import { createRedactor } from '../../runner/store/redact.ts';

const SECRET = 'p@ss/w"ord-é-12345';
const redactor = createRedactor([SECRET, 'true', 'budgetUnmonitored'], {
  '/root': '~',
  '/srv/mon projét': '<project>',
});
const filler = (length) => 'aB3x'.repeat(length).slice(0, length);

test.each([
  `sk-ant-api03-${filler(80)}`,
  `sk-proj-${filler(60)}`,
  `sk-${filler(48)}`,
  `sk_live_${filler(24)}`,
  `ghp_${filler(36)}`,
  `github_pat_${filler(70)}`,
  `glpat-${filler(20)}`,
  `npm_${filler(36)}`,
  `AKIA${filler(16).toUpperCase()}`,
  `AIza${filler(35)}`,
  `xoxb-${filler(40)}`,
  `eyJ${filler(20)}.eyJ${filler(40)}.${filler(43)}`,
])('the shape of %s is hidden wherever it stands', (key) => {
  for (const before of ['', 'KEY=', '"', '\\n', '\u001b[31m'])
    expect(redactor.text(`${before}${key} x`)).toBe(`${before}[redacted] x`);
});

test('a private key and a labelled value are hidden, and lines keep their numbers', () => {
  const key = ['-----BEGIN RSA PRIVATE KEY-----', filler(64), filler(64), '-----END RSA PRIVATE KEY-----'].join('\n');
  expect(redactor.text(`${key}\nAuthorization: Bearer ${filler(30)}`)).toBe(
    '[redacted]\n\n\n\nAuthorization: Bearer [redacted]',
  );
});

test.each([
  'the task-management-and-scheduling-service-v2 is risk-free, and that is true',
  'pip install sk-learn-is-not-the-name-of-the-package',
  `commit ${'0123456789abcdef'.repeat(3)} and id 123e4567-e89b-12d3-a456-426614174000`,
  'Authorization: Bearer YOUR_TOKEN_GOES_HERE_PLEASE; keys start with sk-ant-',
  'src/root/index.js, /rooted, </root> and npm_config_registry_is_a_long_variable_name',
])('ordinary text is left alone: %s', (text) => {
  const content = Buffer.from(text);
  expect(redactor.bytes(content)).toBe(content);
});

test("the machine's paths get names, in a URL or a shell's word too", () => {
  expect(redactor.text(String.raw`cd /srv/mon\ projét; open ?at=%2Fsrv%2Fmon%20proj%C3%A9t%2Fa`)).toBe(
    'cd <project>; open ?at=<project>%2Fa',
  );
  expect(redactor.text('/root/.npmrc file:///srv/mon%20proj%C3%A9t/a /srv/mon projét')).toBe(
    '~/.npmrc file://<project>/a <project>',
  );
});

test('a known value is hidden in any spelling, in any encoding, amid any text', async () => {
  const spellings = [
    SECRET,
    JSON.stringify(SECRET).slice(1, -1),
    encodeURIComponent(SECRET),
    Buffer.from(SECRET).toString('base64').replace(/.=+$/, ''),
  ];
  const encoders = [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\0${text}`),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  ];
  const property = fc.property(
    fc.string(),
    fc.constantFrom(...spellings),
    fc.constantFrom(...encoders),
    (around, secret, encode) => {
      expect(redactor.bytes(encode(`${around}${secret}${around}`))).toEqual(encode(`${around}[redacted]${around}`));
    },
  );
  await fc.assert(property, { seed: 7 });
});

test("a record's own keys and words survive a password that spells one", () => {
  const record = {
    budgetUnmonitored: true,
    error: 'no budgetUnmonitored',
    checks: [{ equals: { budgetUnmonitored: SECRET } }],
  };
  expect(redactor.record(record)).toEqual({
    budgetUnmonitored: true,
    error: 'no [redacted]',
    checks: [{ equals: { '[redacted]': '[redacted]' } }],
  });
});

test('a cut never leaves half of a secret', () => {
  const bundle = new Bundle('folder', redactor);
  const copy = bundle.addCopy({ path: 'file', content: Buffer.from(`12345 ${SECRET} and more`) }, 18);
  expect(copy).toMatchObject({ state: 'cut' });
  expect(String(bundle.files.get(copy.file))).toBe('12345 [redacted] a');
});

test('a key is hidden in a file that mixes encodings, and every other byte stays', () => {
  const wide = (text) => Buffer.from(text, 'utf16le');
  for (const key of [SECRET, `ghp_${filler(36)}`]) {
    for (const mix of [
      (text) => [wide('\ufeffnotes\n'), Buffer.from(`${text}\n`)],
      (text) => [wide('\ufeffnotes\n').swap16(), Buffer.from(`${text}\n`)],
      (text) => [Buffer.from('odd'), wide(`\n${text}\n`)],
      (text) => [wide(`\ufeff${text}\n`), Buffer.from(` ${text} `), wide(`${text}\n`), Buffer.from('!')],
    ]) {
      expect(redactor.bytes(Buffer.concat(mix(key)))).toEqual(Buffer.concat(mix('[redacted]')));
    }
  }
});

test('the fixed words of trials and transcripts survive, and the paths and inputs beside them do not', () => {
  const hiding = createRedactor(['output-limit', '00100600']);
  const trial = (path) => ({ cutShort: 'output-limit', modes: [{ path, mode: '00100600' }] });
  expect(hiding.record(trial('output-limit'))).toEqual(trial('[redacted]'));
  const bundle = new Bundle('folder', hiding);
  const event = (type) => ({ role: 'output-limit', input: { type } });
  bundle.addTranscript({ events: [event('output-limit')], complete: true });
  expect(JSON.parse(bundle.files.get('folder/transcript.jsonl'))).toEqual(event('[redacted]'));
});

test("a webhook's and a storage account's keys are hidden by the words before them", () => {
  expect(redactor.text(`https://hooks.slack.com/services/T01/B02/${filler(24)} AccountKey=${filler(86)}==;`)).toBe(
    'https://hooks.slack.com/services/T01/B02/[redacted] AccountKey=[redacted];',
  );
});
