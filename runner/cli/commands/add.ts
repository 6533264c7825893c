import { type Commit, findObstacle, readHistory } from '../../authoring/add/commits.ts';
import { addFromPrompt } from '../../authoring/add/from-prompt.ts';
import { mineCommits } from '../../authoring/add/mine.ts';
import { toSlug, writeFiles } from '../../authoring/layout.ts';
import { error, InputError } from '../../common/diagnostic.ts';
import { clip } from '../../common/text.ts';
import { formatDuration, plural } from '../../common/units.ts';
import { loadProject } from '../../project/load.ts';
import type { Project } from '../../project/types.ts';
import { scenarioNameSchema } from '../../schema/scenario.ts';
import { sweepProject } from '../../store/sweep.ts';
import type { SessionFlags } from '../add-session.ts';
import { whileChanging } from '../locks.ts';
import { withSignals } from '../signals.ts';
import { inform, print, printDiagnostics, printJson, styled } from '../terminal.ts';

/** How often it says what it is doing. */
const STATUS_MS = 10_000;

interface Flags extends SessionFlags {
  fromSession?: string;
  isolate?: boolean;
  signal?: AbortSignal;
  prompt?: string;
  fromCommit?: string;
  last?: number;
}

export function run(name: string | undefined, flags: Flags): Promise<number> {
  return withSignals(async (signal) => {
    checkFlags(name, flags);
    const project = await loadProject();
    sweepProject(project);
    const { prompt, fromSession } = flags;
    if (fromSession !== undefined)
      return (await import('../add-session.ts')).addSession(project, fromSession, name, flags);
    if (prompt === undefined) return mine(project, name, { ...flags, signal });
    const add = () => addFromPrompt(project, name ?? '', prompt, flags);
    const { file, warnings } = await whileChanging(project.root, add, signal);
    printDiagnostics(warnings);
    if (flags.json) printJson({ added: [{ file }], passedOver: [] });
    else
      print(`created ${file}`, [
        styled('dim', 'next: '),
        `Add a check that only the right change passes, and run: trialbook eval --scenario ${name}`,
      ]);
    return 0;
  });
}

async function mine(project: Project, name: string | undefined, flags: Flags): Promise<number> {
  const commits = await readHistory(project.root, flags.fromCommit ?? 'HEAD', flags.last);
  const result = {
    added: [] as { commit: string; file: string }[],
    passedOver: [] as { commit: string; reason: string }[],
  };
  const say = flags.json ? inform : print;
  const phases = new Map<Commit, string>();
  const warned = new Set<string>();
  const [start, total] = [Date.now(), commits.filter((commit) => !findObstacle(commit)).length];
  let [tried, due] = [0, 0];
  const showStatus = (): void => {
    const left = due > Date.now() ? `, about ${formatDuration(due - Date.now())} left` : '';
    const doing = [...phases].map(([{ hash }, phase]) => ` · ${hash.slice(0, 7)}: ${phase}`);
    inform(styled('dim', `Tried ${tried} of ${plural(total, 'commit')} with tests${left}${doing.join('')}`));
  };
  const timer = setInterval(showStatus, STATUS_MS);
  await mineCommits(project, commits, {
    ...flags,
    name,
    onPhase(commit, phase) {
      phases.set(commit, phase);
      if (tried === 0 && phases.size === 1 && phase === 'installing') showStatus();
    },
    async onEnd(commit, mined) {
      if ('files' in mined) await whileChanging(project.root, () => writeFiles(project.root, mined.files));
      phases.delete(commit);
      if (!findObstacle(commit)) due = start + ((Date.now() - start) * total) / ++tried;
      say([styled('dim', commit.hash.slice(0, 7)), ` ${clip(commit.subject, 80)}`]);
      if ('reason' in mined) {
        result.passedOver.push({ commit: commit.hash, reason: mined.reason });
        return say(styled('dim', `  passed over: ${clip(mined.reason.replace(/\s+/g, ' '), 1200)}`));
      }
      result.added.push({ commit: commit.hash, file: mined.file });
      say(['  ', styled('green', 'created'), ` ${mined.file}`]);
      printDiagnostics(mined.warnings.filter(({ at, message }) => at || !warned.has(message)));
      for (const { message } of mined.warnings) warned.add(message);
    },
  }).finally(() => clearInterval(timer));
  const place = ({ commit }: { commit: string }): number => commits.findIndex(({ hash }) => hash === commit);
  for (const list of [result.added, result.passedOver]) list.sort((a, b) => place(a) - place(b));
  const { length } = result.added;
  if (flags.json) printJson(result);
  else print('', `Made ${plural(length, 'scenario')} of ${plural(commits.length, 'commit')}.`);
  if (length > 0)
    say([
      styled('dim', 'next: '),
      `trialbook eval --tag commit --trials 1${length > project.eval.budget.maxSessions ? ` --max-sessions ${length}` : ''}`,
    ]);
  return length > 0 ? 0 : 1;
}

function checkFlags(
  name: string | undefined,
  { prompt, fromCommit, last, fromSession, turn, rule, from }: Flags,
): void {
  const refuse = (message: string, next: string): never => {
    throw new InputError(error('invalid-options', message, { next }));
  };
  const usage =
    'Use one of: add <name> --prompt <text>, add --from-commit <ref>, add --last <n>, add --from-session <id>';
  if ([prompt, fromCommit ?? last, fromSession].filter((source) => source !== undefined).length !== 1)
    refuse('Give one of a prompt, a commit and a session.', usage);
  if (fromSession === undefined && (turn ?? rule ?? from) !== undefined)
    refuse('--turn, --rule and --from have no effect without --from-session.', usage);
  if (prompt !== undefined && name === undefined) refuse('The scenario needs a name.', usage);
  if (last !== undefined && name !== undefined)
    refuse('With --last, each scenario is named after its commit.', 'Leave out the name.');
  const fault = name === undefined ? undefined : scenarioNameSchema.safeParse(name).error?.issues[0];
  if (fault)
    refuse(`"${name}" cannot be a scenario's name. ${fault.message}.`, `Write "${toSlug(name ?? '') || 'my-task'}".`);
}
