import { type AndOr, type Command, forEachChild, parse, type SyntaxNode } from 'unbash';
import { formatCommand } from '../units.ts';

const SHELL = /^(ba|da|z|k)?sh$/;

/** One simple command of a script. */
export interface ShellCommand {
  /** Where its program's name lies in the script. */
  name: { pos: number; end: number };
  /** Where it ends in the script. */
  end: number;
  /** As it stands there, with its variables and redirections. */
  text: string;
  /** As it was written, then without quotes, redirections and each thing that only says how or where it runs. */
  forms: string[];
  /** The words of the last form. */
  words: string[];
  /** The words that the program gets, which keep the options before its subcommand. */
  argv: string[];
  /** The file that `<` gives it. */
  input?: string;
  /** The here-document that it reads. */
  fed?: string;
  /** The files that `>` and its like write. */
  outputs: string[];
  /** They take what so many commands print, from this one on, as in `{ a; b; } > file`. */
  grouped?: number;
  /** `&` leaves it running, and no `wait` asks for its status. */
  isDetached?: boolean;
  /** How many of the commands that follow are those of a script that it was given, as with `bash -c`. */
  inner: number;
  /** It stands for one of the several targets of an earlier `make`: which, from 1. */
  goal?: number;
  /** `never`: constants keep it from running, as in `true || x`. `on-failure`: it follows `||`. */
  runs?: 'never' | 'on-failure';
  /** The earlier programs whose failure would end the script before it, by `&&`, `set -e` or `exit`. */
  guards: string[];
  /** The words of the earlier commands that `&&` joins it to, if the script's status hides theirs and the end of its output shows. */
  needs?: string[][];
  /** Only that end does, since it is piped to `tail`. */
  isTailed?: boolean;
}

/** Programs that run the rest of their line unchanged, with those of their options that take a value. */
const WRAPPERS = new Map([
  ['env', ['-u', '-C']],
  ['sudo', ['-u', '-g']],
  ['timeout', ['-s', '-k']],
  ['nice', ['-n']],
  ['xargs', ['-I', '-n', '-P', '-L', '-d']],
  ...['command', 'exec', 'nohup', 'stdbuf', 'time'].map((name): [string, string[]] => [name, []]),
]);

const MAKE_VALUED = ['-C', '-f', '-I', '-o', '-W'];

/** The same for programs that take options before their subcommand, as in `git -C app push`. */
const SUBCOMMANDS = new Map([
  ['git', ['-C', '-c', '--git-dir', '--work-tree']],
  ['npm', ['--prefix', '-w', '--workspace', '--loglevel']],
  ['pnpm', ['-C', '--dir', '-F', '--filter']],
  ['yarn', ['--cwd']],
  ['bun', ['--cwd', '-F', '--filter']],
  ['make', MAKE_VALUED],
  ['go', ['-C']],
  ['uv', ['--directory', '--project']],
  ['gh', ['-R', '--repo']],
  ['docker', ['-c', '--context', '-H', '--host', '--config']],
  ['kubectl', ['-n', '--namespace', '--context', '--kubeconfig', '--cluster', '--user', '--as']],
  ['helm', ['-n', '--namespace', '--kube-context', '--kubeconfig']],
  ['aws', ['--profile', '--region', '--output', '--endpoint-url']],
  ['gcloud', ['--project', '--account', '--configuration']],
  ['terraform', []],
]);

/** These take the same options between `run` and the script's name. */
const SCRIPT_RUNNER = /^(p?npm|yarn|bun)$/;

const CONSTANTS = new Map([
  ['true', true],
  [':', true],
  ['false', false],
]);

const SYSTEM_FOLDER = /^(\/usr(\/local)?|\/opt\/homebrew)?\/s?bin\//;
const FOUND_COMMAND = /(?<= -exec(?:dir)? ).*?(?= '?[;+]'?(?: |$))/gs;
/** How agents pass a text of several lines as one word. */
const QUOTED_HERE_DOCUMENT = /^\$\(cat <<-? ?(['"]?)(\w+)\1\n(.*)\n\s*\2\s*\)$/s;
const DEEPEST = 4;
const MOST_NEEDS = 20;

/** The commands of a script in the order in which they would start. A comment, a quoted text or a here-document holds none. */
export function listShellCommands(script: string, depth = 0): ShellCommand[] {
  const tree = parse(script);
  const commands: ShellCommand[] = [];
  const stoppers = new Set<string>();
  const addStopper = (command?: ShellCommand): unknown => stoppers.add(command?.words[0] ?? 'true');
  let isStrict = false;
  const visit = (node: SyntaxNode): void => {
    const start = commands.length;
    // What a command substitutes runs before it.
    if (node.type === 'AndOr') visitChain(node);
    else forEachChild(node, visit);
    const first = commands[start];
    if (node.type === 'Redirected' && first) {
      first.outputs.push(...listOutputs(node.redirects));
      first.grouped = commands.length - start;
    }
    if (node.type === 'Statement' && node.background && !/\bwait +["$%]/.test(script.slice(node.end)))
      for (const command of commands.slice(start)) command.isDetached = true;
    if (node.type !== 'Command' || !node.name) return;
    const stages = unwrap(
      [node.name, ...node.args].map((word) =>
        word.type === 'Assignment' ? word.text : word.value.replace(QUOTED_HERE_DOCUMENT, '$3'),
      ),
    );
    const written = [node.name, ...node.args].map(({ text }) => text).join(' ');
    const forms = [...new Set([written, ...stages.map((stage) => stage.join(' '))])];
    const words = stages.at(-1) ?? [];
    const argv = stages.find(([program]) => program === words[0]) ?? words;
    const [input] = node.redirects.flatMap((one) =>
      one.type === 'Redirect' && one.operator === '<' ? [one.target?.value] : [],
    );
    const fed = node.redirects.find((redirect) => redirect.type === 'HereDoc')?.body.text;
    const given = depth < DEEPEST && findInnerScript(words, fed);
    const inner = given ? listShellCommands(given, depth + 1) : splitGoals(argv);
    const place = { name: node.name, end: node.end };
    const [text, outputs] = [script.slice(node.pos, node.end), listOutputs(node.redirects)];
    commands.push({
      ...place,
      text,
      forms,
      words,
      argv,
      input,
      fed,
      outputs,
      inner: inner.length,
      guards: [...stoppers],
    });
    commands.push(...inner.map((command) => ({ ...command, ...place, guards: [...stoppers, ...command.guards] })));
    if (isStrict || words[0] === 'exit') addStopper(commands.at(isStrict ? -1 : -2));
    if (words[0] === 'set') isStrict ||= words.some((word) => /^-[a-z]*e|^errexit$/.test(word));
  };
  const visitChain = ({ commands: links, operators, end }: AndOr): void => {
    const isLast = /^[\s;)}]*$/.test(script.slice(end, tree.commands.at(-1)?.end));
    const hidesStatus = !isLast || operators.includes('||');
    /** Whether the chain has succeeded so far, where its constants tell. */
    let isTrue: boolean | undefined;
    let needs: string[][] = [];
    for (const [at, link] of links.entries()) {
      const start = commands.length;
      const isOr = operators[at - 1] === '||';
      if (isLast && at > 0 && !isOr) addStopper(commands.at(-1));
      visit(link);
      const last = commands.length > start ? commands.at(-1) : undefined;
      if (isOr) needs = [];
      if (last && link.type === 'Command' && hidesStatus) last.needs = [...needs, ...(last.needs ?? [])];
      const [first, ...filters] = link.type === 'Pipeline' && hidesStatus ? commands.slice(start) : [];
      if (first && filters.every(({ words }) => /^(tail|tee|cat)$/.test(words[0] ?? '')))
        Object.assign(first, { needs, isTailed: true });
      needs = [...needs.slice(-MOST_NEEDS), last?.words ?? []];
      const runs = at > 0 && isTrue === isOr ? 'never' : isOr && isTrue === undefined ? 'on-failure' : undefined;
      for (const command of runs ? commands.slice(start) : []) command.runs = command.runs === 'never' ? 'never' : runs;
      const own = link.type === 'Command' ? CONSTANTS.get(link.name?.value ?? '') : undefined;
      if (runs !== 'never') isTrue = at === 0 || isTrue !== undefined || own === isOr ? own : undefined;
    }
  };
  visit(tree);
  return commands;
}

/** `make lint test` is `make lint && make test`, unless it is told to keep going or to run them at once. */
function splitGoals([program, ...rest]: string[]): ShellCommand[] {
  const isGoal = (word: string, at: number): boolean =>
    !/^-|=|^\d+$|^\$/.test(word) && !MAKE_VALUED.includes(rest[at - 1] ?? '');
  const goals = program === 'make' ? [...new Set(rest.filter(isGoal))] : [];
  if (goals.length < 2 || goals.length > MOST_NEEDS) return [];
  const options = rest.filter((word, at) => !isGoal(word, at));
  const stops = !options.some((word) => /^-[a-z]*[ijk]|^--(keep-going|jobs|ignore-errors)/.test(word));
  const script = goals.map((goal) => formatCommand(['make', goal, ...options])).join(stops ? ' && ' : '; ');
  return listShellCommands(script, DEEPEST).map((command, at) => ({
    ...command,
    goal: at + 1,
    needs: goals.slice(0, stops ? at : 0).map((goal) => ['make', goal]),
  }));
}

function listOutputs(redirects: Command['redirects']): string[] {
  return redirects.flatMap((one) =>
    one.type === 'Redirect' && /^&?>[>|]?$/.test(one.operator) ? (one.target?.value ?? []) : [],
  );
}

function unwrap(words: string[]): string[][] {
  const [first = '', ...rest] = words;
  const program = first.replace(SYSTEM_FOLDER, '');
  const stages = [words, [program, ...rest]];
  const valued = WRAPPERS.get(program) ?? SUBCOMMANDS.get(program);
  // `command -v git` only looks git up.
  if (!valued || (program === 'command' && /^-v$/i.test(rest[0] ?? ''))) return stages;
  const given = skipOptions(rest, valued);
  if (given.length === 0) return stages;
  if (WRAPPERS.has(program)) return [...stages, ...unwrap(given)];
  const script =
    /^run(-script)?$/.test(given[0] ?? '') && SCRIPT_RUNNER.test(program) ? skipOptions(given.slice(1), valued) : [];
  return [...stages, [program, ...given], ...(script.length > 0 ? [[program, 'run', ...script]] : [])];
}

/** Also variables for `env`, and a duration for `timeout`. */
function skipOptions(words: string[], valued: string[]): string[] {
  let at = 0;
  while (/^(-|\w+=|[\d.]+[smhd]?$)/.test(words[at] ?? '')) at += valued.includes(words[at] ?? '') ? 2 : 1;
  return words.slice(at);
}

function findInnerScript([program = '', ...rest]: string[], fed: string | undefined): string | undefined {
  if (program === 'eval') return rest.join(' ');
  if (program === 'find') return formatCommand(rest).match(FOUND_COMMAND)?.join('\n');
  if (!SHELL.test(program)) return undefined;
  const flag = rest.findIndex((word) => /^-\w*c$/.test(word));
  if (flag >= 0) return rest[flag + 1];
  return rest.every((word) => word.startsWith('-')) ? fed : undefined;
}
