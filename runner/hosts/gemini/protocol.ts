import { contentText, fields, list, string } from '../../common/json.ts';
import { countInputTokens } from '../../schema/trial.ts';
import type { Protocol } from '../scripted/server.ts';

const FINISH_REASONS = { refusal: 'SAFETY', max_tokens: 'MAX_TOKENS' };

/** The Gemini API. */
export const GENERATE_CONTENT: Protocol = {
  path: /:(generateContent|streamGenerateContent)/,
  read(body, path) {
    const parts = list(body.contents).flatMap((turn) =>
      fields(turn).role === 'model' ? [] : list(fields(turn).parts),
    );
    const results = parts.flatMap((part) => {
      const { id, response } = fields(part, 'functionResponse');
      const { output, error } = fields(response);
      return response
        ? { id: String(id), text: String(error ?? output), isError: error !== undefined || FAILED.test(String(output)) }
        : [];
    });
    const tools = list(body.tools).flatMap((group) => list(fields(group).functionDeclarations));
    return {
      model: /models\/([^:]+)/.exec(path)?.[1] ?? '',
      system: contentText(fields(body, 'systemInstruction').parts),
      user: contentText(parts),
      results,
      tools: new Map(
        tools.map((tool) => [
          string(fields(tool).name) ?? '',
          Object.keys(fields(tool, 'parametersJsonSchema', 'properties')),
        ]),
      ),
    };
  },
  write({ text, calls = [], usage, stop }, { model }, serial, path) {
    const parts = [
      ...(text ? [{ text }] : []),
      ...calls.map(({ name, input }) => ({ functionCall: { name, args: input } })),
    ];
    const input = countInputTokens(usage);
    const data = {
      responseId: `reply_${serial}`,
      modelVersion: model,
      candidates: [{ content: { role: 'model', parts }, finishReason: stop ? FINISH_REASONS[stop] : 'STOP' }],
      usageMetadata: {
        promptTokenCount: input,
        cachedContentTokenCount: usage.cacheRead,
        candidatesTokenCount: usage.output,
        totalTokenCount: input + usage.output,
      },
    };
    return path.includes(':stream') ? [{ data }] : data;
  },
};

/** A command that fails is a call that succeeds, with these words in what the model is told. */
export const FAILED = /^(Exit Code: [1-9]|Signal: \w|Command was (automatically )?cancelled)/m;
