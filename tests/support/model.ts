import { serveModel } from '../../runner/hosts/scripted/server.ts';
import { beginReply, EVERY_PROTOCOL, EXTRA, spellReply } from './dialects.ts';

/** What each reply reports, unless it has a `usage` of its own. */
export const USAGE = { input: 100, output: 20, cacheRead: 50, cacheWrite: 30 };

/** What that costs at the prices of the tests' Claude model. */
export const REPLY_COST = 0.0007275;

/** What a host makes of so many replies. */
export function reportUsage(host, replies) {
  const each = host.can('cacheWrite') ? USAGE : { ...USAGE, input: USAGE.input + USAGE.cacheWrite, cacheWrite: 0 };
  return Object.fromEntries(Object.entries(each).map(([kind, count]) => [kind, count * replies]));
}

export const say = (text) => ({ text });
export const call = (tool, input) => ({ tool, input });
export const read = (path) => call('read', { path });
export const write = (path, content) => call('write', { path, content });
export const shell = (command) => call('shell', { command, description: 'Run a command' });
export const skill = (name) => call('skill', { skill: name });
/** The subagent's own requests have `prompt` in their `user`. */
export const subagent = (agent, prompt) => call('subagent', { agent, prompt, description: 'Help' });

export const refuse = (status, type, message, headers = {}) => ({ status, type, message, headers });
export const UNAUTHORIZED = refuse(401, 'authentication_error', 'This key was revoked.');
export const NO_SUCH_MODEL = refuse(404, 'not_found_error', 'model: no such model');
export const RATE_LIMITED = refuse(429, 'rate_limit_error', 'Too many requests this minute.', { 'retry-after': '1' });
export const USAGE_LIMIT = refuse(429, 'rate_limit_error', 'You have reached your monthly usage limit.');
export const OVERLOADED = refuse(529, 'overloaded_error', 'Overloaded', { 'retry-after': '1' });
export const TOO_LONG = refuse(400, 'invalid_request_error', 'prompt is too long: 214318 tokens > 200000 maximum');
export const REFUSAL = { text: 'I cannot help with that.', stop: 'refusal' };
export const CUT_OFF = { text: 'The first defect is', stop: 'max_tokens' };
export const HANG = { hang: true };
/** Begins a reply, and then sends nothing more. */
const STALL = { hang: true, begins: true };
/** A reply that keeps coming, a word at a time, and never ends. */
export const DRIP = { ...STALL, drips: true };

/** A reply with reasoning before it. */
export const thinking = (thought, reply) => ({ ...reply, thought });

/** A reply deep in a long session, whose earlier turns are read from the cache. */
export const cached = (reply, cacheRead = 40_000) => ({ ...reply, usage: { ...USAGE, cacheRead } });

/** Plays one reply a turn, then says "Done.". Turns are counted in the request, so sessions may run at once. */
export function play(...replies) {
  return (request) => replies[request.turn] ?? say('Done.');
}

/** Plays `reply`, and stalls after it in the first session only. */
export function stallOnce(reply) {
  let stalls = 0;
  return (request) => (request.turn === 1 && stalls++ === 0 ? STALL : play(reply)(request));
}

/**
 * Starts a loopback model. `reply` is a reply or a function from the request to one, and may be replaced later through
 * `model.reply`. A request has `system`, `user`, `text` (both), `turn`, `results`, `tools`, `model`, `key`, `headers` and `body`.
 */
export async function startModel(reply = play()) {
  const model = { reply, requests: [] };
  const server = await serveModel(EVERY_PROTOCOL, async (raw, response) => {
    const request = {
      ...raw,
      text: `${raw.system}\n${raw.user}`,
      turn: raw.results.filter(({ id }) => id !== EXTRA).length,
      tools: [...raw.tools.keys()],
      key:
        raw.headers['x-api-key'] ?? raw.headers['x-goog-api-key'] ?? raw.headers.authorization?.replace('Bearer ', ''),
    };
    model.requests.push(request);
    const chosen = typeof model.reply === 'function' ? await model.reply(request) : model.reply;
    if (chosen.begins) beginReply(raw, response, chosen.drips);
    if (chosen.hang) return new Promise(() => {});
    if (chosen.status) return chosen;
    return { ...spellReply(raw, chosen), usage: chosen.usage ?? USAGE, stop: chosen.stop, thought: chosen.thought };
  });
  return Object.assign(model, server, { [Symbol.asyncDispose]: server.close });
}
