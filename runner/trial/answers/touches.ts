import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { type Command, forEachChild, parse, type SyntaxNode } from 'unbash';
import { SHELL } from '../../checks/programs.ts';
import type { ToolEvent } from '../../schema/transcript.ts';

/** A word of a call, taken as a path. */
export interface Touch {
  word: string;
  /** Absent when only a shell could tell, or the word is a program's text with a path in it. */
  path?: string;
  /** `copy`, `search` and `walk` take in all that lies below the path, and `history` all that git knows there. */
  use: 'read' | 'link' | 'copy' | 'search' | 'walk' | 'history' | 'list' | 'enter' | 'run';
}

interface Shell {
  cwd: string;
  variables: Map<string, string>;
}

const USES: [RegExp, Touch['use']][] = [
  [/^(cd|pushd)$/, 'enter'],
  [/^(grep|egrep|rg|ag)$/, 'search'],
  [/^(find|fd)$/, 'walk'],
  [/^(ls|list|glob|tree|stat|file|du|wc|test|\[|echo|printf|realpath|readlink|dirname|basename|which)$/, 'list'],
  [/^ln$/, 'link'],
  [/^(cp|rsync|tar|zip)$/, 'copy'],
];

const HISTORY = /^(show|fetch|pull|clone|archive|format-patch|cat-file|-p|--patch)$/;
const FOLDER_KEYS = ['workdir', 'cwd', 'dir_path', 'directory'];
const DEEPEST = 4;
const PATH_CHARS = 4096;

/** The paths that a call names. `folders` are looked for inside longer words too, such as the script of `node -e`. */
export function listTouches({ tool, target, input }: ToolEvent, sandbox: string, folders: string[]): Touch[] {
  const touches: Touch[] = [];
  const add = (word: string, use: Touch['use'], cwd: string): void => {
    const path = resolve(cwd, word);
    const isText =
      word.length > PATH_CHARS ||
      /[$`\0]|^\/proc\//.test(path) ||
      (!word.startsWith('/') && folders.some((folder) => mentions(word, folder)));
    touches.push(isText ? { word: word.startsWith('/') ? word : `${cwd}/${word}`, use } : { word, path, use });
  };
  const run = (command: Command, shell: Shell, depth: number): void => {
    const expand = (word: string): string =>
      word.replace(/\$\{?(\w+)\}?/g, (whole, name) => shell.variables.get(name) ?? whole).slice(0, 16 * PATH_CHARS);
    for (const part of [...command.prefix, ...command.args]) {
      if (part.type === 'Assignment' && part.value.type === 'Word')
        shell.variables.set(part.name, expand(part.value.value));
      if (part.type === 'Assignment') add(expand(part.text), 'list', shell.cwd);
    }
    const program = basename(command.name?.value ?? '');
    add(expand(command.name?.value ?? ''), 'run', shell.cwd);
    const words = command.args.flatMap((word) => (word.type === 'Word' ? expand(word.value) : []));
    const script = SHELL.test(program) && words.find((_, at) => /^-\w*c$/.test(words[at - 1] ?? ''));
    if (script && depth < DEEPEST) {
      visit(parse(script), { ...shell }, depth + 1);
      return;
    }
    const use = program === 'git' && words.some((word) => HISTORY.test(word)) ? 'history' : findUse(program);
    // Git reads the repository that it is in, unless it is told of another.
    for (const word of use === 'history' && !words.includes('-C') ? ['.', ...words] : words) add(word, use, shell.cwd);
    for (const redirect of command.redirects) {
      if (redirect.type === 'Redirect' && redirect.operator === '<')
        add(expand(redirect.target?.value ?? ''), 'read', shell.cwd);
    }
    if (use === 'enter' || program === 'popd')
      shell.cwd = words[0] && words[0] !== '-' ? resolve(shell.cwd, words[0]) : sandbox;
  };
  const visit = (node: SyntaxNode, outer: Shell, depth: number): void => {
    const shell = node.type === 'Subshell' || node.type === 'CommandExpansion' ? { ...outer } : outer;
    if (node.type === 'For' && node.wordlist?.[0]) shell.variables.set(node.name.value, node.wordlist[0].value);
    forEachChild(node, (child) => visit(child, shell, depth));
    if (node.type === 'Command') run(node, shell, depth);
  };

  const given = (input ?? {}) as Record<string, unknown>;
  const cwd = resolve(sandbox, ...FOLDER_KEYS.flatMap((key) => listTexts(given[key])));
  if (tool === 'shell') {
    const script = typeof given.command === 'string' ? given.command : (target ?? '');
    visit(parse(script), { cwd, variables: new Map() }, 0);
  } else if (tool !== 'write' && tool !== 'edit') {
    const words = tool === 'read' ? listTexts(target) : listTexts([target, input]);
    for (const word of words) add(word, tool === 'read' ? 'read' : tool === 'grep' ? 'search' : 'list', sandbox);
  }
  return touches;
}

/** Whether a text has this path, or one below it that is real. The project may be /app, and the text a route or `src/app`. */
export function mentions(text: string, path: string): boolean {
  const parts = text.split(path);
  return parts.slice(1).some((after, index) => {
    const below = /^(\/[\w.-]+)?/.exec(after)?.[0];
    return !/[\w.}-]$/.test(parts[index] ?? '') && !/^[\w-]/.test(after) && existsSync(path + below);
  });
}

/** Every text in a call's input. */
export function listTexts(value: unknown, depth = 0): string[] {
  if (typeof value === 'string') return [value];
  const isNested = typeof value === 'object' && value !== null && depth < DEEPEST;
  return isNested ? Object.values(value).flatMap((item) => listTexts(item, depth + 1)) : [];
}

function findUse(program: string): Touch['use'] {
  return USES.find(([names]) => names.test(program))?.[1] ?? 'read';
}
