import { join } from 'node:path';
import { fields, parseJson, strings } from '../../common/json.ts';
import type { Note } from '../../schema/trial.ts';
import { listSkills, noteUnloadedSkills } from '../agent-files.ts';
import { askHost } from '../ask.ts';
import { readSmallFile } from '../files.ts';
import type { SessionRequest } from '../host.ts';
import { readOfferedSkills, type Source } from './database.ts';
import type { Launch } from './launch.ts';

/** The names of the skills that version 1 finds, by the harness's fingerprint. Asking it takes seconds. */
export type SkillLists = Map<string, Promise<string[] | undefined>>;

const ADVICE =
  'OpenCode reads a SKILL.md with a name and a description below .opencode/skills, .claude/skills or .agents/skills.';

/** Call before the session. The function returned gives the warnings once it has ended. */
export async function noteSkills(
  launch: Launch,
  request: SessionRequest,
  source: Source,
  lists: SkillLists,
): Promise<() => Note[]> {
  const skills = listSkills(request.harness);
  if (skills.length === 0) return () => [];
  const { fingerprint } = request.harness;
  if (source.major === 1 && !lists.has(fingerprint)) lists.set(fingerprint, askForSkills(launch, request));
  const listed = await lists.get(fingerprint);
  return () => {
    const loaded = source.major === 1 ? listed : readOfferedSkills(source);
    return loaded ? noteUnloadedSkills(skills, ({ names }) => names.some((name) => loaded.includes(name)), ADVICE) : [];
  };
}

async function askForSkills(launch: Launch, { sandbox, state, signal }: SessionRequest): Promise<string[] | undefined> {
  const { env, launcher } = launch;
  // The host exits without waiting for a pipe to drain, which cuts a long list short.
  const file = join(state, 'skills.json');
  const argv = ['/bin/sh', '-c', 'exec "$@" > "$0"', file, ...launch.command('debug', 'skill')];
  await askHost(argv, { cwd: sandbox, env, signal }, launcher);
  const skills = parseJson(readSmallFile(file)?.toString() ?? '');
  if (!Array.isArray(skills)) return undefined;
  // The model is not told of a skill that has no description.
  return strings(skills.map((skill) => fields(skill).description && fields(skill).name));
}
