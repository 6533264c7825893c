// Claude Code's own record of a session, which has what the model was given. A later turn resumes from it.
import { existsSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ignoreFailure } from '../../common/failures.ts';
import { listFolder } from '../../disk/disk.ts';
import { Tail } from '../session/tail.ts';
import type { HostLog } from '../session/turn.ts';
import type { Launch } from './launch.ts';

/** All else in it has been printed. A session without an id has no record. */
export function openLog(launch: Launch, id: string | undefined): HostLog {
  const tail = new Tail(locateProjects(launch), `*/${id}.jsonl`);
  return {
    read: (hasEnded) =>
      hasEnded && id ? tail.read().filter((record) => 'logged' in record && record.logged.type === 'attachment') : [],
  };
}

/** Some logins share the user's own folder, where a conversation would stay in their history. */
export function forgetSession(launch: Launch, id: string): void {
  const projects = locateProjects(launch);
  const log = listFolder(projects)
    .map(({ name }) => join(projects, name, `${id}.jsonl`))
    .find(existsSync);
  if (!log) return;
  ignoreFailure(() => {
    for (const path of [log, join(dirname(log), id)]) rmSync(path, { recursive: true, force: true });
    rmdirSync(dirname(log));
  });
}

function locateProjects({ env }: Launch): string {
  return join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? '', '.claude'), 'projects');
}
