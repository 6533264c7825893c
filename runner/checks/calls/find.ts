import type { ShellCommand } from '../../common/shell/commands.ts';
import { listShellCommands } from '../../common/shell/commands.ts';
import { mayBeSkipped } from '../../common/shell/skipped.ts';
import type { ToolEvent, Transcript } from '../../schema/transcript.ts';
import { plainPaths, readTarget, readText } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';
import type { Range } from '../match.ts';
import { findRanges, matchesAny, pickMatching } from '../search.ts';
import type { CallFilter } from './check.ts';
import { allowsTarget, namesTool, readRule } from './rules.ts';

/** One command of a shell call that matches, or a call of another tool that does. */
export interface Hit {
  event: number;
  call: ToolEvent;
  /** Which of the call's commands it is. */
  part: number;
  /** Of a call to a stub: the event of the shell call that made it, to which `part` then refers. */
  maker?: number;
  /** The command, path or address that matched. */
  target?: string;
  program?: string;
  runs?: ShellCommand['runs'] | 'doubtful';
  /** No command follows it in its call. */
  isLast?: boolean;
  /** Set where a check asks about the code that it met. */
  isStashed?: boolean;
}

/** A command of a shell call, or a file or other target of another. */
interface Piece extends Pick<ShellCommand, 'end' | 'forms'> {
  command?: ShellCommand;
}

export interface Hits {
  hits: Hit[];
  /** A call that was too long to record whole might have matched. */
  mayLack: boolean;
}

/** A pattern that starts at a command, and asks what follows it. */
const JOINED = /^\^.*(&&|;|\\\|)/;
const CHAIN_CHARS = 2000;

/** A pattern that asks what a whole command lacks, as against what follows some word in it. */
const ABSENCE = /^\^.*\(\?!|\(\?!\.\*/;

const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export async function findCalls(
  filter: CallFilter,
  { events }: Transcript,
  scrub: CheckContext['scrub'],
): Promise<Hits> {
  const rules = [filter.tool].flat().map(readRule);
  const find = (text: string): Promise<Range[]> =>
    findRanges({ pattern: filter.matches ?? '', regex: true, flags: filter.flags }, text);
  const found: Hits = { hits: [], mayLack: false };
  const calls = events.flatMap((call, event) => {
    if (call.type !== 'tool') return [];
    const own = rules.filter((rule) => namesTool(rule, call));
    if (own.length === 0) return [];
    const { whole, pieces } = splitTarget(call, scrub);
    const spell = (piece: Piece): string[] => (piece.forms[0] === '' ? listInput(call, scrub) : listSpellings(piece));
    return { event, call, own, whole, pieces, spellings: filter.matches ? pieces.map(spell) : [] };
  });
  const texts = calls.flatMap(({ whole, spellings }) => [whole, ...spellings.flat()]);
  const matched = await pickMatching(filter.matches ?? '', filter.flags, filter.matches ? texts : []);
  const asksAbsence = ABSENCE.test(filter.matches ?? '');
  const near = asksAbsence ? await pickMatching(dropAbsences(filter.matches), filter.flags, texts) : matched;
  for (const { event, call, own, whole, pieces, spellings } of calls) {
    let parts = [...pieces.keys()].filter((part) =>
      own.some((rule) => pieces[part]?.forms.some((form) => allowsTarget(rule, form))),
    );
    if (filter.matches) {
      // What one spelling of a command has, the command does not lack.
      const asked = spellings.map((some) => some.filter((text) => near.has(text)));
      // Of a script that it is given, only the commands can tell.
      for (const [part, { command }] of asksAbsence ? pieces.entries() : [])
        if (asked.slice(part + 1, part + 1 + (command?.inner ?? 0)).flat().length > 0) asked[part] = [];
      const matching = new Set(
        asked.flatMap((some, part) => (some.length > 0 && some.every((text) => matched.has(text)) ? part : [])),
      );
      const isOpen = whole !== '' && asked.every(({ length }) => length === 0);
      const spans = isOpen && matched.has(whole) ? await findSpans(whole, pieces, find) : [];
      if (isOpen && spans.length === 0 && JOINED.test(filter.matches))
        for (const part of await findChains(whole, pieces, find)) matching.add(part);
      for (const [, end] of spans)
        matching.add(pieces.findIndex((piece) => piece.end >= end || piece === pieces.at(-1)));
      parts = parts.filter((part) => matching.has(part));
    }
    if (filter.inputMatches && parts.length > 0)
      parts = (await matchesAny(filter.inputMatches, listInput(call, scrub), filter.flags)) ? parts : [];
    // `bash -c 'git push'` is one push. Where only the input was asked about, no single command is meant.
    const isWrapper = (part: number): boolean =>
      parts.some((other) => other > part && other <= part + (pieces[part]?.command?.inner ?? 0));
    const isByCommand =
      call.tool === 'shell' && (!filter.inputMatches || filter.matches || own.some(({ about }) => about));
    for (const part of parts.filter((one) => !isWrapper(one)).slice(0, isByCommand ? undefined : 1)) {
      const { forms = [], command } = pieces[part] ?? {};
      const program = command?.words[0]?.split('/').at(-1);
      // If a later command has run, so has this one.
      const isDoubtful = pieces.slice(part).every((piece) => piece.command && mayBeSkipped(piece.command, call));
      const doubt = isDoubtful ? 'doubtful' : undefined;
      const runs = call.skipped?.includes(part) ? 'never' : (command?.runs ?? doubt);
      found.hits.push({ event, call, part, target: forms[0], program, runs, isLast: part === pieces.length - 1 });
    }
    if (parts.length === 0)
      found.mayLack ||= Boolean(
        (call.cut ?? 0) > (call.outputCut ?? 0) &&
          (filter.inputMatches || call.tool === 'shell' || (filter.matches && !whole)),
      );
  }
  return { ...found, hits: placeStubCalls(found.hits, events, asksAbsence) };
}

/**
 * What `matches` is tested against. `.` stops at a line break, so one has only the first line of a message or a body.
 * Options before a subcommand may as well follow it, except with git.
 */
function listSpellings({ forms, command }: Piece): string[] {
  if (!command) return forms;
  const { text, words, argv } = command;
  const options = words[0] === 'git' ? [] : argv.slice(1, argv.length - words.length + 1);
  return [...forms, text, [...words.map((word) => word.split('\n', 1)[0]), ...options].join(' ')];
}

/** The pattern with each negative lookahead made one that always holds. */
function dropAbsences(pattern = ''): string {
  return pattern.replaceAll('(?!', '(?=|');
}

/** What `inputMatches` is tested against, and `matches` for a call with no target. A command host may tell only that. */
function listInput({ input, target }: ToolEvent, scrub: CheckContext['scrub']): string[] {
  return listInputTexts(input ?? target).flatMap((text) => (text ? plainPaths(scrub(text)) : []));
}

/**
 * A pattern may span commands, if it asks about what joins them or about a later one's name. One that still matches
 * without those has only run on, as `^git push.* main` does into `; gh pr create --base main`.
 */
async function findSpans(whole: string, pieces: Piece[], find: (text: string) => Promise<Range[]>): Promise<Range[]> {
  const spans = await find(whole);
  const crossed = pieces
    .flatMap(({ command }) => command?.name ?? [])
    .filter(({ pos }) => spans.some(([start, end]) => start < pos && pos < end));
  if (crossed.length === 0) return spans;
  return (await find(maskJoints(whole, crossed))).length > 0 ? [] : spans;
}

/** The commands from which such a span starts, other than at the start of the call. */
async function findChains(whole: string, pieces: Piece[], find: (text: string) => Promise<Range[]>): Promise<number[]> {
  const masked = maskJoints(
    whole,
    pieces.flatMap(({ command }) => command?.name ?? []),
  );
  const parts: number[] = [];
  for (const [part, { forms, end }] of pieces.entries()) {
    const matches = async (text: string): Promise<boolean> =>
      (await find(`${forms.at(-1)}${text.slice(end, end + CHAIN_CHARS)}`)).length > 0;
    if ((await matches(whole)) && !(await matches(masked))) parts.push(part);
  }
  return parts;
}

function maskJoints(whole: string, names: ShellCommand['name'][]): string {
  return names.reduce(
    (text, { pos, end }) => text.slice(0, pos) + '\0'.repeat(end - pos) + text.slice(end),
    whole.replace(/[;&|]/g, '\0'),
  );
}

/**
 * A call to a stub takes its place among the commands of its maker, and stands for the one that names its program. Only
 * it can tell what that lacked, since a variable may have held anything.
 */
function placeStubCalls(hits: Hit[], events: Transcript['events'], asksAbsence: boolean): Hit[] {
  const stubbed = new Map<number, Omit<Hit, 'call'>>();
  let last = 0;
  for (const [event, call] of events.entries()) {
    if (call.type !== 'tool' || call.part === undefined) last = event;
    else stubbed.set(event, { event, maker: last, part: call.part, program: call.target?.split(' ', 1)[0] });
  }
  if (stubbed.size === 0) return hits;
  const placed = hits.map((hit) => ({ ...hit, ...stubbed.get(hit.event) }));
  const identify = ({ event, maker = event, part, program }: Omit<Hit, 'call'>): string =>
    `${maker} ${part} ${program}`;
  const standing = asksAbsence ? [...stubbed.values()] : placed.filter(({ maker }) => maker !== undefined);
  const replaced = new Set(standing.map(identify));
  return placed.filter((hit) => hit.maker !== undefined || !replaced.has(identify(hit))).sort(compareHits);
}

/** Negative if `a` came first. */
export function compareHits(a: Hit, b: Hit): number {
  return (a.maker ?? a.event) - (b.maker ?? b.event) || a.part - b.part || a.event - b.event;
}

/** A command that fails has still run. An edit that fails has changed nothing. */
export function tookEffect({ call, runs }: Hit): boolean {
  return runs !== 'never' && (call.status === 'ok' || (call.status === 'error' && call.tool === 'shell'));
}

interface Target {
  whole: string;
  pieces: Piece[];
}

/** Each of a trial's checks asks about the same calls, and parsing a script is slow. */
const targets = new WeakMap<ToolEvent, { scrub: unknown; target: Target }>();

/** A call's target, and each command or file in it. */
export function splitTarget(call: ToolEvent, scrub: CheckContext['scrub']): Target {
  const known = targets.get(call);
  if (known?.scrub === scrub) return known.target;
  const target = parseTarget(call, scrub);
  targets.set(call, { scrub, target });
  return target;
}

function parseTarget(call: ToolEvent, scrub: CheckContext['scrub']): Target {
  const { target = '' } = call;
  // A long target is cut short, and the input has the rest.
  const given = readTarget(call.tool, call.input);
  const whole = plainPaths(scrub(call.tool !== 'skill' && given?.startsWith(target) ? given : target));
  const patched =
    call.tool === 'edit' && !target ? [...listInputTexts(call.input).slice(1).join('\n').matchAll(PATCHED_FILE)] : [];
  const moved = readText(call.input, ['move_path']);
  const files = moved ? [target, moved] : patched.map(([, path = '']) => path);
  const pieces =
    call.tool === 'shell'
      ? listShellCommands(whole).map((command) => ({ end: command.end, forms: command.forms, command }))
      : files.map((path) => ({ end: 0, forms: [plainPaths(scrub(path))] }));
  const alone = call.tool === 'shell' ? whole : whole.replace(/^\.\//, '');
  return { whole, pieces: pieces.length > 0 ? pieces : [{ end: whole.length, forms: [alone] }] };
}

/** The input as JSON, then each text in it, where quotes and line breaks are not escaped. */
function listInputTexts(input: unknown): string[] {
  const texts: string[] = [];
  const json = JSON.stringify(input, (_key, value) => {
    if (typeof value === 'string') texts.push(value);
    return value;
  });
  return [json ?? '', ...texts];
}
