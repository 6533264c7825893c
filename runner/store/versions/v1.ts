import { compareText } from '../../common/text.ts';
import { canonicalJson, sha256 } from '../../schema/fingerprint.ts';
import type { Tree } from '../../schema/tree.ts';
import type { Trial } from '../../schema/trial.ts';

// How to read what release 0.1.0 stored. Its records parse with today's schemas, but some of their facts mean less.

/** Its `baseline` and `outcome` are hashes of the whole sandbox, ignored files included. */
export function isVersion1({ baseline }: Trial): boolean {
  return baseline?.startsWith('v1:') ?? false;
}

/** Such a hash, from a scan of the sandbox. */
export function fingerprintVersion1(tree: Tree): string {
  const paths = [...tree].sort(([a], [b]) => compareText(a, b));
  return `v1:${sha256(canonicalJson(paths.map(([path, { kind, executable, hash }]) => [path, kind, executable, hash])))}`;
}

/** It did not say in which files a patch hides paths of the machine, so any changed file may be one. */
export function listScrubbedInVersion1({ patch, changes = [] }: Trial, content: Buffer): string[] | undefined {
  const hidesOnlyPaths =
    patch?.state === 'redacted' && !/\[redacted\]|^GIT binary patch/m.test(content.toString('latin1'));
  return hidesOnlyPaths ? changes.map(({ path }) => path) : undefined;
}

/** Instructions that it did not know a host reads, and so left in a commit that served as a fixture. */
export function wasUnknownToVersion1(path: string): boolean {
  return /^\.claude\/AGENTS\.md$|\/\.claude\/|^(\.claude\/)?(?!CLAUDE\.md|AGENTS\.md)\w+\.[mM][dD]$/.test(path);
}

/** It and release 1dc3af2 left out of a commit whatever had such a name, whether or not a scenario owned it. */
export function wasTakenForAnswer(path: string): boolean {
  return /[^/]\.(samples|hidden)(\/|$)/.test(path);
}

/** Both left in a commit the instructions of such a folder. */
export function wasPassedOver(folder: string): boolean {
  return folder.split('/').length > 4 || /(^|\/)(dist|build|target|evals?|trials)(\/|$)/.test(folder);
}
