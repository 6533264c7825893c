import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../common/limits.ts';
import { formatCommand } from '../common/units.ts';
import { readSmallFile } from '../hosts/files.ts';
import { Recorder } from '../hosts/session/transcript.ts';
import { findExecutable } from '../process/executable.ts';
import type { Scenario } from '../project/types.ts';
import { layFiles } from '../sandbox/overlay.ts';
import type { SampleStep, SampleTurn } from '../schema/files.ts';
import { listPrompts } from '../schema/scenario.ts';
import type { Transcript, TranscriptEvent } from '../schema/transcript.ts';
import type { RunContext } from '../trial/context.ts';
import type { Sandbox } from '../trial/prepare.ts';

const COMMAND_MS = 120_000;

/** Does what a sample's steps say, with no host, and returns the transcript that a host would have given. */
export async function playTurns(
  context: RunContext,
  { task }: Scenario,
  { folder, parent }: Sandbox,
  port: number,
  turns: SampleTurn[],
): Promise<Transcript> {
  const home = mkdtempSync(join(parent, 'p'));
  const env = { ...context.createEnvironment('check', home), TRIALBOOK_PORT: String(port) };
  const launcher = context.machine.createLauncher('script', {
    writable: [folder, home],
    network: Boolean(task.services?.length),
  });

  const perform = async (step: SampleStep): Promise<[tool: string, input: object, ok: boolean, output: string]> => {
    if (step.action === 'write') {
      layFiles(folder, [step]);
      return ['write', { path: step.path, content: step.content.toString() }, true, ''];
    }
    if (step.action === 'skill') return ['skill', { skill: step.value }, true, ''];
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
  for (const [turn, prompt] of listPrompts(task).entries()) {
    const recorder = new Recorder({ prompt, sandbox: folder });
    const isStopped = (): boolean => Boolean(task.stopAtSkill && recorder.hasLoadedSkill);
    for (const step of turns[turn]?.steps ?? []) {
      const [tool, input, ok, output] = await perform(step);
      recorder.finish(recorder.call(tool, input, {}), ok ? 'ok' : 'error', output);
      if (isStopped()) break;
    }
    if (!isStopped()) recorder.say('assistant', turns[turn]?.answer ?? '', {});
    events.push(...recorder.build().events.map((event) => (turn > 0 ? { ...event, turn } : event)));
    if (isStopped()) break;
  }
  return { events, complete: true };
}
