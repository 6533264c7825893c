import { listShellCommands, type ShellCommand } from '../../common/shell/commands.ts';
import { placePath, plainPaths, readTarget, readText, type ToolEvent } from '../../schema/transcript.ts';
import type { CheckContext } from '../context.ts';

const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

/** A command of a shell call, or a file or other target of another. */
export interface Piece extends Pick<ShellCommand, 'end' | 'forms'> {
  command?: ShellCommand;
}

export interface Target {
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
  const files = moved ? [target, placePath(moved, call)] : patched.map(([, path = '']) => placePath(path, call));
  const pieces =
    call.tool === 'shell'
      ? listShellCommands(whole).map((command) => ({ end: command.end, forms: command.forms, command }))
      : files.map((path) => ({ end: 0, forms: spellPath(plainPaths(scrub(path))) }));
  const forms = call.tool === 'shell' ? [whole] : spellPath(whole.replace(/^\.\//, ''));
  return { whole, pieces: pieces.length > 0 ? pieces : [{ end: whole.length, forms }] };
}

/** A file of a worktree inside the project is also the project's own. */
function spellPath(path: string): string[] {
  return [...new Set([leaveWorktree(path), path])];
}

/** Hosts and skills keep such worktrees in a hidden folder of that name. */
export function leaveWorktree(path: string): string {
  return path.replace(/^\.(\w+\/)?worktrees\/[^/]+\//, '');
}

/** What `inputMatches` is tested against, and `matches` for a call with no target. A command host may tell only that. */
export function listInput({ input, target }: ToolEvent, scrub: CheckContext['scrub']): string[] {
  return listInputTexts(input ?? target).flatMap((text) => (text ? plainPaths(scrub(text)) : []));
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
