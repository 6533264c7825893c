import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Fields, list, string, strings } from '../../common/json.ts';
import type { ProcessResult } from '../../process/run.ts';
import type { ToolEvent } from '../../schema/transcript.ts';
import type { Note } from '../../schema/trial.ts';
import { listAgentFiles, listSkills, noteUnloadedSkills, type Skill } from '../agent-files.ts';
import { ignoreFailure } from '../files.ts';
import type { Session, SessionEnd, SessionRequest, SessionResult, Turn } from '../host.ts';
import { fail, failUnfinished } from '../session/faults.ts';
import { noteServers } from '../session/servers.ts';
import { findSlashCommand, noteUnexpanded } from '../session/slash.ts';
import { addUsage, NO_USAGE } from '../session/usage.ts';
import { Watch } from '../session/watch.ts';
import { keepStart, lastWords } from '../session/words.ts';
import type { Launch } from './launch.ts';
import { type LaunchSettings, prepareLaunch } from './launch.ts';
import { forgetSession, noteHiddenDescriptions } from './log.ts';
import type { Spent } from './meter.ts';
import { findUnloadedPlugin, listPluginServers, notePluginErrors } from './plugins.ts';
import { listToolFlags, locatePluginServers, overrideSettings } from './settings.ts';
import { ClaudeStream, readFailure } from './stream.ts';

export const AGENT_PATHS = /^\.claude\/(plugins\/[^/]+\/)?agents\/.+\.md$/;

export function openClaudeSession(setup: LaunchSettings, model: string, request: SessionRequest): Session {
  const launch = prepareLaunch(setup, request.state, request);
  // Otherwise an @path in a plain question would attach that file.
  if (request.system) launch.env.CLAUDE_CODE_DISABLE_ATTACHMENTS = '1';
  // In a file, because it may hold a key, and anyone can read a command line.
  const settings = join(request.state, 'claude-settings.json');
  const { hasFollowUps, testedSkills = [] } = request;
  const id = hasFollowUps || testedSkills.length > 0 ? randomUUID() : undefined;
  const flags = setup.flags.filter((flag) => !id || flag !== '--no-session-persistence');
  const argv = [setup.program, ...flags, ...listToolFlags(request), `--settings=${settings}`, `--model=${model}`];
  if (request.agent) argv.push(`--agent=${request.agent}`);
  let earlier: Spent | undefined;
  return {
    async send(prompt, rest) {
      const content = JSON.stringify({ ...overrideSettings(request, launch.env), ...setup.settings });
      writeFileSync(settings, content, { mode: 0o600 });
      writeFileSync(locatePluginServers(request), JSON.stringify({ mcpServers: listPluginServers(request) }), {
        mode: 0o600,
      });
      const resume = id ? [`${earlier ? '--resume' : '--session-id'}=${id}`] : [];
      const result = await runTurn([...argv, ...resume], launch, { ...request, ...rest, prompt }, earlier);
      if (id && !earlier) result.warnings.push(...noteHiddenDescriptions(launch, id, testedSkills));
      earlier = {
        usage: addUsage(earlier?.usage ?? NO_USAGE, result.usage ?? NO_USAGE),
        cost: (earlier?.cost ?? 0) + (result.cost ?? 0),
      };
      return result;
    },
    async close() {
      for (const file of [settings, locatePluginServers(request)]) ignoreFailure(() => rmSync(file));
      if (id) forgetSession(launch, id);
      launch.finish();
    },
  };
}

async function runTurn(
  argv: string[],
  { env, launcher }: Launch,
  request: Turn,
  earlier?: Spent,
): Promise<SessionResult> {
  const watch = new Watch(request);
  const stream = new ClaudeStream(request, watch, listPreloads(request));
  const { recorder, meter } = stream;
  meter.earlier = earlier;
  const started = performance.now();
  const result = await watch.run({
    argv,
    env,
    launcher,
    // It then reports its exact usage and cost before it exits.
    stopSignal: 'SIGINT',
    onEvent(event) {
      const atMs = Math.round(performance.now() - started);
      if (event.subtype === 'init' && !stream.init) recordSlashSkill(stream, event, request.prompt, atMs);
      const unloaded = event.subtype === 'init' && findUnloadedPlugin(event, request);
      if (unloaded) watch.stop(unloaded);
      stream.read(event, atMs);
      watch.follow(meter.calls, recorder);
    },
    onLostEvent: (isTooLarge) => recorder.markLost(isTooLarge),
  });
  const end = watch.explain(result) ?? explainEnd(stream, result, watch.lingered);
  return {
    end,
    durationMs: result.durationMs,
    usage: meter.usage,
    cost: meter.cost,
    modelCalls: meter.calls,
    model: stream.model,
    answer: recorder.answer.text || (end.status === 'completed' && string(stream.result?.result)) || '',
    transcript: recorder.build(),
    warnings: [
      ...(stream.init
        ? [
            ...noteSkills(stream.init, request),
            ...notePluginErrors(stream.init),
            ...noteServers(list(stream.init.mcp_servers)),
            ...noteCommand(stream.init, request),
          ]
        : []),
      ...(watch.lingered ? stream.activity.leftovers.map(noteLeftover) : []),
      ...watch.noteSilence(end),
    ],
  };
}

/** Neither exit status 0 nor the subtype `success` is enough: a failed request has both. */
function explainEnd(stream: ClaudeStream, process: ProcessResult, lingered: boolean): SessionEnd {
  const { result, failure, subagentFailure } = stream;
  if (!result) {
    const isAgentMissing = /--agent .* not found/.test(process.stderr);
    if (isAgentMissing) return fail('harness-not-loaded', `Claude Code: ${lastWords(process.stderr)}`);
    return failure ?? failUnfinished('Claude Code', process, stream.model !== undefined);
  }
  if (result.is_error || result.subtype !== 'success')
    return failure ?? readFailure(string(result.result) ?? '', result);
  if (subagentFailure) return subagentFailure;
  if (stream.meter.isEmpty) {
    const said = string(result.result) ? ` It said: ${lastWords(String(result.result), 500)}` : '';
    const why = 'A prompt that begins with a slash may be one of its commands, or a hook may have blocked it.';
    return fail('harness-not-loaded', `Claude Code finished without asking the model. ${why}${said}`);
  }
  const isClean = lingered || process.exitCode === 0;
  return failure ?? (isClean ? { status: 'completed' } : failUnfinished('Claude Code', process, true));
}

/** A prompt that begins with a skill's name loads that skill, with no call in the stream. */
function recordSlashSkill({ recorder }: ClaudeStream, init: Fields, prompt: string, atMs: number): void {
  const skill = findSlashCommand(prompt);
  if (!skill || !isOffered(init.skills, skill)) return;
  recorder.loadSkill(skill, 'Loaded by the slash command in the prompt.', { atMs });
}

/** The skills that each subagent's definition gives it from the start. The stream shows none of them. */
function listPreloads({ harness }: SessionRequest): Map<string, string[]> {
  const known = listSkills(harness).flatMap(({ names }) => names);
  return new Map(
    listAgentFiles(harness, AGENT_PATHS).map(({ data = {} }) => {
      const wanted = string(data.skills)?.split(/[\s,]+/) ?? strings(data.skills);
      return [String(data.name), wanted.filter((skill) => known.includes(skill))];
    }),
  );
}

/** A plugin's part is listed as plugin:name, and answers to its bare name too. */
function isOffered(listed: unknown, name: string): boolean {
  return strings(listed).some((other) => other === name || other.endsWith(`:${name}`));
}

function noteCommand(init: Fields, { prompt }: Turn): Note[] {
  const command = findSlashCommand(prompt);
  if (!command || !Array.isArray(init.slash_commands) || isOffered(init.slash_commands, command)) return [];
  return [noteUnexpanded(command, 'Claude Code found no such command or skill in the trial: check harness.files.')];
}

function noteLeftover({ target = '' }: ToolEvent): Note {
  const message = `The agent finished with a shell running in the background, which was stopped: ${keepStart(target, 200)}`;
  return { code: 'background-shell-stopped', message };
}

function noteSkills(init: Fields, { harness, agent }: SessionRequest): Note[] {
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
