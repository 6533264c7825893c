import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../common/limits.ts';
import { formatCommand } from '../common/units.ts';
import { readSmallFile } from '../hosts/files.ts';
import { Recorder } from '../hosts/session/transcript.ts';
import { findExecutable } from '../process/executable.ts';
import { layFiles } from '../sandbox/overlay.ts';
import type { SampleStep, SampleTurn } from '../schema/files.ts';
import { splitMcpName, type TranscriptEvent } from '../schema/transcript.ts';
import type { RunContext } from '../trial/context.ts';
import type { PreparedScenario, Sandbox } from '../trial/prepare.ts';
import { OpenStandIns } from '../trial/stand-ins/open.ts';

export type Played = ReturnType<OpenStandIns['finish']>;

/** A file's time lags by up to this much, so a step that began sooner would seem to have written it in the last one. */
const FILE_CLOCK_MS = 10;

const COMMAND_MS = 120_000;

/** Does what a sample's steps say, with no host. Returns the transcript that a host would have given, and the stand-ins' notes. */
export async function playTurns(
  context: RunContext,
  prepared: PreparedScenario,
  sandbox: Sandbox,
  port: number,
  turns: SampleTurn[],
): Promise<Played> {
  const { task } = prepared.scenario;
  const { folder, parent } = sandbox;
  const standIns = new OpenStandIns(prepared);
  const home = mkdtempSync(join(parent, 'p'));
  await standIns.start(sandbox, home);
  const { programs } = standIns;
  const env = { ...context.createEnvironment('check', home), TRIALBOOK_PORT: String(port) };
  const access = {
    writable: [folder, home, ...(programs ? [programs.folder] : [])],
    network: Boolean(task.services?.length),
  };
  const plain = context.machine.createLauncher('script', access);
  const launcher = programs?.putStubsFirst(plain) ?? plain;

  const perform = async (step: SampleStep): Promise<[tool: string, input: object, ok: boolean, output: string]> => {
    if (step.action === 'write') {
      layFiles(folder, [step]);
      return ['write', { path: step.path, content: step.content.toString() }, true, ''];
    }
    if (step.action === 'skill') return ['skill', { skill: step.value }, true, ''];
    if (step.action === 'tool') {
      const [server = '', tool = ''] = splitMcpName(step.value) ?? [];
      const { text, isError } = await standIns.callTool(server, tool, step.input ?? {});
      return [step.value, step.input ?? {}, !isError, text];
    }
    if (step.action === 'read') {
      const content = readSmallFile(join(folder, step.value));
      return ['read', { path: step.value }, content !== undefined, content?.toString() ?? ''];
    }
    const command = 'value' in step ? step.value : formatCommand(['rm', '-f', `./${step.path}`]);
    const { exitCode, stdout, stderr } = await launcher.run({
      argv: [findExecutable('bash') ?? '/bin/sh', '-c', command],
      cwd: folder,
      env,
      timeoutMs: COMMAND_MS,
      maxOutputBytes: LIMITS.outputBytes,
      signal: context.signal,
    });
    return ['shell', { command }, exitCode === 0, stdout + stderr];
  };

  const events: TranscriptEvent[] = [];
  const user = standIns.createUser();
  try {
    for (let [turn, prompt]: [number, string | undefined] = [0, task.prompt]; prompt !== undefined; turn++) {
      const { steps = [], answer = '' } = turns[turn] ?? {};
      const recorder = new Recorder({ prompt, sandbox: folder });
      const isStopped = (): boolean => Boolean(task.stopAtSkill && recorder.hasLoadedSkill);
      for (const step of steps) {
        const [tool, input, ok, output] = await perform(step);
        recorder.finish(recorder.call(tool, input, {}), ok ? 'ok' : 'error', output);
        await sleep(FILE_CLOCK_MS);
        if (isStopped()) break;
      }
      if (!isStopped()) recorder.say('assistant', answer, {});
      events.push(...recorder.build().events.map((event) => (turn > 0 ? { ...event, turn } : event)));
      prompt = isStopped() ? undefined : await user(answer, []);
    }
  } finally {
    standIns.close();
  }
  return standIns.finish({ events, complete: true });
}
