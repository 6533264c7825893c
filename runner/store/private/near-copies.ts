/** What a text has in common with one known line. */
export interface Run {
  line: string;
  /** Where it starts in the line, and in the text. */
  from: number;
  at: number;
  length: number;
}

const SHORTEST_RUN = 11;
const TELLING_CHARS = 24;

/** Every run holds one of the windows that start at a multiple of `STEP`. */
const [WINDOW, STEP] = [8, 4];
const MOST_WINDOWS = 250_000;

/** Gives what a text of one line keeps of those lines of which it keeps half or more, as an edited line does. In the text's order. */
export function createNearCopyFinder(lines: Iterable<string>): (text: string) => Run[] {
  const windows = new Map<string, [line: string, from: number]>();
  for (const line of lines) {
    if (windows.size >= MOST_WINDOWS) break;
    for (let from = 0; line.length > SHORTEST_RUN && from + WINDOW <= line.length; from += STEP) {
      const window = line.slice(from, from + WINDOW);
      if (!windows.has(window)) windows.set(window, [line, from]);
    }
  }
  return (text) => {
    const runs: Run[] = [];
    for (let [at, done] = [0, 0]; at + WINDOW <= text.length; at++) {
      const found = windows.get(text.slice(at, at + WINDOW));
      const run = found && extend({ line: found[0], from: found[1], at, length: WINDOW }, text, done);
      if (!run || run.length < SHORTEST_RUN) continue;
      runs.push(run);
      done = run.at + run.length;
      at = done - 1;
    }
    if (runs.length === 0) return runs;
    const byLine = Map.groupBy(runs, ({ line }) => line);
    const copied = new Set(byLine.keys().filter((line) => isCopy(line, byLine.get(line) ?? [], text)));
    return runs.filter(({ line }) => copied.has(line));
  };
}

/** One word is none, however much of its line it is, and neither is a short phrase in a long text. */
function isCopy(line: string, runs: Run[], text: string): boolean {
  const kept = [...new Set(runs.map(({ from, length }) => line.slice(from, from + length)))].join('');
  const isTelling = kept.length >= TELLING_CHARS || 3 * kept.length >= text.trim().length;
  return 2 * kept.length >= line.length && isTelling && /\S[\s,=]+\S/.test(kept);
}

/** As far as both agree, back to `least` in the text, and never to the middle of a character. */
function extend({ line, from, at, length }: Run, text: string, least: number): Run {
  let [back, end] = [0, length];
  while (back < from && at - back > least && line[from - back - 1] === text[at - back - 1]) back++;
  while (from + end < line.length && line[from + end] === text[at + end]) end++;
  if (/[\udc00-\udfff]/.test(line[from - back] ?? '')) back--;
  if (/[\ud800-\udbff]/.test(line[from + end - 1] ?? '')) end--;
  return { line, from: from - back, at: at - back, length: back + end };
}
