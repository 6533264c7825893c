/** Ticking off a to-do list does not turn what came before it into a remark on the way. */
const BOOKKEEPING = /^(todo(write|read)|task(create|update|list|get))$/;

/**
 * The main agent's answer: all that it said after the last tool call of each turn. It takes a further turn when a
 * background task ends, a hook sends it back, or the host has compacted the conversation.
 */
export class Answer {
  readonly #parts: string[] = [];
  /** How many parts belong to turns that have ended. */
  #settled = 0;
  #lastSaid = '';
  #wasCut = false;

  add(text: string): void {
    const start = this.#wasCut && this.#parts.length > this.#settled ? this.#parts.pop() : '';
    this.#lastSaid = start + text;
    this.#parts.push(this.#lastSaid);
    this.#wasCut = false;
  }

  call(tool: string): void {
    if (!BOOKKEEPING.test(tool)) this.#parts.length = this.#settled;
  }

  /** The reply reached the output limit, so the next text carries on from it. */
  cut(): void {
    this.#wasCut = true;
  }

  endTurn(): void {
    this.#settled = this.#parts.length;
    this.#wasCut = false;
  }

  /** For an agent that ended on a tool call, the last thing that it said. */
  get text(): string {
    return [...new Set(this.#parts)].join('\n\n') || this.#lastSaid;
  }
}
