import { posix } from 'node:path';
import { listShellCommands } from './commands.ts';

/** What a call showed the model. */
export interface Shown {
  output: string;
  succeeded: boolean;
  /** The end of the output was not recorded. */
  isCut: boolean;
}

/** Says whether a file outside a `skills` folder belongs to the harness. */
export type IsHarness = (path: string) => boolean;

/** Their success means that they printed the file. */
const PRINTERS = /^(cat|bat|head|tail|less|more|nl|sed -n)( |$)/;
/** Only the output tells what these did with it. */
const READERS = /^(sed|awk|grep|rg|find|perl|python3?|node) /;
const UNRESOLVED = /[*?[{$`]/;

/** A tool may put a number before each line. */
const LINE_NUMBER = /^ *\d+[\t:→|] ?/gm;
const FRONT_MATTER = /^\uFEFF?---[ \t]*\r?\n(?=[\w#])((?:(?!---).*\r?\n){1,100})/gm;

/** The skills that a script put before the model, by their folders' names and their own. It started in `folder`. */
export function listPrintedSkills(script: string, folder: string, shown: Shown, isHarness: IsHarness): string[] {
  if (!/skill|\.agents/i.test(`${folder} ${script}`)) return [];
  const files: string[] = [];
  let isVague = false;
  let isPlain = !/[;|>\n]/.test(script.replaceAll(/2>(&1|\/dev\/null)/g, '').trim());
  for (const { words, input } of listShellCommands(script)) {
    const [program, ...rest] = words;
    const locate = (path: string): string => (/^[/~$]/.test(path) ? path : posix.join(folder, path));
    if (program === 'cd' || program === 'pushd') folder = locate(rest.at(-1) ?? '~');
    const prints = PRINTERS.test(words.join(' '));
    if (!prints && !READERS.test(words.join(' '))) continue;
    const paths = [...rest, ...(input ? [input] : [])].map(locate);
    const named = paths.filter((path) => isSkillFile(path, isHarness) && !UNRESOLVED.test(nameFolder(path)));
    files.push(...named);
    isPlain &&= prints;
    // A glob, a variable, another program or a script of its own names the file.
    isVague ||= named.length === 0 && (!prints || rest.length === 0 || paths.some((path) => UNRESOLVED.test(path)));
  }
  const isInSkills = /\bskills?\b|\.agents\b/.test(`${folder} ${script}`);
  const declared = files.length > 0 || (isVague && isInSkills) ? listDeclared(shown.output) : [];
  const folders = files.map(nameFolder);
  // Otherwise the script may have failed before the file, or sent it elsewhere, so its front matter must show.
  const isCertain = shown.succeeded && (isPlain || shown.isCut);
  const hasOtherName = declared.some((name) => !folders.includes(name ?? ''));
  const isMissing = (name: string): boolean => shown.output.includes(`${name}/SKILL.md: No such file`);
  const seen = folders.filter((name) => isCertain || (hasOtherName && !isMissing(name)));
  return [...new Set([...seen, ...declared.flatMap((name) => name ?? [])])];
}

/** The skill that a tool for reading files was asked for. */
export function listReadSkill(path: string, output: string, isHarness: IsHarness): string[] {
  return isSkillFile(path, isHarness) ? [...new Set([nameFolder(path), listDeclared(output)[0] ?? []].flat())] : [];
}

function isSkillFile(path: string, isHarness: IsHarness): boolean {
  return path.endsWith('/SKILL.md') && (/(^|\/)skills?\//.test(path) || isHarness(path));
}

function nameFolder(path: string): string {
  return posix.basename(posix.dirname(path));
}

/** The name in each front matter, if it has one. */
function listDeclared(output: string): (string | undefined)[] {
  return [...output.replace(LINE_NUMBER, '').matchAll(FRONT_MATTER)]
    .filter(([, head = '']) => /^(name|description):/m.test(head))
    .map(([, head = '']) => /^name: *["']?([\w-]+)/m.exec(head)?.[1]);
}
