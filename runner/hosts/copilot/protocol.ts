import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { contentText, fields, list, string } from '../../common/json.ts';
import { countInputTokens } from '../../schema/trial.ts';
import { readSmallFile } from '../files.ts';
import { spellShellWrite } from '../scripted/calls.ts';
import type { Protocol } from '../scripted/server.ts';

const FINISH_REASONS = { refusal: 'content_filter', max_tokens: 'length' };

/** A result has no flag for an error, only these words. */
const FAILED =
  /completed with exit code [1-9]\d*>\s*$|^(Permission denied|Path (does not|already) exist|Parent directory .* does not exist|No match found)/;

/** OpenAI's Chat Completions API. */
export const CHAT_COMPLETIONS: Protocol = {
  path: /\/chat\/completions$/,
  read(body) {
    const messages = list(body.messages).map((message) => fields(message));
    const saidBy = (...roles: string[]): string =>
      messages.flatMap(({ role, content }) => (roles.includes(String(role)) ? contentText(content) : [])).join('\n');
    const results = messages
      .filter(({ role }) => role === 'tool')
      .map(({ tool_call_id: id, content }) => ({
        id: String(id),
        text: contentText(content),
        isError: FAILED.test(contentText(content)),
      }));
    const tools = list(body.tools).map((tool): [string, string[]] => [
      string(fields(tool, 'function').name) ?? '',
      Object.keys(fields(tool, 'function', 'parameters', 'properties')),
    ]);
    return {
      model: String(body.model),
      system: saidBy('system', 'developer'),
      user: saidBy('user'),
      results,
      tools: new Map(tools),
    };
  },
  // Its `create` neither replaces a file nor makes a folder.
  respell(tool, input) {
    const path = String(input.path);
    if (tool !== 'write' || (existsSync(dirname(path)) && !existsSync(path))) return undefined;
    const before = readSmallFile(path)?.toString();
    return before ? { tool: 'edit', input: { path, old_str: before, new_str: input.content } } : spellShellWrite(input);
  },
  write({ text, calls = [], usage, stop }, { body, model }, serial) {
    const toolCalls = calls.map(({ name, input, id }, index) => ({
      index,
      id: id ?? `call_${serial}_${index}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    }));
    const message = { role: 'assistant', content: text ?? null, ...(calls.length > 0 && { tool_calls: toolCalls }) };
    const ending = { index: 0, finish_reason: stop ? FINISH_REASONS[stop] : calls.length > 0 ? 'tool_calls' : 'stop' };
    const input = countInputTokens(usage);
    const counts = {
      prompt_tokens: input,
      prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_creation_tokens: usage.cacheWrite },
      completion_tokens: usage.output,
      total_tokens: input + usage.output,
    };
    const head = { id: `chatcmpl-${serial}`, created: 0, model };
    if (!body.stream) return { ...head, object: 'chat.completion', choices: [{ ...ending, message }], usage: counts };
    const chunks = [
      { choices: [{ index: 0, delta: message }] },
      { choices: [{ ...ending, delta: {} }], usage: counts },
    ];
    return [
      ...chunks.map((chunk) => ({ data: { ...head, object: 'chat.completion.chunk', ...chunk } })),
      { data: '[DONE]' },
    ];
  },
};
