import { joinModels } from '../../schema/models.ts';
import { countTokens } from '../../schema/trial.ts';
import type { Allowance, Session, SessionRequest, SessionResult } from '../host.ts';
import { joinReceived } from './given.ts';
import { addUsage, NO_USAGE } from './usage.ts';
import type { User } from './user.ts';

/** Sends the prompt, and then whatever the user says next, within one set of limits, until one does not complete. The answer is the last turn's. */
export async function converse(
  session: Session,
  request: SessionRequest,
  first: string,
  user: User,
): Promise<SessionResult> {
  let whole = await session.send(first);
  for (let turn = 1, last = whole; whole.end.status === 'completed' && !whole.end.atSkill; turn++) {
    const prompt = await user(last.answer, last.transcript?.events ?? []);
    if (prompt === undefined) break;
    const spent = countTokens(whole.usage ?? NO_USAGE, request.excludesCacheReads);
    const rest: Allowance = {
      timeoutMs: request.timeoutMs - whole.durationMs,
      maxTokens: request.maxTokens - spent,
      maxTurns: request.maxTurns && request.maxTurns - (whole.modelCalls ?? 0),
      onTokens: (tokens) => request.onTokens?.(spent + tokens),
    };
    if (rest.timeoutMs <= 0) return { ...whole, end: { status: 'timeout' } };
    if (rest.maxTurns === 0) return { ...whole, end: { status: 'budget-exceeded', limit: 'turns' } };
    last = await session.send(prompt, rest);
    whole = joinTurn(whole, last, turn);
  }
  if (whole.isUntold) return { ...whole, transcript: undefined };
  const { end, transcript } = whole;
  if (end.status === 'completed' && end.atSkill) {
    transcript?.events.push({
      type: 'notice',
      level: 'info',
      text: 'A skill loaded, so task.stopAtSkill ended the session.',
    });
  }
  return whole;
}

function joinTurn(before: SessionResult, next: SessionResult, turn: number): SessionResult {
  const add = (a?: number, b?: number): number | undefined => (a === undefined ? b : a + (b ?? 0));
  const events = (next.transcript?.events ?? []).map((event) => ({
    ...event,
    turn,
    atMs: event.atMs === undefined ? undefined : event.atMs + before.durationMs,
  }));
  return {
    ...next,
    durationMs: before.durationMs + next.durationMs,
    usage: before.usage ? addUsage(before.usage, next.usage ?? NO_USAGE) : next.usage,
    cost: add(before.cost, next.cost),
    modelCalls: add(before.modelCalls, next.modelCalls),
    model: joinModels([before.model, next.model]),
    received: joinReceived(before.received, next.received),
    transcript: (before.transcript ?? next.transcript) && {
      events: [...(before.transcript?.events ?? []), ...events],
      complete: Boolean(before.transcript?.complete && next.transcript?.complete),
    },
    isUntold: before.isUntold && next.isUntold,
    warnings: [...new Map([...before.warnings, ...next.warnings].map((note) => [note.message, note])).values()],
  };
}
