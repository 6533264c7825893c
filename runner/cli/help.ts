import type { Command } from 'commander';
import { HOST_NAMES } from '../hosts/registry.ts';

interface Topic {
  /** For the list of commands. */
  summary: string;
  about: string;
  /** Each is what the example does, and its arguments. */
  examples?: [purpose: string, args: string][];
  notes?: string[];
}

const GATED_EXIT =
  'Exit status: 0 if every trial passed, and 1 if not. In a comparison, the trials of the base do not count. ' +
  'With --min-pass-rate or --fail-on-regression, only those gates decide between 0 and 1, and they give 3 if ungraded trials could decide them.';

const TOPICS = {
  trialbook: {
    summary: '',
    about:
      'Test whether a coding agent follows your instructions, and whether an edit to them helped. ' +
      'Trialbook runs tasks through the real agent, checks the results, and publishes them as a static site.',
    examples: [
      ['Set up a project', 'init'],
      ['See which rules your own sessions broke, for free', 'sessions'],
      ['Try the set-up, with no account and no cost', 'eval --model scripted'],
      ['Find out whether your uncommitted edit helped', 'eval --against HEAD --until-settled --max-cost 10'],
      ['Look at the results in a browser', 'site --serve'],
    ],
    notes: [
      'A host is the program that runs the agent. The harness is what you give it: instructions, skills and settings. ' +
        'A scenario is a task, with checks on the result. A trial is one try at a scenario, and a run is a stored set of trials.',
      'Exit status: 0 for success, 1 when a trial, check or gate failed, 2 for invalid input, ' +
        'and 3 when Trialbook could not go on, for example because the host is not signed in.',
      'Run "trialbook <command> --help" for its options and examples.',
    ],
  },
  init: {
    summary: 'set up Trialbook in a project',
    about:
      "Find the project's instructions and the installed host, and write a configuration and a first scenario. " +
      'It creates the folder if needed, and never overwrites a file.',
    examples: [
      ['Set up the current folder', 'init'],
      ['Set up another folder, and choose the host', `init ../shop --host ${HOST_NAMES[0]}`],
    ],
    notes: ['Exit status: 0 for success, and 1 for any failure.'],
  },
  add: {
    summary: 'write a scenario from a prompt or a past commit',
    about:
      'Write a scenario that works on your own code. Give a name and --prompt for a new task. ' +
      'Or give --from-commit or --last to replay a past fix: the agent starts before the commit, ' +
      "gets its message as the prompt, and must pass the commit's tests, which it cannot see.",
    examples: [
      ['A new task on the code at HEAD', "add tax --prompt 'Add sales tax to the invoice'"],
      ['Try to make a scenario from each of the last 20 commits', 'add --last 20'],
    ],
    notes: [
      "A commit is used only if its tests fail before it and pass after it. To find that out, add runs each commit's setup and tests on this machine.",
      'Exit status: 1 if no commit could be used.',
    ],
  },
  import: {
    summary: "convert another tool's test cases to scenarios",
    about:
      'Convert the test cases of skill-creator, claude plugin eval or agent-eval to scenarios, and list anything that was dropped or changed. ' +
      'It runs none of their code. You can import again later: files that you have edited are kept.',
    examples: [
      ['Import every case in the project', 'import .'],
      ['See what one file would become', 'import skills/forms/evals/evals.json --dry-run'],
    ],
    notes: ['Exit status: 1 if some cases could not be imported.'],
  },
  validate: {
    summary: 'check the configuration, harness and scenarios',
    about:
      'Read the configuration, the harness and the scenarios, and report every problem at once. It starts no host.',
    examples: [['Check the project in the current folder', 'validate']],
    notes: ['Exit status: 1 if there is an error. Warnings alone give 0.'],
  },
  build: {
    summary: "generate the host's files from atlante.jsonc",
    about:
      'Generate the agent and skill files that the host reads from atlante.jsonc. ' +
      'A project with hand-written files, such as CLAUDE.md or AGENTS.md, needs no build.',
    examples: [['Build now, and again after every edit', 'build --watch']],
    notes: ['Exit status: 0 for success, and 1 for any failure.'],
  },
  eval: {
    summary: 'run the scenarios through a host, and grade the trials',
    about:
      'Run each scenario through the host in a temporary copy of its files, grade each trial with its checks, and store the run. ' +
      'Each trial starts a session with your model, which costs money unless the model is "scripted".',
    examples: [
      ['Try the set-up for free: the host replays sample answers', 'eval --model scripted'],
      ['Run one scenario ten times', 'eval --scenario review --trials 10'],
      [
        'Compare your harness with the one on main, for about $20 at most',
        'eval --against main --until-settled --max-cost 20',
      ],
      ['Test an edit only where it can matter', 'eval --against HEAD --affected'],
      ['Compare two models', 'eval --arm model=sonnet --arm model=haiku --max-sessions 100'],
      ['Finish a run that was interrupted', 'eval --resume latest'],
    ],
    notes: [
      'Options override the "eval" settings in trialbook.jsonc, which override the defaults above. --until-settled implies --fail-on-regression, and with it --max-cost replaces the default limit on sessions. --resume keeps the run\'s caps, and counts them from zero.',
      `${GATED_EXIT} It is 2 for invalid input, or a regression gate with nothing to compare with, ` +
        'and 3 if the run could not go on, for example because the provider was down.',
    ],
  },
  ablate: {
    summary: 'find out which sections of the instructions matter',
    about:
      'Run the scenarios with random halves of your instructions left out, and report each section as needed, harmful or not shown to matter. ' +
      'It stops when the results are clear, or at --max-sessions or --max-cost. It usually takes hundreds of sessions, so give one of them.',
    examples: [
      ['List the sections and the likely cost', 'ablate --max-sessions 400 --dry-run'],
      ['Test them, and save a copy with only the needed ones', 'ablate --max-sessions 400 --write slim'],
    ],
    notes: [
      'A section that is not shown to matter may still matter for tasks that your scenarios do not cover.',
      'Exit status: 0 whatever it finds, unless you add --fail-on-regression, and 3 if outages stop it or --write has no settled result to save.',
    ],
  },
  verify: {
    summary: "test the scenarios' checks, without an agent",
    about:
      "Test that each scenario's checks can tell good work from bad. The samples named pass-* must pass, and those named fail-* must fail. " +
      'A check with "examples" must give each its verdict. ' +
      'It also tries an agent that does nothing, and one that only repeats the prompt. It uses no login: a judge on a built-in host is asked only with --judge.',
    examples: [['Test the checks of one scenario', 'verify --scenario review']],
    notes: [
      "Exit status: 1 if any scenario's checks gave a wrong result, and 3 if a cap or a failing judge stopped the judging.",
    ],
  },
  rules: {
    summary: 'show which statements of the instructions are tested, kept and broken',
    about:
      'List each statement of the instructions as untested, never applied, kept or broken. ' +
      'A check tests the statement that its "source" quotes, and the counts come from the latest run of each scenario. It starts no host.',
    examples: [['See what is left to test', "rules --json | jq -r '.untested[].text'"]],
  },
  runs: {
    summary: 'list the stored runs',
    about: 'List the stored runs, the latest first. A + after a commit means that there were uncommitted changes.',
    examples: [["Print the latest run's id", "runs --json | jq -r '.[0].runId'"]],
  },
  sessions: {
    summary: 'check the rules on your past sessions, for free',
    about:
      'Find the sessions that you have run in this project with any of the hosts, and grade the rules of eval.checks on them. ' +
      'It only reads their logs, and asks no model unless you add --judge.',
    examples: [
      ['Every rule, with its worst examples', 'sessions'],
      ['Only the last month', 'sessions --since 30d'],
      ['One session, with each broken rule at its step', 'sessions latest'],
    ],
  },
  draft: {
    summary: 'have your agent write rules, trigger tests or prompts',
    about:
      'Pay for one session of your own host, in a copy of the project, to write rules for untested statements, trigger tests for skills ' +
      "that have none, or mined prompts as symptoms. Only what passes Trialbook's own validation is kept, in new files.",
    examples: [
      ['Rules for the statements that have none', 'draft rules'],
      ['The instructions, to give to an agent by hand', 'draft triggers --print'],
    ],
  },
  show: {
    summary: 'explain a run, or one of its trials',
    about:
      "Show a run's pass rates, checks and reasons for failure. For one trial, show its checks, its diff and the steps that the agent took.",
    examples: [
      ['The latest run', 'show latest'],
      ['Its first trial of the scenario "review"', 'show latest review/0'],
      ['Watch that trial while it runs', 'show latest review/0 --follow'],
    ],
  },
  export: {
    summary: 'save a run as one HTML file',
    about:
      'Save a run as one HTML file that opens without a server. If the run is part of an experiment, the file holds the whole experiment. ' +
      'It includes the prompts, the harness and what the agent wrote, so read it before you share it.',
    examples: [['Save the latest run', 'export latest --out result.html']],
  },
  prune: {
    summary: 'delete old runs',
    about:
      'Permanently delete old runs, after listing them and asking. It always keeps runs that have a label, are still running, ' +
      "hold one of the overview's main results, belong with a kept run as an arm, a shard or a regrade, cannot be read, or are under .atlante/.",
    examples: [
      ['Keep the latest 50', 'prune --keep 50'],
      ['Delete runs that are over 30 days old, without asking', 'prune --older-than 30 --yes'],
    ],
    notes: ['Without a terminal and without --yes, it deletes nothing and exits with 2.'],
  },
  compare: {
    summary: 'compare two stored runs',
    about:
      'Show how the harnesses of two runs differ, and whether their pass rates differ by more than chance. It starts no host.',
    examples: [
      ['The last two runs', 'compare previous latest'],
      ['Two labelled runs that used different models', 'compare sonnet haiku --across model'],
    ],
    notes: [
      'Exit status: 0 whatever the verdict. With --fail-on-regression, 1 if the gate fails, 2 if the runs are not comparable, and 3 if ungraded trials could decide it.',
    ],
  },
  regrade: {
    summary: 'grade a stored run again with the current checks',
    about:
      "Rebuild each trial's files from a stored run, grade them with the current checks, and list the verdicts that changed. " +
      'The agent does not run again, so only judge checks cost money. The result is a new run, and the original is kept.',
    examples: [['After you fix a check', 'regrade latest']],
    notes: [
      'Exit status: 0 whatever the verdicts, 1 if a trial could not be rebuilt, and 3 if a cap or a failing judge left trials ungraded.',
    ],
  },
  merge: {
    summary: 'join the shards of a run',
    about:
      'Join the runs that "eval --shard" made on several machines into one new run. The shards are left as they are.',
    examples: [['After "eval --shard i/3 --out shards" on three machines', 'merge shards/* --junit junit.xml']],
    notes: [`${GATED_EXIT} It is 3 if a shard had not finished.`],
  },
  site: {
    summary: 'build a static website of the runs',
    about: 'Build a website of the stored runs and synced packs. It is plain files, which any static server can serve.',
    examples: [
      ['Build it and look at it', 'site --serve'],
      ['Build it for example.org/evals/', 'site --out public --base /evals/'],
    ],
  },
  packs: {
    summary: 'work with packs and the results that they report',
    about:
      'A pack is a package of agents, skills and scenarios, which can include a report of its own results. ' +
      "These commands add other people's packs to your site, check their reports, and attach a report to your own pack.",
  },
  sync: {
    summary: 'download the packs listed in the configuration',
    about:
      'Download each entry of "packs" in trialbook.jsonc, and store a snapshot for the site. ' +
      "An entry is a folder, a tarball, a git URL or an npm name. None of the packs' code is run.",
    examples: [['Update the snapshots', 'packs sync']],
    notes: ['Exit status: 1 if a pack could not be synced.'],
  },
  attach: {
    summary: 'add a run to your own pack, as its report',
    about:
      'Copy a run to the path that "eval.report" names, so that it is published with the pack. Run this in the pack\'s folder.',
    examples: [['Attach the latest run', 'packs attach latest']],
  },
  audit: {
    summary: "check a pack's report by running its checks again",
    about:
      "Rebuild the trials in a synced pack's report, run their checks again, and compare the verdicts. " +
      "This runs the pack's own setup and check commands. They are isolated only where bubblewrap works.",
    examples: [['Audit one version', 'packs audit @acme/review@1.2.0']],
    notes: ['Exit status: 1 unless the report is reproduced, and 3 if a cap or a failing judge stopped the audit.'],
  },
} satisfies Record<string, Topic>;

export type TopicName = keyof typeof TOPICS;

/** Gives a command its description, and the examples and notes that follow its options. */
export function addHelp(command: Command, name: TopicName): Command {
  const { summary, about, examples = [], notes = [] }: Topic = TOPICS[name];
  const lines = examples.map(([purpose, args]) => `  # ${purpose}\n  $ trialbook ${args}`);
  const wrap = (text: string): string => command.createHelp().boxWrap(text, process.stdout.columns || 80);
  return command
    .summary(summary)
    .description(about)
    .addHelpText('after', () =>
      [...(lines.length > 0 ? [`Examples:\n${lines.join('\n\n')}`] : []), ...notes.map(wrap)]
        .map((block) => `\n${block}`)
        .join('\n'),
    );
}
