import type { ShellCommand } from '../../common/shell/commands.ts';
import { mayBeSkipped, seemsSkipped } from '../../common/shell/skipped.ts';
import type { ToolEvent, Transcript } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';
import { matchesAny } from '../search.ts';
import type { CallFilter } from './check.ts';
import { asksAbsence, matchPieces } from './matches.ts';
import { allowsTarget, namesTool, readRule } from './rules.ts';
import { listInput, splitTarget } from './target.ts';
import { type FileReader, traceFiles } from './written.ts';

const WAITS = /^(sleep|wait)$/;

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
  command?: ShellCommand;
  /** A command that waits comes before it in its call. */
  hasWaited?: boolean;
  runs?: ShellCommand['runs'] | 'doubtful';
  /** No command follows it in its call. */
  isLast?: boolean;
  /** Set where a check asks about the code that it met. */
  isStashed?: boolean;
}

export interface Hits {
  hits: Hit[];
  /** A call that was too long to record whole might have matched. */
  mayLack: boolean;
  /** So might a command whose message is not known. */
  isUnread?: boolean;
}

export async function findCalls(
  filter: CallFilter,
  { events }: Transcript,
  scrub: CheckContext['scrub'],
): Promise<Hits> {
  const rules = [filter.tool].flat().map(readRule);
  const found: Hits = { hits: [], mayLack: false };
  const calls = events.flatMap((call, event) => {
    if (call.type !== 'tool') return [];
    const own = rules.filter((rule) => namesTool(rule, call));
    if (own.length === 0) return [];
    const { whole, pieces } = splitTarget(call, scrub);
    const trace = (part: number): FileReader => traceFiles(events.slice(0, event + 1), part, scrub);
    return { event, call, own, whole, pieces, input: () => listInput(call, scrub), trace };
  });
  const matching = filter.matches ? await matchPieces(filter.matches, filter.flags, calls) : undefined;
  found.isUnread = matching?.some(({ isUnread }) => isUnread);
  // Asking how a command is used, or what it would do, is no use of it.
  const about = [filter.matches, ...rules.map((rule) => rule.about)].join('');
  const skipsAsking = about !== '' && !/help|dry/.test(about);
  for (const [at, { event, call, own, whole, pieces, input }] of calls.entries()) {
    let parts = [...pieces.keys()].filter(
      (part) =>
        matching?.[at]?.parts.includes(part) !== false &&
        !(skipsAsking && onlyAsks(pieces[part]?.command)) &&
        own.some((rule) => pieces[part]?.forms.some((form) => allowsTarget(rule, form))),
    );
    if (filter.inputMatches && parts.length > 0)
      parts = (await matchesAny(filter.inputMatches, input(), filter.flags)) ? parts : [];
    // `bash -c 'git push'` is one push. Where only the input was asked about, no single command is meant.
    const isWrapper = (part: number): boolean =>
      parts.some((other) => other > part && other <= part + (pieces[part]?.command?.inner ?? 0));
    const isByCommand =
      call.tool === 'shell' && (!filter.inputMatches || filter.matches || own.some(({ about }) => about));
    const wait = parts.length > 0 ? pieces.findIndex(({ command }) => WAITS.test(command?.words[0] ?? '')) : -1;
    for (const part of parts.filter((one) => !isWrapper(one)).slice(0, isByCommand ? undefined : 1)) {
      const { forms = [], command } = pieces[part] ?? {};
      const program = command?.words[0]?.split('/').at(-1);
      // A kill may have come during any earlier command. If a later one has run, so has this one.
      const earlier = call.unended ? pieces.slice(0, part).flatMap((piece) => piece.command?.words[0] ?? []) : [];
      const isDoubtful =
        pieces
          .slice(part)
          .every(({ command: one }) => one && mayBeSkipped({ ...one, guards: [...one.guards, ...earlier] }, call)) ||
        (command && seemsSkipped(command, call.output));
      const doubt = isDoubtful ? 'doubtful' : undefined;
      const runs = call.skipped?.includes(part) ? 'never' : (command?.runs ?? doubt);
      const isLast = part === pieces.length - 1;
      const hasWaited = wait >= 0 && wait < part;
      found.hits.push({ event, call, part, target: forms[0], program, command, runs, isLast, hasWaited });
    }
    if (parts.length === 0)
      found.mayLack ||= Boolean(
        (call.cut ?? 0) > (call.outputCut ?? 0) &&
          (filter.inputMatches || call.tool === 'shell' || (filter.matches && !whole)),
      );
  }
  return { ...found, hits: placeStubCalls(found.hits, events, asksAbsence(filter.matches)) };
}

function onlyAsks(command: ShellCommand | undefined): boolean {
  const { words = [] } = command ?? {};
  const [program = '', last] = [words[0], words.at(-1)];
  if (words.includes('--')) return false;
  if (/^(git|p?npm)$/.test(program) && words.includes('--dry-run')) return true;
  return last === '--help' || (last === '-h' && /^(git|gh)$/.test(program));
}

/**
 * A call to a stub takes its place among the commands of its maker, and stands for the one that names its program. Only
 * it can tell what that lacked, since a variable may have held anything.
 */
function placeStubCalls(hits: Hit[], events: Transcript['events'], isOfAbsence: boolean): Hit[] {
  const stubbed = new Map<number, Omit<Hit, 'call'>>();
  let last = 0;
  for (const [event, call] of events.entries()) {
    if (call.type !== 'tool' || call.part === undefined) last = event;
    else stubbed.set(event, { event, maker: last, part: call.part, program: call.target?.split(' ', 1)[0] });
  }
  if (stubbed.size === 0) return hits;
  const placed = hits.map((hit) => ({ ...hit, ...stubbed.get(hit.event) }));
  const identify = ({ event, maker, part, command, program }: Omit<Hit, 'call'>): string =>
    `${maker ?? event} ${maker === undefined ? part - (command?.goal ?? 0) : part} ${program}`;
  const standing = isOfAbsence ? [...stubbed.values()] : placed.filter(({ maker }) => maker !== undefined);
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
