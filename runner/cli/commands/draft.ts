import { resolve } from 'node:path';
import { ANSWER_FILE, type Brief } from '../../authoring/draft/brief.ts';
import { briefPrompts } from '../../authoring/draft/prompts.ts';
import { briefRules } from '../../authoring/draft/rules.ts';
import { runDraftSession } from '../../authoring/draft/session.ts';
import { briefTriggers } from '../../authoring/draft/triggers.ts';
import { writeFiles } from '../../authoring/layout.ts';
import { error, InputError } from '../../common/diagnostic.ts';
import { fields, list } from '../../common/json.ts';
import { clip } from '../../common/text.ts';
import { formatCost, formatDuration, formatNumber, plural } from '../../common/units.ts';
import { parseDocument, readDocument } from '../../document/document.ts';
import { type JsonNode, toPlain } from '../../document/json-node.ts';
import { openHost } from '../../hosts/open.ts';
import { isScripted } from '../../hosts/scripted/name.ts';
import { resolveHost } from '../../project/host.ts';
import { loadProject } from '../../project/load.ts';
import type { Project } from '../../project/types.ts';
import { totalTokens } from '../../schema/trial.ts';
import { sweepProject } from '../../store/sweep.ts';
import { openRunContext, type RunContext } from '../../trial/context.ts';
import { confirm } from '../confirm.ts';
import { whileChanging } from '../locks.ts';
import { withSignals } from '../signals.ts';
import { inform, print, printDiagnostics, printJson, styled } from '../terminal.ts';

interface Flags {
  host?: string;
  model?: string;
  isolate?: boolean;
  maxCost?: number;
  dryRun?: boolean;
  print?: boolean;
  from?: string;
  yes?: boolean;
  json?: boolean;
}

const BRIEFS = { rules: briefRules, triggers: briefTriggers, prompts: briefPrompts };

const NOTHING = {
  rules: 'Every statement of the instructions has a rule, or there are no instructions.',
  triggers: 'No skill lacks a trigger test.',
  prompts: 'No scenario that trialbook add mined is left to write again.',
};

const NEXT = {
  rules: 'Read them, and run: trialbook sessions. Remove "scored": false from those that should decide a trial.',
  triggers: 'Read them, and run: trialbook eval --tag drafted --dry-run',
  prompts: 'Read them, and run: trialbook eval --tag drafted --dry-run',
};

/** Exits 1 when nothing that the agent wrote could be kept. */
export async function run(what: keyof typeof BRIEFS, flags: Flags): Promise<number> {
  const project = await loadProject();
  const brief = await BRIEFS[what](project);
  if (!brief.subject) {
    if (flags.json) printJson({ kept: [], dropped: [], files: [] });
    else print(NOTHING[what]);
    return 0;
  }
  if (flags.print) {
    print(...brief.instructions.split('\n'));
    inform('', styled('dim', `To check and keep the answer: trialbook draft ${what} --from ${ANSWER_FILE}`));
    return 0;
  }
  if (flags.from === undefined && !(await approve(project, what, brief, flags))) return 0;
  return withSignals(async (signal) => {
    sweepProject(project);
    const context = await openRunContext({
      root: project.root,
      hidden: [project.content],
      isolate: flags.isolate,
      signal,
    });
    try {
      const answer = toPlain(
        flags.from === undefined ? await ask(project, context, brief, flags) : readDocument(resolve(flags.from)),
      );
      const items = Array.isArray(answer) ? answer : list(Object.values(fields(answer)).find(Array.isArray));
      const { kept, dropped, files, warnings } = await brief.review(items, context);
      await whileChanging(project.root, () => writeFiles(project.root, files));
      const created = files.map(([path]) => path).filter((path) => !/\.(samples|hidden)\//.test(path));
      if (flags.json) printJson({ kept, dropped, files: created });
      else
        print(
          ...kept.map((name) => [styled('green', 'kept    '), clip(name, 100)]),
          ...dropped.map(({ name, reason }) => [
            styled('yellow', 'dropped '),
            `${clip(name, 100)}: ${clip(reason, 300)}`,
          ]),
          ...created.map((path) => `created ${path}`),
          kept.length > 0 ? [styled('dim', 'next: '), NEXT[what]] : 'Nothing was kept.',
        );
      printDiagnostics(warnings);
      return kept.length > 0 ? 0 : 1;
    } finally {
      await context.close();
    }
  });
}

/** Says what the session may cost, and asks. False if it is not to run. */
async function approve(project: Project, what: string, { subject }: Brief, flags: Flags): Promise<boolean> {
  const { model = project.eval.model, maxCost = project.eval.budget.maxCostUsd } = flags;
  if (isScripted(model))
    throw new InputError(
      error('invalid-options', 'The scripted model cannot write anything.', {
        next: 'Name a real model with --model.',
      }),
    );
  const { name } = resolveHost(project, flags.host);
  const { maxTokens, timeoutMs } = project.eval.budget;
  const limits = `${plural(maxTokens, 'token')} and ${formatDuration(timeoutMs)}${maxCost ? `, and ${formatCost(maxCost)} where the host can stop at a cost` : ''}`;
  const plan = `One paid session of ${name} (${model ?? 'your default model'}) would write ${what} for ${subject}, within ${limits}.`;
  if (flags.dryRun && flags.json)
    printJson({ sessions: 1, host: name, model, subject, maxTokens, timeoutMs, maxCostUsd: maxCost });
  else (flags.dryRun ? print : inform)(plan);
  if (flags.dryRun || flags.yes) return !flags.dryRun;
  if (process.stdin.isTTY) return confirm('Run it?');
  const next = 'Add --yes to pay for it, or --print to get the instructions for use by hand.';
  throw new InputError(
    error('not-confirmed', 'Nothing was run, because there is no terminal in which to ask you first', { next }),
  );
}

async function ask(project: Project, context: RunContext, { instructions }: Brief, flags: Flags): Promise<JsonNode> {
  const { model = project.eval.model, maxCost = project.eval.budget.maxCostUsd } = flags;
  const { workspace, signal } = context;
  const request = {
    root: project.root,
    model,
    namesAgent: false,
    env: project.eval.env,
    scratch: workspace.createFolder(),
    signal,
  };
  const host = await openHost({ ...resolveHost(project, flags.host), ...request });
  context.watchSecrets(host.secrets);
  printDiagnostics(host.warnings);
  const { written, cost, usage, durationMs } = await runDraftSession(
    project,
    context,
    host,
    instructions,
    maxCost,
  ).finally(host.close);
  const figures = [
    formatDuration(durationMs),
    usage && `${formatNumber(totalTokens(usage))} tokens`,
    cost && formatCost(cost),
  ];
  inform(styled('dim', `The session took ${figures.filter(Boolean).join(', ')}.`));
  const text = context.createRedactor().text(written);
  // It is paid for, so it outlives a mistake in it.
  const copy = '.trialbook/cache/draft/answer.json';
  writeFiles(
    project.root,
    [
      [copy, text],
      ['.trialbook/cache/draft/.gitignore', '*\n'],
    ],
    true,
  );
  return parseDocument(resolve(project.root, copy), text);
}
