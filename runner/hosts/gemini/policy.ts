import { stringify } from 'smol-toml';
import { type Failure, fail } from '../session/faults.ts';
import { keepStart } from '../session/words.ts';

/** The web, and whatever would wait for a person. */
const DENIED = ['web_fetch', 'google_web_search', 'enter_plan_mode', 'ask_user'];

/** Its own words for an edit to a build file. */
const UNCONFIRMED = 'requires explicit user confirmation';

/** It denies some commands that a rule allows, and quotes that rule. A harness's rules outrank this one, and lack its words. */
const ALLOW_SHELL = {
  toolName: 'run_shell_command',
  decision: 'allow',
  priority: 0,
  allowRedirection: true,
  allowCommandSubstitution: true,
  denyMessage: `This command ${UNCONFIRMED}.`,
};

export function formatPolicy(hasTools: boolean): string {
  const deny = { toolName: hasTools ? DENIED : '*', decision: 'deny', priority: 999 };
  return stringify({ rule: hasTools ? [deny, ALLOW_SHELL] : [deny] });
}

/**
 * Where it would ask a person, a headless Gemini CLI denies the call, whatever its settings say. The agent can then neither
 * do that work nor break a rule against it, so the trial says nothing of the harness.
 */
export function findUnconfirmed(error: string, call: string): Failure | undefined {
  if (!error.startsWith('Tool execution denied by policy.') || !error.includes(UNCONFIRMED)) return undefined;
  return fail(
    'host',
    `Gemini CLI denied "${keepStart(call, 200)}", since no person could confirm it. It asks before an edit to a build file, such as package.json, and before a command that repeats an outside path or URL from a tool's output. If the task needs that, use another host.`,
  );
}
