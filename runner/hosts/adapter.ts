import type { Host, Session, SessionRequest } from './host.ts';
import type { Protocol } from './scripted/server.ts';

/** What a built-in host's `open` returns. */
export interface Adapter extends Omit<Host, 'name' | 'version'> {
  /** Absent for a host that the scripted model cannot drive. */
  scripted?: ScriptedAdapter;
}

export interface ScriptedAdapter {
  /** What the host speaks to its model. */
  protocol: Protocol;
  /** A session with the model at `url`. */
  openSession(request: SessionRequest, url: string): Promise<Session>;
  /** What the model must be told in this session, if the host runs the harness. */
  expect(request: SessionRequest): Expectation;
}

export interface Expectation {
  /** The agent's own prompt, when the harness defines it. */
  agentPrompt?: string;
  /** The harness's files that the host reads unasked. */
  instructions: string[];
}
