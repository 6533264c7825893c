import { Argument, Command, CommanderError } from 'commander';
import { VERSION } from '../common/version.ts';
import { POLICY_OPTIONS } from '../experiment/policies/registry.ts';
import { HOST_NAMES } from '../hosts/registry.ts';
import {
  collect,
  parseAcross,
  parseAmount,
  parseArm,
  parseCount,
  parseLabel,
  parseMargin,
  parseModel,
  parseRate,
  parseShard,
  parseSince,
  parseText,
} from './flags.ts';
import { addHelp, type TopicName } from './help.ts';

/** A file of commands/. `run` takes the command's arguments, then its flags, and returns the exit status. */
type Loader = () => Promise<{ run: (...input: never[]) => Promise<number> | number }>;

/** Atlante's `init`, `validate` and `build` exit 1 for every failure. The others tell 2 from 3. */
const PLAIN_EXIT = new Set(['init', 'validate', 'build']);

const PATH = ['[path]', "the project's folder or configuration file (default: the current folder)"] as const;
const NO_ISOLATE = ['--no-isolate', 'confine nothing, even where bubblewrap works'] as const;
const MAX_COST = [
  '--max-cost <usd>',
  "start only work that is expected to fit in this many US dollars, the judge's calls included",
  parseAmount,
] as const;
const DRY_RUN = ['--dry-run', 'show what the judge would be asked and may cost, without running anything'] as const;
const FROM = [
  '--from <path>',
  "read the sessions in this file or folder, in place of the hosts' own",
  parseText,
] as const;
const RUN = 'a run: "latest", "previous", a label, an id or its start, or the path of a run or report';
const MODEL = 'a model, as the host names it; "scripted" or "scripted/<sample>" replays sample answers for free';
const ARM =
  'one side of a comparison, as key=value pairs joined by commas. Give it once for each side, the base first. ' +
  'Keys: name, host, model, harness (a git ref, a ./folder or "none") and without (a file, or file#Heading)';

/** Declares every command and flag. A command's code loads only when it runs, which keeps `--help` quick. */
export async function runProgram(argv: string[]): Promise<number> {
  let status = 0;
  const program = addHelp(new Command('trialbook'), 'trialbook')
    .version(VERSION)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride();
  const add = (parent: Command, name: TopicName, load: Loader): Command =>
    addHelp(parent.command(name), name).action(async (...input: unknown[]) => {
      status = await (await load()).run(...(input as never[]));
    });

  add(program, 'init', () => import('./commands/init.ts'))
    .argument('[path]', "the project's folder (default: the current folder)")
    .option('--host <name>', `${HOST_NAMES.join(', ')} (default: detected from the project and PATH)`);

  add(program, 'add', () => import('./commands/add.ts'))
    .argument('[name]', "the scenario's name; required with --prompt")
    .option('--prompt <text>', 'the task to give the agent, starting from the code at HEAD', parseText)
    .option('--from-commit <ref>', 'replay this commit, which must change both code and tests', parseText)
    .option('--last <n>', 'try each of the latest n commits, up to HEAD or --from-commit', parseCount(1, 1000))
    .option('--from-session <id>', 'replay a past session up to a rule that it broke', parseText)
    .option(
      '--turn <n>',
      'with --from-session, the last prompt to keep, from 0 (default: the one at fault)',
      parseCount(0),
    )
    .option('--rule <name>', 'with --from-session, which of the broken rules (default: the first)', parseText)
    .option(...FROM)
    .option('--setup <command>', 'the command that installs dependencies, or "" for none (default: detected)')
    .option('--test <command>', 'the command that runs the tests (default: detected)', parseText)
    .option('--isolate', isolate('setup and tests'))
    .option(...NO_ISOLATE)
    .option('--json', 'print the result as JSON');

  add(program, 'import', () => import('./commands/import.ts'))
    .argument('<path>', 'a file of test cases, or a folder to search')
    .option('--scaffold', 'also import cases that have a scaffold script, which trials will then run')
    .option('--script <name>', 'an npm script that must pass after an agent-eval case (repeatable)', collect)
    .option('--dry-run', 'list the files without writing them')
    .option('--json', 'print the result as JSON');

  add(program, 'validate', () => import('./commands/validate.ts')).argument(...PATH);

  add(program, 'build', () => import('./commands/build.ts'))
    .argument(...PATH)
    .option('--watch', 'build again whenever a source changes')
    .option('--dry-run', 'list the files without writing them');

  const evaluate = add(program, 'eval', () => import('./commands/eval.ts'));
  addTrialFlags(evaluate)
    .option('--trials <n>', 'how many times to run each scenario (default: 3)', parseCount(1, 1000))
    .option('--shard <i/n>', 'run only part i of n, such as 2/3; "merge" joins the parts', parseShard);
  addLimitFlags(evaluate)
    .optionsGroup('Comparing:')
    .option('--against <ref>', 'compare with the harness at this git ref; "none" compares with no harness', parseText)
    .option('--arm <spec>', ARM, parseArm)
    .option('--affected', 'run only the scenarios that the difference between the harnesses can reach');
  for (const { kind, help } of POLICY_OPTIONS.values()) evaluate.option(`--${kind}`, help);
  evaluate.option(...margin('(default with --until-settled: 0.1)'));
  addGateFlags(addOutputFlags(evaluate));

  const ablate = add(program, 'ablate', () => import('./commands/ablate.ts'));
  addTrialFlags(ablate)
    .option('--file <path>', 'test only the sections of this file (repeatable)', collect)
    .option('--section <file#heading>', "test this section's statements, one by one (repeatable)", collect);
  addOutputFlags(addLimitFlags(ablate))
    .option(
      '--write <dir>',
      'once settled, save a copy of the harness with only the needed sections, in a new folder',
      parseText,
    )
    .option('--fail-on-regression', 'exit with 1 if a section is harmful, or a scenario could not be graded');

  add(program, 'verify', () => import('./commands/verify.ts'))
    .argument(...PATH)
    .option('--scenario <name>', 'verify only the scenarios that match this name or glob (repeatable)', collect)
    .option('--tag <tag>', 'verify only the scenarios with this tag (repeatable)', collect)
    .option('--isolate', isolate('setup and checks'))
    .option(...NO_ISOLATE)
    .option(...judge('also test judge checks'))
    .option(...MAX_COST)
    .option(...DRY_RUN)
    .option('--json', 'print the findings as JSON');

  add(program, 'rules', () => import('./commands/rules.ts'))
    .argument(...PATH)
    .option('--json', 'print the rules and the untested statements as JSON');

  add(program, 'sessions', () => import('./commands/sessions.ts'))
    .argument('[id]', 'one session: its id, the start of that, or "latest"')
    .option('--host <name>', `only the sessions of one of: ${HOST_NAMES.join(', ')}`, parseText)
    .option(
      '--since <when>',
      'only those that started since a date, or in the last days: 2026-03-01 or 30d',
      parseSince,
    )
    .option(...FROM)
    .option(...judge('also run judge checks'))
    .option(...MAX_COST)
    .option(...DRY_RUN)
    .option('--json', 'print the result as JSON');

  add(program, 'draft', () => import('./commands/draft.ts'))
    .addArgument(new Argument('<what>', 'what to write').choices(['rules', 'triggers', 'prompts']))
    .option('--host <name>', `${HOST_NAMES.join(', ')}, or a name under "hosts" in the configuration`, parseText)
    .option('--model <name>', 'a model, as the host names it', parseText)
    .option('--isolate', isolate('the host'))
    .option(...NO_ISOLATE)
    .option('--max-cost <usd>', 'stop the session at this many US dollars, where the host can', parseAmount)
    .option('--dry-run', 'show what would be asked for, without running anything')
    .option('--print', 'print the instructions, to give to an agent yourself')
    .option('--from <file>', 'check and keep the answer that an agent wrote to those instructions', parseText)
    .option('-y, --yes', 'pay for the session without asking')
    .option('--json', 'print the result as JSON');

  add(program, 'runs', () => import('./commands/runs.ts')).option('--json', 'print a summary of each run as JSON');

  add(program, 'show', () => import('./commands/show.ts'))
    .argument('<run>', RUN)
    .argument('[trial]', 'one of its trials, such as review/0 (trials count from 0)')
    .option('--follow', "print a running trial's steps as they come, and then its result")
    .option('--json', "print the run's report, or the trial, as JSON");

  add(program, 'export', () => import('./commands/export.ts'))
    .argument('<run>', RUN)
    .option('--out <file>', 'the file to write (default: trialbook-<id>.html)', parseText);

  add(program, 'prune', () => import('./commands/prune.ts'))
    .option('--keep <n>', 'how many of the latest runs to keep (default: 20, or 0 with --older-than)', parseCount(0))
    .option('--older-than <days>', 'delete only runs that are more than this many days old', parseCount(0))
    .option('--dry-run', 'list the runs without deleting them')
    .option('-y, --yes', 'delete without asking');

  add(program, 'compare', () => import('./commands/compare.ts'))
    .argument('<base>', RUN)
    .argument('<candidate>', 'the run to compare with the base, named in the same way')
    .option(...margin('(default: none)'))
    .option('--rule <name>', 'compare this rule alone', parseText)
    .option('--across <what>', 'allow the runs to differ in "host", "model" or "host,model"', parseAcross)
    .option('--json', 'print the comparison as JSON')
    .option('--fail-on-regression', 'exit with 1 if the candidate is worse than chance explains');

  add(program, 'regrade', () => import('./commands/regrade.ts'))
    .argument('<run>', RUN)
    .option('--label <text>', 'name the new run', parseLabel)
    .option('--isolate', isolate('setup and checks'))
    .option(...NO_ISOLATE)
    .option(...judge('in a scripted run, also run judge checks'))
    .option(...MAX_COST)
    .option(...DRY_RUN)
    .option('--json', 'print the new report as JSON');

  const merge = add(program, 'merge', () => import('./commands/merge.ts'));
  addGateFlags(addOutputFlags(merge.argument('<run...>', RUN)));

  add(program, 'site', () => import('./commands/site.ts'))
    .argument(...PATH)
    .option('--out <dir>', 'the folder to write (default: .trialbook/site)', parseText)
    .option('--base <path>', 'the URL path that it will be served under, such as /evals/ (default: site.base, or /)')
    .option('--sessions', 'add your past sessions to a private preview, in .trialbook/preview')
    .option('--serve', 'serve it on 127.0.0.1, and keep it up to date, until you press Ctrl-C')
    .option(
      '--port <n>',
      'the port for --serve, or 0 for any free port (default: 4321 if free)',
      parseCount(0, 65_535),
    );

  const packs = addHelp(program.command('packs'), 'packs');
  add(packs, 'sync', () => import('./commands/packs/sync.ts'));
  add(packs, 'attach', () => import('./commands/packs/attach.ts'))
    .argument('<run>', RUN)
    .option('--transcripts', "include the agent's transcripts, which are left out by default")
    .option('--force', "attach the run even if it is scripted, partial, or not of this pack's harness");
  add(packs, 'audit', () => import('./commands/packs/audit.ts'))
    .argument('<name>', "the pack's name, with @version for an older snapshot")
    .option(...MAX_COST)
    .option(...DRY_RUN)
    .option('--json', 'print the findings as JSON');

  const plain = PLAIN_EXIT.has(argv[0] ?? '');
  try {
    await program.parseAsync(argv, { from: 'user' });
    return status;
  } catch (thrown) {
    if (thrown instanceof CommanderError) return thrown.exitCode === 0 || plain ? thrown.exitCode : 2;
    const failure = (await import('./failure.ts')).reportFailure(thrown);
    return plain ? 1 : failure;
  }
}

/** What `eval` and `ablate` run, and on what. */
function addTrialFlags(command: Command): Command {
  return command
    .argument(...PATH)
    .option('--scenario <name>', 'run only the scenarios that match this name or glob (repeatable)', collect)
    .option('--tag <tag>', 'run only the scenarios with this tag (repeatable)', collect)
    .option(
      '--rule <name>',
      'run only the scenarios that have this rule; a comparison is then about it alone',
      parseText,
    )
    .option('--failed [run]', 'run only the scenarios that failed in their latest result, or in this run')
    .option('--host <name>', `${HOST_NAMES.join(', ')}, or a name under "hosts" in the configuration`, parseText)
    .option('--model <name>', MODEL, parseModel)
    .option(...judge('with the scripted model, also run judge checks'))
    .option('--resume <run>', 'finish an earlier run: run its missing, skipped and ungraded trials', parseText)
    .option('--isolate', isolate('the host, setup and checks'))
    .option(...NO_ISOLATE)
    .option('--keep', "keep each trial's temporary folder, and print its path")
    .option('--dry-run', 'show what would run and what it may cost, without running it');
}

function addLimitFlags(command: Command): Command {
  return command
    .optionsGroup('Limits:')
    .option(
      '--max-sessions <n>',
      'start at most this many host sessions, including retries (default: 15)',
      parseCount(1),
    )
    .option(...MAX_COST)
    .option('-j, --concurrency <n>', 'how many trials to run at once (default: 4)', parseCount(1, 256));
}

function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option('--label <text>', 'name the run, so that you can refer to it and "prune" keeps it', parseLabel)
    .option('--out <dir>', "store the run in <dir>/<id>/ instead of the project's content folder", parseText)
    .option('--json', 'print the result as JSON, and nothing else on stdout')
    .option('--junit <file>', 'also write the result as JUnit XML', parseText)
    .option('--summary <file>', 'also write a summary in Markdown', parseText);
}

function addGateFlags(command: Command): Command {
  return command
    .optionsGroup('Gates, for CI:')
    .option(
      '--min-pass-rate <rate>',
      'exit with 1 if any scenario passes less often than this; at 0.8, each needs 8 of 10',
      parseRate,
    )
    .option(
      '--fail-on-regression',
      'exit with 1 if the results are worse than chance explains, or a scenario or rule went from always passing to never passing, compared with the base or else the last comparable run',
    );
}

function margin(note: string): [string, string, typeof parseMargin] {
  const words = `a drop in the pass rate smaller than this counts as "no worse"; 0.1 is 10 points ${note}`;
  return ['--margin <rate>', words, parseMargin];
}

function judge(what: string): [string, string] {
  return ['--judge', `${what} on a built-in host, which uses your login and costs money`];
}

function isolate(what: string): string {
  return `keep ${what} away from your own files (needs Linux and bubblewrap)`;
}
