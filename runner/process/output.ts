interface Output {
  write: (chunk: Buffer) => void;
  text: () => string;
  isCut: () => boolean;
}

/** Keeps the start and the end of a stream, `maxBytes` in all. */
export function collectOutput(maxBytes: number): Output {
  const head: Buffer[] = [];
  const tail: Buffer[] = [];
  let headBytes = 0;
  let tailBytes = 0;
  let total = 0;
  const half = Math.ceil(maxBytes / 2);
  return {
    write(chunk) {
      total += chunk.length;
      const first = chunk.subarray(0, half - headBytes);
      if (first.length > 0) head.push(first);
      headBytes += first.length;
      if (first.length < chunk.length) tail.push(chunk.subarray(first.length));
      tailBytes += chunk.length - first.length;
      while (tail[0] && tailBytes - tail[0].length >= half) tailBytes -= tail.shift()?.length ?? 0;
    },
    text() {
      if (total <= maxBytes) return Buffer.concat([...head, ...tail]).toString();
      const start = dropLastWord(Buffer.concat(head).toString());
      const end = Buffer.concat(tail)
        .subarray(-half)
        .toString()
        .replace(/^\S{1,4096}\s/, '');
      return `${start}\n… about ${total - maxBytes} bytes cut …\n${end}`;
    },
    isCut: () => total > maxBytes,
  };
}

/** A word that a cut splits may be half of a secret, which redaction would not recognise. */
function dropLastWord(text: string): string {
  const keep = Math.max(0, text.length - 4096);
  return text.slice(0, keep) + text.slice(keep).replace(/\s\S*$/, '');
}

/** Splits a stream into lines, holding no more than `maxBytes` of any. */
export function splitLines(
  maxBytes: number,
  onLine: (line: string, cut: boolean) => void,
): { write: (chunk: Buffer) => void; end: () => void } {
  let parts: Buffer[] = [];
  let bytes = 0;
  const add = (part: Buffer): void => {
    if (bytes < maxBytes) parts.push(part.subarray(0, maxBytes - bytes));
    bytes += part.length;
  };
  const end = (): void => {
    const line = (parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts)).toString();
    const cut = bytes > maxBytes;
    parts = [];
    bytes = 0;
    if (line) onLine(cut ? dropLastWord(line) : line, cut);
  };
  return {
    write(chunk) {
      let from = 0;
      for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, from)) {
        add(chunk.subarray(from, at));
        end();
        from = at + 1;
      }
      add(chunk.subarray(from));
    },
    end,
  };
}
