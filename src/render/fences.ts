/** The body of a fenced block, by its lines from 0 and with the end exclusive. */
interface Fence {
  name: string;
  start: number;
  end: number;
}

/** The fenced blocks of Markdown, or of a hunk of it. One that is not closed runs to the end. */
export function findFences(lines: string[]): Fence[] {
  const fences: Fence[] = [];
  let open: { marks: string; fence: Fence } | undefined;
  for (const [index, line] of lines.entries()) {
    const [, marks, name = ''] = /^\s*(`{3,}(?!.*`)|~{3,})\s*(\S*)/.exec(line.slice(0, 200)) ?? [];
    if (marks === undefined) continue;
    if (!open) {
      open = { marks, fence: { name, start: index + 1, end: lines.length } };
      fences.push(open.fence);
    } else if (name === '' && marks.startsWith(open.marks)) {
      open.fence.end = index;
      open = undefined;
    }
  }
  return fences;
}
