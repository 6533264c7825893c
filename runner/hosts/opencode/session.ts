import { randomUUID } from 'node:crypto';
import { type Note, totalTokens } from '../../schema/trial.ts';
import type { Session, SessionEnd, SessionRequest, Turn } from '../host.ts';
import { fail, failUnfinished } from '../session/faults.ts';
import { findSlashCommand, noteUnexpanded } from '../session/slash.ts';
import { Watch } from '../session/watch.ts';
import type { Account } from './account.ts';
import { configureSession, PLAIN_AGENT, runsCode } from './config.ts';
import { readStored, type Source, type Stored } from './database.ts';
import { type Followed, followSession } from './follow.ts';
import { type LaunchSettings, prepareLaunch } from './launch.ts';
import { guardSandbox } from './seed.ts';
import { noteSkills, type SkillLists } from './skills.ts';

export function openOpenCodeSession(
  setup: LaunchSettings,
  model: string,
  request: SessionRequest,
  skillLists: SkillLists,
): Session {
  const launch = prepareLaunch(setup, request.state, request);
  Object.assign(launch.env, configureSession(setup, request, launch.env));
  const tidy = setup.major === 1 ? guardSandbox(request.sandbox, runsCode(request)) : undefined;
  // A title saves a request to a second model, and finds the session in the database. The agent can see it.
  const source = { file: launch.database, major: setup.major, title: randomUUID() };
  const agent = request.system ? PLAIN_AGENT : request.agent;
  let id: string | undefined;
  const send: Session['send'] = async (prompt, rest) => {
    const turn = { ...request, ...rest, prompt };
    const concludeSkills = await noteSkills(launch, request, source, skillLists);
    const argv = launch.command('run', ...listFlags(source, model, agent, id));
    const watch = new Watch(turn);
    const startedAt = Date.now();
    const followed = await followSession({ argv, env: launch.env, launcher: launch.launcher }, turn, source, watch);
    const stored = readStored(source, turn, startedAt, id ? startedAt : 0);
    id ??= followed.sessionId;
    const { account, warnings } = chooseAccount(followed.account, stored);
    if (account.usage) watch.count(account.usage);
    watch.follow(account.calls, account.recorder);
    const end = watch.explain(followed.result) ?? explainEnd(followed, account, stored?.agent, agent);
    return {
      end,
      durationMs: followed.result.durationMs,
      usage: account.usage,
      cost: account.cost,
      modelCalls: account.calls,
      model: stored?.model,
      answer: account.recorder.answer.text,
      transcript: account.recorder.build(),
      warnings: [
        ...warnings,
        ...(stored?.agent ? concludeSkills() : []),
        ...noteCommand(turn),
        ...watch.noteSilence(end),
      ],
    };
  };
  const close = async (): Promise<void> => {
    tidy?.();
    launch.unlink();
  };
  return { send, close };
}

function listFlags(
  { major, title }: Source,
  model: string,
  agent: string | undefined,
  id: string | undefined,
): string[] {
  const [name, variant] = major === 1 ? model.split('#') : [model];
  return [
    ...['--format', 'json', ...(id ? ['--session', id] : ['--title', title]), '--auto', `--model=${name}`],
    ...(variant ? [`--variant=${variant}`] : []),
    ...(agent ? [`--agent=${agent}`] : []),
    ...(major === 1 ? ['--print-logs', '--log-level', 'ERROR'] : []),
  ];
}

function noteCommand({ prompt }: Turn): Note[] {
  const command = findSlashCommand(prompt);
  const reason = "OpenCode expands no command in a prompt that it runs headless: put the command's text in the prompt.";
  return command ? [noteUnexpanded(command, reason)] : [];
}

/** The database's account is the fuller one, unless it lacks something that the stream showed. */
function chooseAccount(streamed: Account, stored: Stored | undefined): { account: Account; warnings: Note[] } {
  const count = ({ usage }: Account): number => (usage ? totalTokens(usage) : -1);
  if (stored && count(stored.account) >= count(streamed)) return { account: stored.account, warnings: [] };
  if (!streamed.usedSubagent) return { account: streamed, warnings: [] };
  const message = "OpenCode's database could not be read, so the calls and tokens of subagents are missing.";
  streamed.recorder.markMissing(message);
  return { account: streamed, warnings: [{ code: 'subagents-unseen', message }] };
}

/** Exit status 0 is not enough: OpenCode also gives it after an error, and when it stops halfway. */
function explainEnd(
  followed: Followed,
  account: Account,
  ran: string | undefined,
  wanted: string | undefined,
): SessionEnd {
  const { result, cause } = followed;
  const hasStarted = followed.hasStarted || account.usedTool;
  if (wanted && ran && ran !== wanted) {
    return fail('harness-not-loaded', `OpenCode ran the agent "${ran}" in place of "${wanted}".`);
  }
  const reported = followed.account.failure;
  if (reported?.status === 'cut-short') return reported;
  if (reported) {
    const failure = /^Unexpected server error/.test(reported.message) && cause ? cause : reported;
    const isRefusedRequest = /\(HTTP \d+\)$/.test(failure.message);
    return failure.fault === 'host' && !hasStarted && !isRefusedRequest ? { ...failure, fault: 'startup' } : failure;
  }
  if (account.subagentFailure) return account.subagentFailure;
  if (account.lacksRipgrep) {
    return fail('harness-not-loaded', 'OpenCode 1 could not load a skill without ripgrep. Install "rg" on PATH.');
  }
  if (account.cutShort) return account.cutShort;
  // Some providers give no reason for stopping, but neither does a reply that broke off.
  const { finish = 'error', recorder } = account;
  const isFinished = finish === 'unknown' ? recorder.answer.text !== '' : finish !== 'tool-calls' && finish !== 'error';
  const isClean = result.exitCode === 0 || (result.exitCode === 1 && followed.account.survivedOverflow);
  if (isClean && isFinished) return { status: 'completed' };
  return account.failure ?? failUnfinished('OpenCode', result, hasStarted);
}
