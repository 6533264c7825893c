import { join } from 'node:path';
import { type Fields, fields, parseJson, pick } from '../../common/json.ts';
import { listSkills } from '../agent-files.ts';
import { askHost } from '../ask.ts';
import { readSmallFile } from '../files.ts';
import type { SessionRequest } from '../host.ts';
import type { Launch } from './launch.ts';

/** The skills that version 1 finds, by the harness's fingerprint. Asking it takes seconds. */
export type SkillLists = Map<string, Promise<Fields[] | undefined>>;

/** The skills that version 1 will tell its model of. Its database does not say. */
export async function findSkills(
  launch: Launch,
  request: SessionRequest,
  lists: SkillLists,
): Promise<Fields[] | undefined> {
  if (listSkills(request.harness).length === 0) return undefined;
  const { fingerprint } = request.harness;
  if (!lists.has(fingerprint)) lists.set(fingerprint, askForSkills(launch, request));
  return lists.get(fingerprint);
}

async function askForSkills(launch: Launch, { sandbox, state, signal }: SessionRequest): Promise<Fields[] | undefined> {
  const { env, launcher } = launch;
  // The host exits without waiting for a pipe to drain, which cuts a long list short.
  const file = join(state, 'skills.json');
  const argv = ['/bin/sh', '-c', 'exec "$@" > "$0"', file, ...launch.command('debug', 'skill')];
  await askHost(argv, { cwd: sandbox, env, signal }, launcher);
  const skills = parseJson(readSmallFile(file)?.toString() ?? '');
  if (!Array.isArray(skills)) return undefined;
  // The model is not told of a skill that has no description.
  return skills.map((skill) => pick(fields(skill), ['name', 'description'])).filter(({ description }) => description);
}
