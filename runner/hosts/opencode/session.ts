import { randomUUID } from 'node:crypto';
import type { Fields } from '../../common/json.ts';
import type { Session, SessionRequest } from '../host.ts';
import { type HostLog, runTurn } from '../session/turn.ts';
import { NO_USAGE, subtractUsage } from '../session/usage.ts';
import { configureSession, PLAIN_AGENT, runsCode } from './config.ts';
import { type LaunchSettings, prepareLaunch } from './launch.ts';
import { OpenCodeReader } from './reader.ts';
import { guardSandbox } from './seed.ts';
import { findSkills, type SkillLists } from './skills.ts';
import { readProgress, readRows, type Source } from './stored/database.ts';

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
    const log = openLog(
      source,
      id !== undefined,
      setup.major === 1 ? await findSkills(launch, request, skillLists) : undefined,
    );
    const argv = launch.command('run', ...listFlags(source, model, agent, id));
    let reader: OpenCodeReader | undefined;
    const result = await runTurn({ ...launch, argv, log }, { ...request, ...rest, prompt, agent }, (reading) => {
      reader = new OpenCodeReader(reading, setup.major);
      return reader;
    });
    id ??= reader?.sessionId;
    return result;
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

/** While the host runs its database is asked only how far it is. `isResumed` leaves out the earlier turns. */
function openLog(source: Source, isResumed: boolean, skills: unknown[] | undefined): HostLog {
  const earlier = isResumed ? readProgress(source) : undefined;
  const since = isResumed ? Date.now() : 0;
  const readNow = (): Fields[] => {
    const progress = readProgress(source);
    if (!progress) return [];
    const usage = subtractUsage(progress.usage, earlier?.usage ?? NO_USAGE);
    return [{ type: 'progress', progress: { ...progress, usage, parts: progress.parts - (earlier?.parts ?? 0) } }];
  };
  const readAll = (): Fields[] => [...readRows(source, since), ...(skills ? [{ type: 'given', skills }] : [])];
  return {
    pollMs: 250,
    precedesStderr: true,
    read: (hasEnded) => (hasEnded ? readAll() : readNow()).map((logged) => ({ logged, file: source.file })),
  };
}
