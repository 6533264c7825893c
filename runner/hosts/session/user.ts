import type { TranscriptEvent } from '../../schema/transcript.ts';

/** The hosts' tools for a question to the user. */
const QUESTION = /^(askuserquestion|question|ask_user|request_user_input\w*)$/;

/** What the user says next: a reply to what the agent asked, or else the next follow-up. */
export type User = (answer: string, events: TranscriptEvent[]) => Promise<string | undefined>;

export function createUser(followUps: string[], reply: (asked: string) => Promise<string | undefined>): User {
  const left = [...followUps];
  return async (answer, events) => {
    // Where the host could not put a question to the user, it is still open when the turn ends.
    const open = events.flatMap((event) =>
      event.type === 'tool' && QUESTION.test(event.tool) && event.status !== 'ok'
        ? JSON.stringify(event.input ?? '')
        : [],
    );
    return (await reply([...open, answer].join('\n'))) ?? left.shift();
  };
}
