import { type Fields, fields, number } from '../../common/json.ts';
import type { Usage } from '../../schema/trial.ts';
import { totalTokens } from '../../schema/trial.ts';
import { addUsage, latestUsage, NO_USAGE, subtractUsage } from '../session/usage.ts';

export interface Spent {
  usage: Usage;
  cost: number;
}

/** Counts each token once. Every event of a message repeats its usage, and a `result` repeats all that went before. */
export class Meter {
  /** Undefined until the host reports some. */
  usage?: Usage;
  cost?: number;
  /** The main agent's model calls. */
  calls = 0;
  /** What the conversation's earlier turns spent. */
  earlier?: Spent;
  readonly #messages = new Map<unknown, Usage>();
  /** The message that each agent is receiving. */
  readonly #open = new Map<unknown, unknown>();

  /** Whether the model has sent nothing at all. */
  get isEmpty(): boolean {
    return this.#messages.size === 0 && !this.usage?.input;
  }

  read(event: Fields): void {
    const inner = fields(event, 'event');
    const { id, model, usage } = fields(inner.type === 'message_start' ? inner : event, 'message');
    if (inner.type === 'message_start') this.#open.set(event.parent_tool_use_id, id);
    if (inner.type === 'message_delta') {
      this.#update(event.api_message_id ?? this.#open.get(event.parent_tool_use_id), inner.usage);
    }
    if (usage && model !== '<synthetic>') {
      if (!event.parent_tool_use_id && !this.#messages.has(id)) this.calls++;
      this.#update(id, usage);
    }
    if (event.type === 'result') this.#settle(event);
  }

  #update(id: unknown, reported: unknown): void {
    const before = this.#messages.get(id) ?? NO_USAGE;
    const now = latestUsage(before, readApiUsage(reported));
    this.#messages.set(id, now);
    this.usage = addUsage(this.usage ?? NO_USAGE, subtractUsage(now, before));
  }

  /** `modelUsage` includes subagents, which the result's `usage` leaves out. */
  #settle(result: Fields): void {
    const models = Object.values(fields(result, 'modelUsage')).map(readModelUsage);
    const total = models.length > 0 ? models.reduce(addUsage) : result.usage ? readApiUsage(result.usage) : undefined;
    const own = this.usage ?? NO_USAGE;
    // A resumed session counts on from where it stood, in the versions that restore their totals.
    const carried =
      total && this.earlier && totalTokens(total) >= totalTokens(addUsage(own, this.earlier.usage))
        ? this.earlier
        : undefined;
    if (total) this.usage = latestUsage(own, subtractUsage(total, carried?.usage ?? NO_USAGE));
    const cost = number(result.total_cost_usd);
    if (cost !== undefined) this.cost = Math.max(0, cost - (carried?.cost ?? 0));
  }
}

function readApiUsage(usage: unknown): Usage {
  return readCounts(usage, ['input_tokens', 'output_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens']);
}

function readModelUsage(usage: unknown): Usage {
  return readCounts(usage, ['inputTokens', 'outputTokens', 'cacheReadInputTokens', 'cacheCreationInputTokens']);
}

function readCounts(usage: unknown, keys: string[]): Usage {
  const [input = 0, output = 0, cacheRead = 0, cacheWrite = 0] = keys.map((key) => number(fields(usage)[key]));
  return { input, output, cacheRead, cacheWrite };
}
