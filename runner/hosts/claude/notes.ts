import { type Fields, list, string, strings } from '../../common/json.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import type { Note } from '../../schema/trial.ts';
import { listAgentFiles, listSkills, noteUnloadedSkills, type Skill } from '../agent-files.ts';
import type { ReadRequest } from '../session/reading.ts';
import { noteServers } from '../session/servers.ts';
import { findSlashCommand, noteUnexpanded } from '../session/slash.ts';
import { keepStart } from '../session/words.ts';
import { notePluginErrors } from './plugins.ts';

export const AGENT_PATHS = /^\.claude\/(plugins\/[^/]+\/)?agents\/.+\.md$/;

/** What the event that starts a session shows to be missing. */
export function noteStart(init: Fields, request: ReadRequest): Note[] {
  return [
    ...noteSkills(init, request),
    ...notePluginErrors(init),
    ...noteServers(list(init.mcp_servers)),
    ...noteCommand(init, request),
  ];
}

/** When the descriptions of all skills are too long together, it shows some of them by name alone. */
export function noteHiddenDescriptions(listing: string, { testedSkills = [] }: ReadRequest): Note[] {
  const bare = listing.match(/(?<=^- (\S+:)?)[^\s:]+$/gm) ?? [];
  return testedSkills
    .filter((skill) => bare.some((name) => name === skill))
    .map((skill) => ({
      code: 'skill-description-hidden',
      message: `Claude Code showed the model only the name of the skill ${skill}, because the descriptions of all skills are too long together. Shorten them, or test fewer with harness.plugins.`,
    }));
}

/** The skills that each subagent's definition gives it from the start. The stream shows none of them. */
export function listPreloads({ harness }: ReadRequest): Map<string, string[]> {
  const known = listSkills(harness).flatMap(({ names }) => names);
  return new Map(
    listAgentFiles(harness, AGENT_PATHS).map(({ data = {} }) => {
      const wanted = string(data.skills)?.split(/[\s,]+/) ?? strings(data.skills);
      return [String(data.name), wanted.filter((skill) => known.includes(skill))];
    }),
  );
}

/** A plugin's part is listed as plugin:name, and answers to its bare name too. */
export function isOffered(listed: unknown, name: string): boolean {
  return strings(listed).some((other) => other === name || other.endsWith(`:${name}`));
}

function noteCommand(init: Fields, { prompt }: ReadRequest): Note[] {
  const command = findSlashCommand(prompt);
  if (!command || !Array.isArray(init.slash_commands) || isOffered(init.slash_commands, command)) return [];
  return [noteUnexpanded(command, 'Claude Code found no such command or skill in the trial: check harness.files.')];
}

export function noteLeftover({ target = '' }: ToolEvent): Note {
  const message = `The agent finished with a shell running in the background, which was stopped: ${keepStart(target, 200)}`;
  return { code: 'background-shell-stopped', message };
}

function noteSkills(init: Fields, { harness, agent }: ReadRequest): Note[] {
  const skills = listSkills(harness);
  if (!Array.isArray(init.skills)) return [];
  if (!strings(init.tools).includes('Skill')) {
    const who = agent ? `The agent "${agent}"` : 'The agent';
    return noteUnloadedSkills(skills, () => false, `${who} has no Skill tool: add Skill to its tools.`);
  }
  const isLoaded = ({ path, names, data }: Skill): boolean => {
    const parent = /^(?:(.+\/)?\.claude\/skills\/[^/]+|\.claude\/plugins\/.+)\/SKILL\.md$/.exec(path);
    // The host lists neither a skill that only the model may call, nor one that waits for certain files to be touched.
    const isUnlisted = parent?.[1] || data?.paths || String(data?.['user-invocable']) === 'false';
    return parent !== null && (Boolean(isUnlisted) || names.some((name) => isOffered(init.skills, name)));
  };
  return noteUnloadedSkills(skills, isLoaded, 'Claude Code reads .claude/skills/<name>/SKILL.md.');
}
