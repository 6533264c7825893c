/** A character takes at most this many bytes, as `\u0000` does. */
const MOST_BYTES = 6;

/** Adds up the bytes that values take as JSON. Measuring a text costs as much as writing it, so that waits until it matters. */
export class JsonSize {
  #bytes = 0;
  #texts: string[] = [];
  #textBound = 0;

  add(bytes: number): void {
    this.#bytes += bytes;
  }

  /** Adds the text only if all then stays within `limit`. */
  tryText(text: string, limit: number): boolean {
    const bound = MOST_BYTES * text.length + 2;
    if (this.#bytes + this.#textBound + bound > limit) return this.tryBytes(measure(text), limit);
    this.#texts.push(text);
    this.#textBound += bound;
    return true;
  }

  tryBytes(bytes: number, limit: number): boolean {
    if (this.exceeds(limit - bytes)) return false;
    this.add(bytes);
    return true;
  }

  exceeds(limit: number): boolean {
    if (this.#bytes + this.#textBound <= limit) return false;
    for (const text of this.#texts.splice(0)) this.add(measure(text));
    this.#textBound = 0;
    return this.#bytes > limit;
  }
}

export function measure(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
