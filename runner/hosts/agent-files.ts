import { basename, dirname } from 'node:path';
import { type Fields, readBoolean, string } from '../common/json.ts';
import { decodeText } from '../common/text.ts';
import { splitFrontMatter } from '../document/front-matter.ts';
import type { Harness } from '../schema/files.ts';
import type { Note } from '../schema/trial.ts';

/** An agent's or a skill's Markdown file. */
export interface AgentFile {
  path: string;
  /** The front matter as written. */
  head: string;
  /** Undefined when the front matter is not valid YAML. */
  data?: Fields;
  body: string;
}

export interface Skill extends AgentFile {
  /** Hosts know a skill by its folder's name or by its own. */
  names: string[];
}

export function parseAgentFile(path: string, content: Uint8Array): AgentFile {
  const { head, fields, isValid, body } = splitFrontMatter(decodeText(content));
  return { path, head, body, data: isValid ? { ...fields } : undefined };
}

export function listAgentFiles(harness: Pick<Harness, 'files'>, paths: RegExp): AgentFile[] {
  return harness.files.filter(({ path }) => paths.test(path)).map(({ path, content }) => parseAgentFile(path, content));
}

export function listSkills(harness: Pick<Harness, 'files'>): Skill[] {
  return listAgentFiles(harness, /(^|\/)SKILL\.md$/i).map((skill) => ({
    ...skill,
    names: [...new Set([basename(dirname(skill.path)), string(skill.data?.name) ?? []].flat())],
  }));
}

export function findFile(harness: Harness, path: string): string | undefined {
  const file = harness.files.find((candidate) => candidate.path === path);
  return file && decodeText(file.content);
}

/** Warns of each skill that the host did not load, unless it loaded a copy from another folder. */
export function noteUnloadedSkills(skills: Skill[], isLoaded: (skill: Skill) => boolean, advice: string): Note[] {
  const loaded = new Set(skills.filter(isLoaded).flatMap(({ names }) => names));
  return skills
    .filter(({ names }) => !names.some((name) => loaded.has(name)))
    .map(({ path }) => ({ code: 'skill-not-loaded', message: `The skill ${path} was not loaded. ${advice}` }));
}

/** Whether a skill's front matter lets only the user load it, as a slash command. */
export function isManual(data: Fields = {}): boolean {
  return readBoolean(data['disable-model-invocation']) ?? false;
}
