import type { ShellCommand } from './commands.ts';

/** What a command does to files, as far as its words tell. */
export interface Writes {
  /** The files and folders that it changes, as they are written. `*` stands for some that it does not name. */
  paths: string[];
  /** It runs code that may change any file, as a script or a formatter does. */
  isOpaque: boolean;
}

type BranchMove = 'create' | 'switch' | 'merge';

/** Programs that change no file, except through a redirection. */
const READERS = new Set(
  `: [ awk basename cat cd cmp cut date diff dirname du echo env export false fd file find grep head jq ls mkdir nl printf
  pwd rg sed set sleep sort stat tail test tr tree true type uniq wc which`.split(/\s+/),
);

/** The subcommands of git that can change the working tree. What `stash` takes comes back, so it is left out. */
const GIT_WRITES = /^(am|apply|checkout|cherry-pick|clean|merge|pull|rebase|reset|restore|revert|switch)$/;

const FIXER = /fix|fmt|format|--write|\b(black|isort)\b/;
const ONLY_REPORTS = /^(?!git ).*( --(check|diff|dry-run)|\w[:-]check)( |$)|^gofmt(?!.* -w)/;
const NAMES_FILES = /^(--|\.)$|\.[a-z]{2,}\d?$|\.[ch]$|\/$/;
const INTERPRETER = /^(python|node|ruby|perl)[\d.]*$/;

/** The kinds of script, from the least likely to have changed a file to the likeliest. */
const WRITERS = ['idle', 'build', 'check', 'script', 'switch', 'rewrite'] as const;

export function findWrites({ words, outputs, inner }: ShellCommand): Writes {
  const [program = '', ...rest] = words;
  const operands = rest.filter((word) => !word.startsWith('-'));
  const named = listChanged(program, rest, operands);
  const paths = [...outputs, ...(named?.length === 0 ? ['*'] : (named ?? []))];
  const mayWrite =
    program === 'git' ? GIT_WRITES.test(operands[0] ?? '') : !READERS.has(program) || rest.includes('-delete');
  return { paths, isOpaque: !named && inner === 0 && mayWrite };
}

/** Of several scripts that could have changed a file, the highest did. `wasEdited`: the agent had written to that file. */
export function rankWriter(command: ShellCommand, wasEdited: boolean): number {
  return WRITERS.indexOf(nameWriter(command, wasEdited));
}

function nameWriter(command: ShellCommand, wasEdited: boolean): (typeof WRITERS)[number] {
  const { words } = command;
  const isInline = INTERPRETER.test(words[0] ?? '') && words.some((word) => /^-[cep]$/.test(word));
  const move = readBranchMove(command);
  if ((isInline && !readWritingCode(command)) || move === 'create') return 'idle';
  if (move) return 'switch';
  if (seemsToCheck(command)) return 'check';
  // A build writes its own files, and a formatter the agent's.
  if (/\b(build|compile)\b/.test(words.slice(0, 4).join(' '))) return wasEdited ? 'build' : 'script';
  const rewrites =
    !findWrites(command).isOpaque || words[0] === 'git' || readWritingCode(command) || FIXER.test(words.join(' '));
  return rewrites || !wasEdited ? 'rewrite' : 'script';
}

/** Whether it has git start a branch where it stands, go to another commit, or merge one. Checking out files is none of these. */
export function readBranchMove({ words: [program, action = '', ...rest] }: ShellCommand): BranchMove | undefined {
  if (program !== 'git') return undefined;
  if (action === 'merge') return 'merge';
  if (action !== 'checkout' && action !== 'switch') return undefined;
  const operands = rest.filter((word) => !word.startsWith('-'));
  if (rest.some((word) => /^-q?[bc]$/i.test(word))) return operands.length > 1 ? 'switch' : 'create';
  return action === 'checkout' && rest.some((word) => NAMES_FILES.test(word)) ? undefined : 'switch';
}

export function seemsToCheck({ words }: ShellCommand): boolean {
  const named = words.slice(0, 4).join(' ');
  if (ONLY_REPORTS.test(words.join(' '))) return true;
  return /(test|lint|check|vet|clippy|mypy|tsc)\b/.test(named) && !FIXER.test(words.join(' '));
}

/** The code that an interpreter is given in the command itself, if it writes. */
export function readWritingCode({ words, fed = '' }: ShellCommand): string {
  if (!INTERPRETER.test(words[0] ?? '')) return '';
  const code = words.some((word) => /^-[ce]$/.test(word)) ? words.join(' ') : fed;
  return /(?<!std(out|err))\.write(_text|_bytes|lines|File|FileSync)?\(/.test(code) ? code : '';
}

/** Whether it has git put back files of the working tree. */
export function isRestore([program, action, ...rest]: string[]): boolean {
  return (
    program === 'git' &&
    (action === 'restore' ? !rest.includes('--staged') : action === 'checkout' && rest.includes('--'))
  );
}

/** Undefined for a command that is not there to change files. */
function listChanged(program: string, rest: string[], operands: string[]): string[] | undefined {
  if (['sed', 'perl'].includes(program)) {
    const isInPlace = rest.some((word) => /^(-[Enprsuz0-9]*i|--in-place)/.test(word));
    // BSD's sed takes an empty suffix after -i. The script comes first, or after each -e.
    const files = operands.filter((word) => word !== '' && !/^-\w*e$/.test(rest[rest.indexOf(word) - 1] ?? ''));
    return isInPlace ? files.slice(rest.some((word) => /^-\w*e$/.test(word)) ? 0 : 1) : undefined;
  }
  if (['rm', 'mv', 'truncate', 'unlink'].includes(program)) return operands;
  if (program === 'tee') return operands.length > 0 ? operands : ['/dev/null'];
  if (['cp', 'ln'].includes(program)) return operands.slice(-1);
  if (program === 'git' && ['rm', 'mv'].includes(operands[0] ?? '') && !rest.includes('--cached'))
    return operands.slice(1);
  if (isRestore([program, ...rest]) && !operands.includes('.')) return operands.slice(1);
  return undefined;
}
