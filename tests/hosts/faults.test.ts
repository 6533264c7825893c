import { expect, test } from 'vitest';
import { readFailure as readClaude } from '../../runner/hosts/claude/failure.ts';
import { CodexReader } from '../../runner/hosts/codex/reader.ts';
import { CopilotReader } from '../../runner/hosts/copilot/reader.ts';
import { createChats, GeminiReader } from '../../runner/hosts/gemini/reader.ts';
import { readFailure as readOpenCode } from '../../runner/hosts/opencode/parts.ts';
import { Reading } from '../../runner/hosts/session/reading.ts';

const TPM =
  'Request too large for gpt-5.5 in organization org-x on tokens per min (TPM): Limit 30000, Requested 41000.';

const startTurn = () => new Reading({ prompt: 'Review.', sandbox: '/sandbox', harness: { files: [] } });
const name = (end) => end.fault ?? end.cause;
const startGemini = (state) => new GeminiReader(state, createChats());

test.each([
  [`rate limit exceeded: ${TPM}`, 'rate_limit_exceeded', 'rate-limit'],
  [`stream disconnected before completion: ${TPM}`, 'other', 'rate-limit'],
  ['Your access token could not be refreshed because your refresh token was already used.', 'other', 'auth'],
  ['Any words.', 'unauthorized', 'auth'],
  [
    `{"detail":"The 'o3' model is not supported when using Codex with a ChatGPT account."}`,
    'other',
    'model-unavailable',
  ],
  ['To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.', undefined, 'usage-limit'],
  ['Any words.', 'project_spend_limit_exceeded', 'usage-limit'],
  ['Any words about an API key.', 'invalid_prompt', 'refusal'],
  ['Any words.', 'cyber_policy', 'refusal'],
  ['Any words.', 'bio_policy', 'refusal'],
  ['Any words.', 'context_window_exceeded', 'context'],
  ['Any words.', { http_connection_failed: { http_status_code: null } }, 'provider'],
  ['unexpected status 401 Unauthorized', { http_connection_failed: { http_status_code: 401 } }, 'auth'],
  ['Any words.', 'other', 'host'],
])('Codex: "%s" with the code %j is %s', (message, code, expected) => {
  const reader = new CodexReader(startTurn(), { byFile: new Map() });
  reader.readPrinted({ type: 'turn.failed', error: { message } });
  reader.readLogged({ payload: { type: 'task_complete', error: { message, codex_error_info: code } } }, 'main');
  expect(name(reader.conclude({ exitCode: 1, stderr: '' }))).toBe(expected);
});

test("a crash of Codex is told in its own words, without the diagnostics that name the user's account", () => {
  const stderr =
    'time  INFO codex_otel.log_only: output=a\nb user.email="me@example.org" slug=gpt-5.5\nOut of memory\n';
  expect(new CodexReader(startTurn(), { byFile: new Map() }).conclude({ exitCode: 1, stderr }).message).toBe(
    'Codex exited with status 1 before its first request: Out of memory',
  );
});

test.each([
  [400, 'model_not_supported', 'Any words.', 'model-unavailable'],
  [400, 'model_max_prompt_tokens_exceeded', 'Any words.', 'context'],
  [400, undefined, 'prompt token count of 200000 exceeds the limit of 128000', 'context'],
  [400, 'cyber_policy', 'Any words.', 'refusal'],
  [429, 'user_weekly_rate_limited', 'Any words.', 'usage-limit'],
  [429, undefined, "Sorry, you've exceeded your weekly rate limit.", 'usage-limit'],
  [429, 'user_model_rate_limited', 'Any words.', 'rate-limit'],
  [413, undefined, TPM, 'rate-limit'],
  [413, undefined, 'Payload too large', 'context'],
])('Copilot CLI: %i with the code %s and "%s" is %s', (statusCode, errorCode, message, expected) => {
  const state = startTurn();
  const reader = new CopilotReader(state);
  const errorMessage = JSON.stringify({ message });
  reader.readPrinted({ type: 'model.call_failure', data: { statusCode, errorCode, errorMessage } });
  // It might otherwise wait for as long as the provider asks.
  expect(state.watch.stoppedFor?.fault).toBe(expected === 'usage-limit' ? expected : undefined);
  reader.readPrinted({ type: 'session.error', data: { statusCode, message } });
  expect(name(reader.conclude({ exitCode: 1, stderr: '' }))).toBe(expected);
});

test.each([
  [400, 'API key not valid. Please pass a valid API key.', 'auth'],
  [400, 'API key expired. Please renew the API key.', 'auth'],
  [429, 'You have exhausted your daily quota on this model.', 'usage-limit'],
  [429, 'You have exhausted your capacity on this model. Your quota will reset after 13h2m.', 'usage-limit'],
  [429, 'Quota exceeded for metric: input_tokens_per_minute, limit: 0', 'usage-limit'],
  [429, 'Quota exceeded for metric: requests, limit: 10. Please retry in 21s.', 'rate-limit'],
  [400, 'The input token count (1200000) exceeds the maximum number of tokens allowed.', 'context'],
])('Gemini CLI: %i "%s" is %s, and names no model as having answered', (status, words, expected) => {
  const state = startTurn();
  const reader = startGemini(state);
  reader.readPrinted({ type: 'init', model: 'auto' });
  reader.readPrinted({ type: 'result', status: 'error', error: { message: `[API Error: ${words}]` } });
  expect(name(reader.conclude({ exitCode: status - 256, stderr: '' }))).toBe(expected);
  expect(state.model).toBeUndefined();
});

test('a Google account that Gemini CLI no longer serves stops the run with a remedy', () => {
  const stderr = 'Error authenticating: IneligibleTierError: This client is no longer supported\n';
  expect(startGemini(startTurn()).conclude({ exitCode: 1, stderr })).toMatchObject({
    fault: 'auth',
    message: expect.stringContaining('Set GEMINI_API_KEY'),
  });
});

test.each([
  [{ name: 'ContextOverflowError', data: { message: TPM } }, 'rate-limit'],
  [{ name: 'ContextOverflowError', data: { message: 'Too long.' } }, 'context'],
  [
    {
      name: 'APIError',
      data: { message: 'No.', statusCode: 400, responseBody: '{"error":{"code":"invalid_prompt"}}' },
    },
    'refusal',
  ],
  [{ name: 'UnknownError', data: { message: '{"type":"error","error":{"code":"cyber_policy"}}' } }, 'refusal'],
  [{ type: 'provider.invalid-request', message: 'API key not valid.', status: 400 }, 'auth'],
])('OpenCode: %j is %s', (error, expected) => {
  expect(name(readOpenCode(error))).toBe(expected);
});

test("Claude Code: a gateway's limit on tokens a minute is no overflow", () => {
  expect(name(readClaude(TPM, {}))).toBe('rate-limit');
});

test("in earlier logs, a command that failed in Copilot CLI is an error, and one that Gemini CLI's user refused is denied", () => {
  const [copilot, gemini] = [startTurn(), startTurn()];
  const reader = new CopilotReader(copilot);
  reader.readPrinted({ type: 'tool.execution_start', data: { toolCallId: 'a', toolName: 'bash' } });
  reader.readPrinted({
    type: 'tool.execution_complete',
    data: { toolCallId: 'a', success: true, toolTelemetry: { metrics: { exit_code: 1 } } },
  });
  const result = [
    { functionResponse: { response: { error: '[Operation Cancelled] Reason: User denied execution.' } } },
  ];
  const toolCalls = [{ id: 'a', name: 'run_shell_command', status: 'cancelled', result }];
  startGemini(gemini).readLogged({ id: 'm', type: 'gemini', toolCalls }, 'main');
  expect([copilot, gemini].map(({ recorder }) => recorder.build().events.at(-1).status)).toEqual(['error', 'denied']);
});
