import { Command, CommanderError } from 'commander';
import { VERSION } from '../common/version.ts';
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
  parseText,
} from './flags.ts';

/** A file of commands/. `run` takes the command's arguments, then its flags, and returns the exit status. */
type Loader = () => Promise<{ run: (...input: never[]) => Promise<number> | number }>;

/** Atlante's `init`, `validate` and `build` exit 1 for every failure. The others tell 2 from 3. */
const PLAIN_EXIT = new Set(['init', 'validate', 'build']);

const PATH = ['[path]', 'the project folder or its configuration file'] as const;
const MARGIN = ['--margin <rate>', 'the fall in the pass rate that still counts as no worse', parseMargin] as const;
const RUN = 'an id, a unique prefix, a label, latest, previous, or a path';

/** Declares every command and flag. A command's code loads only when it runs, which keeps `--help` quick. */
export async function runProgram(argv: string[]): Promise<number> {
  let status = 0;
  const program = new Command('trialbook')
    .description("Test a coding agent's instructions through the real host, and publish the evidence.")
    .version(VERSION)
    .exitOverride();
  const add = (parent: Command, name: string, description: string, load: Loader): Command =>
    parent
      .command(name)
      .description(description)
      .action(async (...input: unknown[]) => {
        status = await (await load()).run(...(input as never[]));
      });

  add(program, 'init', 'add a working example to a project', () => import('./commands/init.ts'))
    .argument('[path]', 'the project folder')
    .option('--host <name>', `${HOST_NAMES.join(', ')} (default: what the project and the machine have)`);

  add(program, 'add', 'write a scenario on your own code, or make one of a past fix', () => import('./commands/add.ts'))
    .argument('[name]', "the scenario's name")
    .option('--prompt <text>', 'the task, on the code at HEAD', parseText)
    .option('--from-commit <ref>', 'a commit that changed code and its tests', parseText)
    .option('--last <n>', 'try this many of the latest commits', parseCount(1, 1000))
    .option('--setup <command>', 'installs what the tests need (default: found in the project)')
    .option('--test <command>', 'runs the tests (default: found in the project)', parseText)
    .option('--isolate', 'confine setup and tests (Linux, bubblewrap)')
    .option('--json', 'print the result as JSON');

  add(program, 'import', "convert another tool's cases to scenarios", () => import('./commands/import.ts'))
    .argument('<path>', 'a file or folder with the cases of skill-creator, claude plugin eval or agent-eval')
    .option('--scaffold', "let trials run the cases' scaffold scripts")
    .option('--script <name>', 'an npm script that must pass after an agent-eval case (repeatable)', collect)
    .option('--dry-run', 'say what would be written, and write nothing')
    .option('--json', 'print the result as JSON');

  add(
    program,
    'validate',
    'check configuration, harness and scenarios',
    () => import('./commands/validate.ts'),
  ).argument(...PATH);

  add(program, 'build', "write the harness's native files", () => import('./commands/build.ts'))
    .argument(...PATH)
    .option('--watch', 'build again whenever a source changes')
    .option('--dry-run', 'say what would be written, and write nothing');

  const evaluate = add(program, 'eval', 'run trials and grade them', () => import('./commands/eval.ts'));
  addTrialFlags(evaluate)
    .option('--trials <n>', 'trials of each scenario', parseCount(1, 1000))
    .option('--against <ref>', "also run a git ref's harness, or none, and compare", parseText)
    .option(
      '--arm <spec>',
      'one of several things to compare, the base first: name=, harness=, without=, host=, model=',
      parseArm,
    )
    .option('--until-settled', 'choose trials by the results, and stop at an answer or a cap')
    .option(...MARGIN)
    .option('--shard <i/n>', 'run share i (from 1) of n', parseShard);
  addGateFlags(addOutputFlags(evaluate));

  const ablate = add(
    program,
    'ablate',
    'find which sections of the instructions matter',
    () => import('./commands/ablate.ts'),
  );
  addTrialFlags(ablate)
    .option('--file <path>', 'test only the sections of this file (repeatable)', collect)
    .option('--write <dir>', 'save the harness with only its needed sections', parseText);
  addOutputFlags(ablate).option('--fail-on-regression', 'exit 1 if a section is harmful');

  add(program, 'verify', "test the scenarios' checks on their samples", () => import('./commands/verify.ts'))
    .argument(...PATH)
    .option('--scenario <name>', 'verify only the scenarios with this name or glob (repeatable)', collect)
    .option('--tag <tag>', 'verify only the scenarios with this tag (repeatable)', collect)
    .option('--isolate', 'confine setup and checks (Linux, bubblewrap)')
    .option('--json', 'print the findings as JSON');

  add(program, 'runs', 'list stored runs', () => import('./commands/runs.ts')).option('--json', 'print them as JSON');

  add(program, 'show', 'explain a stored run', () => import('./commands/show.ts'))
    .argument('<run>', RUN)
    .argument('[trial]', 'one of its trials, as <scenario>/<i>')
    .option('--json', 'print its report, or that trial');

  add(program, 'export', 'write a run, or its whole experiment, as one HTML file', () => import('./commands/export.ts'))
    .argument('<run>', RUN)
    .option('--out <file>', 'where to write it (default: trialbook-<id>.html)', parseText);

  add(program, 'prune', 'delete old runs, keeping labelled ones', () => import('./commands/prune.ts'))
    .option('--keep <n>', 'how many of the latest runs to keep', parseCount(0))
    .option('--older-than <days>', 'delete only runs older than this', parseCount(0))
    .option('--dry-run', 'say what would be deleted, and delete nothing')
    .option('-y, --yes', 'delete without asking');

  add(program, 'compare', 'compare two runs', () => import('./commands/compare.ts'))
    .argument('<base>', RUN)
    .argument('<candidate>', RUN)
    .option(...MARGIN)
    .option('--across <what>', 'the runs differ in host, model or host,model on purpose', parseAcross)
    .option('--json', 'print the comparison as JSON')
    .option('--fail-on-regression', 'exit 1 if the suite regressed');

  add(program, 'regrade', "grade a run again with today's checks", () => import('./commands/regrade.ts'))
    .argument('<run>', RUN)
    .option('--label <text>', 'a name for the new run', parseLabel)
    .option('--isolate', 'confine setup and checks (Linux, bubblewrap)')
    .option('--json', 'print the new report');

  const merge = add(program, 'merge', 'join shards into one run', () => import('./commands/merge.ts'));
  addGateFlags(addOutputFlags(merge.argument('<run...>', RUN)));

  add(program, 'site', 'build the static site', () => import('./commands/site.ts'))
    .argument(...PATH)
    .option('--out <dir>', 'where to write it (default: .trialbook/site)', parseText)
    .option('--base <path>', 'the path that it is served under, such as /evals/')
    .option('--serve', 'preview it on loopback')
    .option('--port <n>', 'the port for --serve; 0 takes any free one', parseCount(0, 65_535));

  const packs = program.command('packs').description("snapshot, publish and audit packs' self-reported results");
  add(packs, 'sync', 'snapshot each entry of "packs"', () => import('./commands/packs-sync.ts'));
  add(packs, 'attach', "put a run at this pack's eval.report", () => import('./commands/packs-attach.ts'))
    .argument('<run>', RUN)
    .option('--transcripts', 'include the transcripts')
    .option('--force', 'attach a scripted or partial run');
  add(packs, 'audit', "replay a pack's report; this runs its commands", () => import('./commands/packs-audit.ts'))
    .argument('<name>', "the pack's name, with @version for an older snapshot")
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

/** What `eval` and `ablate` run, on what, and within which caps. */
function addTrialFlags(command: Command): Command {
  return command
    .argument(...PATH)
    .option('--scenario <name>', 'run only the scenarios with this name or glob (repeatable)', collect)
    .option('--tag <tag>', 'run only the scenarios with this tag (repeatable)', collect)
    .option('--host <name>', `${HOST_NAMES.join(', ')} or a key of "hosts"`, parseText)
    .option('--model <name>', "the host's name for a model, or scripted[/<sample>]", parseModel)
    .option('-j, --concurrency <n>', 'trials at once', parseCount(1, 256))
    .option('--max-sessions <n>', 'the most host sessions to start', parseCount(1))
    .option('--max-cost <usd>', 'start no trial once this much is spent', parseAmount)
    .option('--resume <run>', 'run what an earlier run is missing', parseText)
    .option('--isolate', 'confine hosts, setup and checks (Linux, bubblewrap)')
    .option('--keep', 'keep the sandboxes')
    .option('--dry-run', 'show what would run and what it may cost, and run nothing');
}

function addOutputFlags(command: Command): Command {
  return command
    .option('--label <text>', 'a name for the run', parseLabel)
    .option('--out <dir>', 'store the run in <dir>/<id>/', parseText)
    .option('--json', 'print the report, and nothing else, on stdout')
    .option('--junit <file>', 'write JUnit XML', parseText)
    .option('--summary <file>', 'write a Markdown summary', parseText);
}

function addGateFlags(command: Command): Command {
  return command
    .option('--min-pass-rate <rate>', 'exit 1 if a scenario is below this rate (0 to 1)', parseRate)
    .option('--fail-on-regression', 'exit 1 if the suite regressed');
}
