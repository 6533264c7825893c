import { join } from 'node:path';
import type { Confinement } from '../process/confine.ts';
import { plainGitEnvironment } from '../process/environment.ts';
import { readStart } from '../process/open-file.ts';
import { runProcess } from '../process/run.ts';

/**
 * A threshold of one byte sends all content to a single pack, and with no template or reflog the repository is a dozen
 * files to copy for each trial. The identity lets the agent commit. A nested repository without a commit fails `add`.
 */
const COMMIT_EVERYTHING = `
git init -q --template= --initial-branch=main || exit
printf '[user]\\n\\tname = Trialbook\\n\\temail = trialbook@example.invalid\\n[gc]\\n\\tauto = 0\\n[maintenance]\\n\\tauto = false\\n' >> .git/config
git -c core.bigFileThreshold=1 -c core.compression=1 -c core.fsync=none add --all --force --ignore-errors
exec git -c core.logAllRefUpdates=false -c core.hooksPath=/dev/null -c core.fsync=none -c commit.gpgSign=false commit -q --allow-empty -m 'Initial commit'
`;

/** Gives the agent a repository to look at. Grading never reads it. Confined, since setup may have configured git. */
export async function commitEverything(folder: string, confinement?: Confinement): Promise<void> {
  const result = await runProcess({
    argv: ['/bin/sh', '-c', COMMIT_EVERYTHING],
    cwd: folder,
    env: plainGitEnvironment(),
    timeoutMs: 600_000,
    maxOutputBytes: 4096,
    confinement,
  });
  if (result.exitCode !== 0)
    throw new Error(`git could not commit the baseline: ${result.startError ?? result.stderr.trim()}`);
}

/** Changes when the agent commits or switches branch. */
export function readHead(folder: string): string {
  try {
    return ['HEAD', 'refs/heads/main'].map((name) => readStart(join(folder, '.git', name), 200).content).join('');
  } catch {
    return '';
  }
}
