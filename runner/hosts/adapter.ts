import type { Host, Session, SessionRequest } from './host.ts';

/** A built-in host. Opened for the scripted model, it is given that model's address with each session. */
export interface Adapter extends Omit<Host, 'runSession'> {
  runSession(request: SessionRequest, scriptedUrl?: string): Promise<Session>;
  /** What the model must be told in this session, if the host runs the harness. */
  expect(request: SessionRequest): Expectation;
}

export interface Expectation {
  /** The agent's own prompt, when the harness defines it. */
  agentPrompt?: string;
  /** The harness's files that the host reads unasked. */
  instructions: string[];
}
