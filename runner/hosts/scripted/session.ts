import type { Note } from '../../schema/trial.ts';
import type { ScriptedAdapter } from '../adapter.ts';
import type { Session, SessionRequest } from '../host.ts';
import { type Failure, fail } from '../session/faults.ts';
import { NO_USAGE } from '../session/usage.ts';
import { addWrites, playSample, type ShellWrites } from './player.ts';
import { findMissingPrompt, noteMissingInstructions } from './proof.ts';
import type { ModelReply, ModelRequest } from './server.ts';
import { serveModel } from './server.ts';

/** Runs a real host against a loopback model of its own, which plays the session's script. */
export async function openScripted(adapter: ScriptedAdapter, request: SessionRequest): Promise<Session> {
  const expected = adapter.expect(request);
  const notes: Note[] = [];
  const shellWrites: ShellWrites = new Map();
  // Kept by step, so that a request which the host repeats gets the same reply.
  const replies = new Map<number, ModelReply>();
  let player: ReturnType<typeof playSample> | undefined;
  let sent = '';
  let turn = -1;
  let unproven: Failure | undefined;

  const reply = (asked: ModelRequest): ModelReply => {
    const { steps = [], answer } = request.script?.turns[turn] ?? {};
    if (!player) {
      unproven = findMissingPrompt(asked, expected, { ...request, prompt: sent });
      notes.push(...noteMissingInstructions(asked, expected, request));
      player = playSample(asked, steps, request, notes, shellWrites);
      if (!unproven) request.onTokens?.(0);
    }
    const next = unproven ? undefined : player.next(asked.results.at(-1));
    return next?.done === false
      ? { calls: [next.value], usage: NO_USAGE }
      : { text: answer || 'Done.', usage: NO_USAGE };
  };
  const server = await serveModel(adapter.protocol, (asked) => {
    // Hosts also put small questions of their own to a model, such as for a title.
    if (asked.tools.size === 0 && !asked.user.includes(sent.trim())) return { text: 'ok', usage: NO_USAGE };
    const step = asked.results.length;
    const chosen = replies.get(step) ?? reply(asked);
    replies.set(step, chosen);
    return chosen;
  });

  const session = await adapter.openSession(request, server.url).catch(async (thrown) => {
    await server.close();
    throw thrown;
  });
  return {
    async send(prompt, rest) {
      [sent, turn, player] = [prompt, turn + 1, undefined];
      replies.clear();
      const result = await session.send(prompt, rest);
      const isAtSkill = result.end.status === 'completed' && result.end.atSkill;
      if (!player && !isAtSkill)
        unproven = fail('harness-not-loaded', 'The host finished without a request to the scripted model.');
      const end = result.end.status === 'completed' && unproven ? unproven : result.end;
      const transcript = result.transcript && {
        ...result.transcript,
        events: addWrites(result.transcript.events, shellWrites),
      };
      return {
        ...result,
        end,
        transcript,
        model: 'scripted',
        usage: NO_USAGE,
        cost: 0,
        warnings: [...result.warnings, ...notes],
      };
    },
    close: () => session.close().finally(server.close),
  };
}
