import { randomBytes } from 'node:crypto';
import type { Plan } from '../schema/plan.ts';

/** A new run's id, in Atlante's form (local time and four hex digits), with its start. */
export function createIdentity(now = new Date()): { runId: string; startedAt: string } {
  const startedAt = formatInstant(now);
  return { runId: `${startedAt.slice(0, 19).replaceAll(':', '-')}-${randomBytes(2).toString('hex')}`, startedAt };
}

/** ISO 8601 in the machine's zone. */
export function formatInstant(date = new Date()): string {
  const offset = -date.getTimezoneOffset();
  const local = new Date(date.getTime() + offset * 60_000).toISOString().slice(0, -1);
  const zone = new Date(Math.abs(offset) * 60_000).toISOString().slice(11, 16);
  return `${local}${offset < 0 ? '-' : '+'}${zone}`;
}

/** Each starts a moment after the one before, so that `latest` is the last. */
export function createIdentities(count: number): Pick<Plan, 'runId' | 'startedAt'>[] {
  const start = Date.now() - count + 1;
  const identities = new Map<string, Pick<Plan, 'runId' | 'startedAt'>>();
  while (identities.size < count) {
    const identity = createIdentity(new Date(start + identities.size));
    if (!identities.has(identity.runId)) identities.set(identity.runId, identity);
  }
  return [...identities.values()];
}
