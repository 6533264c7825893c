import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../runner/common/limits.ts';
import { ClaudeReader } from '../../runner/hosts/claude/reader.ts';
import { readLogLine } from '../../runner/hosts/opencode/log.ts';
import { Parts } from '../../runner/hosts/opencode/parts.ts';
import { guardSandbox } from '../../runner/hosts/opencode/seed.ts';
import { classify } from '../../runner/hosts/session/faults.ts';
import { Reading } from '../../runner/hosts/session/reading.ts';
import { Recorder } from '../../runner/hosts/session/transcript.ts';
import { keepStart, lastWords } from '../../runner/hosts/session/words.ts';
import { transcriptEventSchema } from '../../runner/schema/transcript.ts';
import { findSecretFields, findSecretVariables } from '../../runner/secrets/find.ts';
import { createFolder, writeFiles } from '../support/project.ts';

const SEEDED = { seed: 2, numRuns: 300 };
const REQUEST = { prompt: 'Review.', sandbox: '/sandbox' };

function readClaude(events) {
  const totals = [];
  const request = { ...REQUEST, harness: { files: [] }, timeoutMs: 0, maxTokens: 1e9, onTokens: (n) => totals.push(n) };
  const stream = new Reading(request);
  const reader = new ClaudeReader(stream);
  for (const event of events) reader.readPrinted(event);
  return { stream, totals };
}

test.each([
  ['invalid x-api-key', 401, 'auth'],
  ['Forbidden', 403, 'auth'],
  ['Your credit balance is too low', 400, 'usage-limit'],
  ["You've hit your weekly limit", 429, 'usage-limit'],
  ['Payment required', 402, 'usage-limit'],
  ['Quota exceeded for requests per minute', 429, 'rate-limit'],
  ['Limiting requests (not your usage limit)', 429, 'rate-limit'],
  ['model: x', 404, 'model-unavailable'],
  ['The provided model identifier is invalid', 400, 'model-unavailable'],
  ['The billing service is down', 503, 'provider'],
  ['prompt is too long', 400, 'host'],
  ['Not logged in', undefined, 'auth'],
  ['Unable to connect', undefined, 'provider'],
  ['Something else', undefined, 'host'],
])('"%s" with status %s is %s', (words, status, fault) => {
  expect(classify(words, status, 'host')).toBe(fault);
});

describe('streams', () => {
  test('three events of one message, a subagent and two totals are counted once', () => {
    const usage = { input_tokens: 100, output_tokens: 1, cache_read_input_tokens: 50 };
    const part = (id, parent = null) => ({ type: 'assistant', parent_tool_use_id: parent, message: { id, usage } });
    const total = (replies) => ({
      type: 'result',
      usage: { input_tokens: 100, output_tokens: 20 },
      modelUsage: { m: { inputTokens: 100 * replies, outputTokens: 20 * replies, cacheReadInputTokens: 50 * replies } },
    });
    const delta = {
      type: 'stream_event',
      api_message_id: 'a',
      event: { type: 'message_delta', usage: { output_tokens: 20 } },
    };

    const { totals } = readClaude([part('a'), part('a'), delta, part('a'), total(1), part('b', 'call'), total(2)]);
    expect(totals).toEqual([151, 170, 321, 340]);
  });

  test('a subagent whose calls were not all reported leaves the transcript incomplete', () => {
    const ended = (calls) => ({
      type: 'system',
      subtype: 'task_notification',
      tool_use_id: 'p',
      usage: { tool_uses: calls },
    });
    const content = [{ type: 'tool_use', id: 'c', name: 'Read' }];
    const call = { type: 'assistant', parent_tool_use_id: 'p', message: { content } };
    expect(readClaude([call, ended(1)]).stream.recorder.build().complete).toBe(true);
    expect(readClaude([call, ended(2)]).stream.recorder.build().complete).toBe(false);
  });

  test('events of any shape give a valid transcript', async () => {
    const keys = [
      'type',
      'subtype',
      'message',
      'content',
      'usage',
      'event',
      'state',
      'status',
      'input',
      'name',
      'tool',
      'error',
      'text',
      'tokens',
    ];
    const words = [
      'assistant',
      'user',
      'system',
      'result',
      'tool',
      'tool_use',
      'tool_result',
      'text',
      'completed',
      'step-finish',
      'constructor',
      '__proto__',
    ];
    const { event } = fc.letrec((tie) => ({
      event: fc.dictionary(fc.constantFrom(...keys), tie('value'), { minKeys: 3, maxKeys: 8 }),
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(...words, null, -1, 7),
        tie('event'),
        fc.array(tie('event'), { maxLength: 2 }),
      ),
    }));
    const isValid = (events) => {
      const parts = new Parts(new Recorder(REQUEST));
      for (const one of events) {
        parts.addPart(one, {});
        parts.addError(one, {});
      }
      for (const { recorder } of [parts, readClaude(events).stream])
        transcriptEventSchema.array().parse(recorder.build().events);
    };
    await fc.assert(fc.property(fc.array(event, { maxLength: 5 }), isValid), SEEDED);
  });

  test("OpenCode 1's log names the faults", () => {
    const log =
      'level=ERROR message="stream error" small=false error.error="AI_APICallError: Too many \\"requests\\", rate limit"\n' +
      'level=ERROR message=failed ref=err_1 error="ProviderModelNotFoundError: Model not found: a/b." cause="…"\n' +
      '\u001b[93m! \u001b[0m agent "x" not found. Falling back to default agent\n';
    const faults = [];
    const note = ({ fault }) => faults.push(fault);
    for (const line of log.split('\n')) readLogLine(line, { onRequestError: note, onCause: note, onFallback: note });
    expect(faults).toEqual(['rate-limit', 'model-unavailable', 'harness-not-loaded']);
  });
});

describe('bounds', () => {
  test('a cut never splits a word', async () => {
    const words = fc.array(fc.stringMatching(/^[a-z]{1,40}$/), { minLength: 1, maxLength: 30 });
    const isWhole = (all, length) => {
      const text = all.join(' ');
      const kept = `${keepStart(text, length)} ${lastWords(text, length).replace('…', '')}`.split(' ').filter(Boolean);
      expect(keepStart(text, length).length).toBeLessThanOrEqual(length);
      expect(all).toEqual(expect.arrayContaining(kept));
    };
    await fc.assert(fc.property(words, fc.nat(400), isWhole), SEEDED);
  });

  test('an output that is too long keeps its start and its end', () => {
    const recorder = new Recorder(REQUEST);
    const output = `first\n${'ok 1\n'.repeat(60_000)}1 failed`;
    recorder.finish(recorder.call('Bash', { command: 'npm test' }, {}), 'ok', output);
    const event = recorder.build().events.at(-1);
    expect(event.output).toMatch(/^first\n.*….*\n1 failed$/s);
    expect([event.output.length <= LIMITS.eventChars, event.output.length + event.cut]).toEqual([true, output.length]);
  });

  test('near the limit a transcript drops texts and keeps calls; at the limit it says that it is incomplete', () => {
    const recorder = new Recorder(REQUEST);
    const content = 'é word '.repeat(60_000);
    for (let at = 0; at < 200; at++)
      recorder.finish(recorder.call('Write', { file_path: '/sandbox/a', content }, {}), 'ok', content);
    expect(recorder.build().complete).toBe(true);
    expect(recorder.build().events.at(-1)).toMatchObject({ tool: 'write', target: 'a', status: 'ok', output: '' });

    for (let at = 0; at < 20_000; at++) recorder.call('Bash', { command: 'word '.repeat(190) }, {});
    const { events, complete } = recorder.build();
    expect(complete).toBe(false);
    expect(Buffer.byteLength(JSON.stringify(events))).toBeLessThan(LIMITS.transcriptBytes);
  });
});

test('credentials are told from ordinary settings', () => {
  const env = {
    ANTHROPIC_API_KEY: 'a-key',
    AWS_SECRET_ACCESS_KEY: '/wJalrXUtnFEMI7K7MDENGbPxRfiCYEXAMPLE0123',
    ANTHROPIC_CUSTOM_HEADERS: 'X-Team: billing\nAuthorization: Bearer a-token',
    https_proxy: 'me:p%40ss@proxy:8080',
    GOOGLE_APPLICATION_CREDENTIALS: '/home/me/key.json',
    CLAUDE_CODE_SKIP_BEDROCK_AUTH: '1',
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: '32000',
    ANTHROPIC_MODEL: 'claude-sonnet-4-5-20250929',
  };
  expect(findSecretVariables(env, ['ANTHROPIC_MODEL'])).toEqual([
    'a-key',
    env.AWS_SECRET_ACCESS_KEY,
    'a-token',
    'p%40ss',
    'p@ss',
  ]);
  const login = {
    github: { type: 'oauth', access: 'one', refresh: 'two', expires: 5 },
    other: { options: { apiKey: 'three', baseURL: 'https://example.org/v1' } },
  };
  expect(findSecretFields({ apiKey: '{env:KEY}', headers: { Authorization: `Bearer $\{TOKEN}` } })).toEqual([]);
  expect(findSecretFields(login)).toEqual(['one', 'two', 'three']);
});

describe('what OpenCode 1 writes into the sandbox', () => {
  const addSchema = (text) => text.replace('{', '{\n  "$schema": "https://opencode.ai/config.json",');

  test("is undone, while an agent's edits to the same files stay", () => {
    const sandbox = createFolder();
    writeFiles(sandbox, { 'opencode.json': '{"a":1}', '.opencode/opencode.json': '{"a":1}' });
    const tidy = guardSandbox(sandbox, true);
    writeFiles(sandbox, {
      'opencode.json': addSchema('{"a":1}'),
      '.opencode/opencode.json': addSchema('{"a":2}'),
      '.opencode/package.json': '{}',
    });
    tidy();
    expect(readFileSync(join(sandbox, 'opencode.json'), 'utf8')).toBe('{"a":1}');
    expect(readFileSync(join(sandbox, '.opencode/opencode.json'), 'utf8')).toContain('"a":2');
    expect(readdirSync(join(sandbox, '.opencode'))).toEqual(['opencode.json', 'package.json']);
  });

  test('is not looked for through a link that the agent left', () => {
    const [sandbox, outside] = [createFolder(), createFolder()];
    writeFiles(sandbox, { '.opencode/tools/tool.js': '' });
    const tidy = guardSandbox(sandbox, true);
    mkdirSync(join(outside, 'node_modules'));
    writeFileSync(join(outside, 'package.json'), '{}');
    rmSync(join(sandbox, '.opencode'), { recursive: true });
    symlinkSync(outside, join(sandbox, '.opencode'));
    tidy();
    expect(existsSync(join(outside, 'package.json'))).toBe(true);
    expect(existsSync(join(outside, 'node_modules'))).toBe(true);
  });
});

test.each([
  ['You exceeded your current quota, please check your plan and billing details. Retry in 21s.', 429, [], 'rate-limit'],
  ['Requests have exceeded the token rate limit. Request a quota increase.', 429, [], 'rate-limit'],
  ['The billing service is unavailable.', 503, [], 'provider'],
  ['You exceeded your current quota.', 429, ['insufficient_quota'], 'usage-limit'],
  ['Your credit balance is too low.', 400, [], 'usage-limit'],
])('"%s" with status %i and types %j is %s', (words, status, types, fault) => {
  expect(classify(words, status, 'host', types)).toBe(fault);
});
