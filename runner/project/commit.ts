import { error, InputError, messageOf, type Place } from '../schema/diagnostic.ts';

/** The paths that a commit has below `root`, which may be a subfolder of its repository. */
export async function listCommitFiles(root: string, commit: string, at: Place): Promise<string[]> {
  const { simpleGit } = await import('simple-git');
  try {
    const listing = await simpleGit(root).raw(['ls-tree', '-r', '-z', '--name-only', `${commit}^{commit}`]);
    return listing.split('\0').filter(Boolean);
  } catch (thrown) {
    const cause = messageOf(thrown).trim().split('\n')[0] ?? '';
    const [message, next] = /not a valid object/i.test(cause)
      ? [
          `The project's repository has no commit ${commit}.`,
          'Check the hash. A shallow clone, as in CI, needs: git fetch --unshallow',
        ]
      : [
          `The commit ${commit} cannot be read: ${cause}`,
          'Check that git is installed and the project is a repository.',
        ];
    throw new InputError(error('invalid-scenario-fixture', message, { at, next }));
  }
}
