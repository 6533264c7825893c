import { messageOf } from '../common/diagnostic.ts';
import { GitFailure, gitEnvironment, SETTINGS } from './run.ts';

/** What a command that reads a repository prints, without its last line end. Throws GitFailure. */
export async function readGit(cwd: string, args: string[], input?: string): Promise<string> {
  return (await readGitBytes(cwd, args, input)).toString().replace(/\n$/, '');
}

/** The same, byte for byte. */
export async function readGitBytes(cwd: string, args: string[], input?: string): Promise<Buffer> {
  const { simpleGit } = await import('simple-git');
  const env = gitEnvironment();
  let output: Buffer[] = [];
  let reason: string | undefined;
  try {
    await simpleGit(cwd, {
      // simple-git guards a server against its callers. Here the settings and the environment are the user's own.
      allowEnvironment: Object.keys(env),
      allowConfig: ['*'],
      unsafe: { allowUnsafeConfigPaths: true, allowUnsafeConfigEnvCount: true },
      // By default it stops reading 50 ms after git exits, which loses output on a busy machine.
      completion: { onExit: false },
      input: () => input,
      // By default a failure with nothing on stderr is a success.
      errors(fault, { exitCode, stdOut, stdErr }) {
        output = stdOut;
        if (exitCode === 0) return fault;
        reason = Buffer.concat(stdErr).toString();
        return fault ?? new Error(reason);
      },
    })
      .env(env)
      .raw([...SETTINGS, ...args]);
    return Buffer.concat(output);
  } catch (thrown) {
    // When git cannot be started, simple-git gives a stack as its stderr.
    throw new GitFailure((reason ?? messageOf(thrown)).replace(/\n {4}at .*/g, ''));
  }
}
