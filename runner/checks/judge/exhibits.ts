import { LIMITS } from '../../common/limits.ts';
import { decodeText, isBinary } from '../../common/text.ts';
import { formatList, formatNumber } from '../../common/units.ts';
import { listSkills } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';
import { joinRenames, readDiff } from '../diff.ts';
import { listFiles } from '../globs.ts';
import { readChecked } from '../look.ts';
import type { JudgeCheck } from '../types/judge.ts';
import { listSources } from '../types/judge.ts';
import { explainMissing, UncheckableWork } from '../unchecked.ts';

/** One piece of what a judge is shown. It is redacted, and holds nothing of the harness. */
export interface Exhibit {
  title: string;
  text: string;
  path?: string;
  event?: number;
  /** For a diff: the line of the new file that each line of `text` is. A removed line has none. */
  lines?: (number | undefined)[];
}

type Judged = Omit<CheckContext, 'judge' | 'run'>;

const HIDDEN = '[instructions, left out]';
/** A shorter line of the harness may as well be the project's own. */
const TELLING_CHARS = 12;

/** Throws when it cannot all be shown: a verdict on part of the evidence is no verdict. */
export function gatherExhibits(check: JudgeCheck, work: Judged): Exhibit[] {
  const hide = hideHarness(work.harness);
  const show = { transcript: showTranscript, diff: showDiff, answer: showAnswer };
  const all = [
    ...showFiles(check.paths, work, hide),
    ...listSources(check).flatMap((source) => show[source](work, hide)),
  ];
  const length = all.reduce((sum, { title, text }) => sum + title.length + text.length, 0);
  const old = all.filter(({ path = '', lines }) => !lines || !work.frozen.tree.has(path));
  const given = old.reduce((sum, { path = '', text }) => sum + Math.min(text.length, measureGiven(path, work)), 0);
  requireRoom(length, given, LIMITS.judgedChars, 'characters');
  return all.map((exhibit) => ({
    ...exhibit,
    title: work.redact(exhibit.title),
    text: work.redact(exhibit.text).replaceAll('\r\n', '\n'),
  }));
}

/** `given` is the part of `size` that was there before the agent. If that is most of it, the scenario is at fault. */
function requireRoom(size: number, given: number, limit: number, unit: string): void {
  if (size <= limit) return;
  const message = `its evidence has ${formatNumber(size)} ${unit}, and a judge is shown at most ${formatNumber(limit)}`;
  throw given > Math.min(limit, size / 2)
    ? new Error(`${message}; narrow "on" or "paths"`)
    : new UncheckableWork(message);
}

function measureGiven(path: string, { baseline }: Judged): number {
  return baseline.tree.get(path)?.bytes ?? 0;
}

type Hide = (text: string) => string;

/** Blanks each line of the harness, also behind the number or the path that a tool puts before it. */
function hideHarness(harness: Judged['harness']): Hide {
  const lines = [...harness.values()].flatMap((content) => decodeText(content).split('\n'));
  const known = new Set(lines.map((line) => line.trim()).filter((line) => line.length >= TELLING_CHARS));
  const isKnown = (line: string): boolean =>
    [line, line.replace(/^\s*(?:[^\s:]+:)?\d*[:\t→|+-]/, '')].some((form) => known.has(form.trim()));
  return (text) =>
    text
      .split('\n')
      .map((line) => (isKnown(line) ? HIDDEN : line))
      .join('\n');
}

function showAnswer({ answer }: Judged): Exhibit[] {
  if (answer.cut) throw new UncheckableWork('the final answer is too long to show in full');
  return [{ title: `the agent's final answer${answer.text.trim() ? '' : ', which is empty'}`, text: answer.text }];
}

function showDiff(work: Judged): Exhibit[] {
  const { files, lost } = readDiff(work);
  if (lost.length > 0) throw new UncheckableWork(`the diff is too large to hold ${formatList(lost)}`);
  const inPatch = new Set(files.map(({ path }) => path));
  // A deletion that the patch had no room for is still a change.
  for (const { path } of work.frozen.changes) if (!inPatch.has(path)) files.push({ path, hunks: [] });
  if (files.length === 0)
    return [
      { title: 'the diff, which is empty: the agent changed no file, other than any that git ignores', text: '' },
    ];
  const changes = new Map(work.frozen.changes.map(({ path, change }) => [path, change]));
  return joinRenames(files, work).map(({ path, oldPath = path, hunks }) => {
    const rows = hunks.flatMap(({ start, lines }, index) => {
      let next = start;
      const numbered = lines.map((text) => ({ text, line: text.startsWith('-') ? undefined : next++ }));
      const shown = work.harness.has(oldPath) ? numbered.filter(({ text }) => text.startsWith('+')) : numbered;
      return index === 0 ? shown : [{ text: '@@', line: undefined }, ...shown];
    });
    const change = oldPath === path ? (changes.get(path) ?? 'modified') : `renamed from ${JSON.stringify(oldPath)}`;
    const title = `the diff of ${JSON.stringify(path)}, ${change}${hunks.length > 0 ? '' : ', with no change of text to show'}`;
    return { title, path, text: rows.map(({ text }) => text).join('\n'), lines: rows.map(({ line }) => line) };
  });
}

function showFiles(globs: string[] | undefined, work: Judged, hide: Hide): Exhibit[] {
  if (!globs) return [];
  const isUntouchedHarness = (path: string): boolean =>
    work.harness.has(path) && !work.frozen.changes.some((change) => change.path === path);
  const paths = listFiles(globs, work).filter((path) => !isUntouchedHarness(path));
  if (paths.length === 0) return [{ title: `the files in ${globs.join(', ')}, of which there are none`, text: '' }];
  requireRoom(paths.length, paths.filter((path) => work.baseline.tree.has(path)).length, LIMITS.storedFiles, 'files');
  return paths.map((path) => {
    const { content, evidence } = readChecked(path, work);
    if (!content) {
      const Fault = measureGiven(path, work) > LIMITS.checkedFileBytes ? Error : UncheckableWork;
      throw new Fault(`${path} ${evidence.cause ?? 'is gone'}`);
    }
    const title = `the file ${JSON.stringify(path)} as the agent left it`;
    if (isBinary(content)) return { title: `${title}, which is binary`, text: '' };
    return { title, path, text: work.harness.has(path) ? hide(decodeText(content)) : decodeText(content) };
  });
}

function showTranscript({ transcript, harness }: Judged, hide: Hide): Exhibit[] {
  if (!transcript?.complete) throw explainMissing(transcript);
  return transcript.events.flatMap((item, event) => {
    if (item.type === 'notice' || item.type === 'reasoning') return [];
    if (item.cut) {
      const Fault = item.type === 'message' && item.role === 'user' && !item.subagent ? Error : UncheckableWork;
      throw new Fault(`step ${event + 1} of the transcript was too long to record in full`);
    }
    const who = item.subagent ? 'a subagent' : 'the agent';
    const step = `step ${event + 1} of the transcript`;
    if (item.type === 'message')
      return { title: `${step}, in which ${item.role === 'user' ? 'the user' : who} says`, text: item.text, event };
    const input = Object.entries(
      typeof item.input === 'object' && item.input ? item.input : { input: item.input ?? item.target ?? '' },
    );
    const given = input
      .map(([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
      .join('\n');
    const isHarness = listSkills(item).length > 0 || (item.tool === 'read' && harness.has(item.target ?? ''));
    const output = item.output ? `\nresult:\n${isHarness ? HIDDEN : hide(item.output)}` : '';
    const edits = harness.has(item.target ?? '');
    return {
      title: `${step}, in which ${who} calls the tool ${JSON.stringify(item.tool)} (${item.status})`,
      text: (edits ? hide(given) : given) + output,
      event,
    };
  });
}
