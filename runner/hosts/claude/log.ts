// Claude Code's own record of a session, which it keeps only when it is to be resumed or read.
import { existsSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fields, string } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import { listFolder } from '../../disk/disk.ts';
import { readStartOrNothing } from '../../process/open-file.ts';
import type { Note } from '../../schema/trial.ts';
import { ignoreFailure, parseFields } from '../files.ts';
import type { Launch } from './launch.ts';

function findLog({ env }: Launch, id: string): string | undefined {
  const projects = join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? '', '.claude'), 'projects');
  return listFolder(projects)
    .map(({ name }) => join(projects, name, `${id}.jsonl`))
    .find(existsSync);
}

/** Some logins share the user's own folder, where a conversation would stay in their history. */
export function forgetSession(launch: Launch, id: string): void {
  const log = findLog(launch, id);
  if (!log) return;
  ignoreFailure(() => {
    for (const path of [log, join(dirname(log), id)]) rmSync(path, { recursive: true, force: true });
    rmdirSync(dirname(log));
  });
}

/** When the descriptions of all skills are too long together, it shows some of them by name alone. */
export function noteHiddenDescriptions(launch: Launch, id: string, skills: string[]): Note[] {
  const lines = readStartOrNothing(findLog(launch, id) ?? '', LIMITS.outputBytes)
    .toString()
    .split('\n');
  const attachments = lines
    .filter((line) => line.includes('"skill_listing"'))
    .map((line) => fields(parseFields(line), 'attachment'));
  const listing = string(attachments.find(({ type }) => type === 'skill_listing')?.content) ?? '';
  const bare = listing.match(/(?<=^- (\S+:)?)[^\s:]+$/gm) ?? [];
  return skills
    .filter((skill) => bare.some((name) => name === skill))
    .map((skill) => ({
      code: 'skill-description-hidden',
      message: `Claude Code showed the model only the name of the skill ${skill}, because the descriptions of all skills are too long together. Shorten them, or test fewer with harness.plugins.`,
    }));
}
