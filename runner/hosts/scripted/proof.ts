import type { Note } from '../../schema/trial.ts';
import type { Expectation } from '../adapter.ts';
import { findFile } from '../agent-files.ts';
import type { SessionRequest, Turn } from '../host.ts';
import { type Failure, fail } from '../session/faults.ts';
import { squeeze } from '../session/given.ts';
import type { ModelRequest } from './server.ts';

/** The fault, if the first request lacks the agent's prompt or the task's. */
export function findMissingPrompt(
  { system, user }: ModelRequest,
  { agentPrompt = '' }: Expectation,
  { agent, prompt }: Turn,
): Failure | undefined {
  if (!squeeze(system).includes(squeeze(agentPrompt))) {
    return fail('harness-not-loaded', `The prompt of the agent "${agent}" was not in the host's request to the model.`);
  }
  // A host replaces a slash command with the text that it stands for.
  if (!prompt.startsWith('/') && !squeeze(user).includes(squeeze(prompt))) {
    return fail('harness-not-loaded', "The scenario's prompt was not in the host's request to the model.");
  }
  return undefined;
}

/** Hosts drop comments and expand imports, so one line of a file is proof enough. */
export function noteMissingInstructions(
  { system, user }: ModelRequest,
  { instructions }: Expectation,
  { harness }: SessionRequest,
): Note[] {
  const sent = squeeze(system + user);
  return instructions.flatMap((path) => {
    const lines = (findFile(harness, path) ?? '')
      .split('\n')
      .map(squeeze)
      .filter((line) => /^[^@]/.test(line));
    if (lines.length === 0 || lines.some((line) => sent.includes(line))) return [];
    return { code: 'instructions-not-loaded', message: `${path} was not in the host's request to the model.` };
  });
}
