import type { Note } from '../../schema/trial.ts';

/** The name of the slash command that a prompt begins with. A path such as /src/app.ts is none. */
export function findSlashCommand(prompt: string): string | undefined {
  return /^\/([\p{L}\d_:.-]+)(\s|$)/u.exec(prompt)?.[1];
}

export function noteUnexpanded(command: string, reason: string): Note {
  return { code: 'command-not-expanded', message: `The model got /${command} as plain text. ${reason}` };
}
