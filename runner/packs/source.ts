import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import npa from 'npm-package-arg';
import { messageOf } from '../common/diagnostic.ts';
import { normalizePath } from '../common/safe-path.ts';
import { sha256 } from '../schema/fingerprint.ts';
import { hideCredentials, PackFailure } from './failure.ts';

export interface GitSource {
  kind: 'git';
  url: string;
  ref?: string;
  range?: string;
  subfolder?: string;
}

/** An entry of `packs`. Paths are absolute, and a URL may still hold credentials. */
export type Source =
  | { kind: 'npm'; name: string; spec: string }
  | { kind: 'folder'; path: string }
  | { kind: 'tarball'; path: string; integrity?: string }
  | { kind: 'url'; url: string; integrity?: string }
  | GitSource;

const TARBALL = /\.(tgz|tar\.gz|tar)$/i;

export function parseSource(entry: string, root: string): Source {
  const [, text = '', integrity] =
    /^(.*?)(?:#(sha512-[\w+/=]+))?$/s.exec(entry.trim().replace(/^([^#]+?)::path:/, '$1#path:')) ?? [];
  try {
    const isRepository = /^((https?|file):\/\/.*\.git\/?(#|$)|ssh:\/\/)/i.test(text);
    const path = isRepository ? undefined : findPath(text, root);
    if (path) return TARBALL.test(path) ? { kind: 'tarball', path, integrity } : { kind: 'folder', path };
    const parsed = npa(isRepository ? `git+${text}` : text, root);
    const spec = parsed.type === 'alias' ? (parsed as npa.AliasResult).subSpec : parsed;
    if (spec.registry && spec.name) return { kind: 'npm', name: spec.name, spec: `${spec.name}@${spec.rawSpec}` };
    if (spec.type === 'remote' && spec.fetchSpec) return { kind: 'url', url: spec.fetchSpec, integrity };
    if (spec.type === 'git') return describeGit(spec);
    throw new Error('It does not name a package.');
  } catch (thrown) {
    const next =
      'Write a folder as ./packs/review, a tarball as ./review.tgz, a repository as git+https://…, or an npm name.';
    throw new PackFailure(
      'invalid-pack-source',
      'It is not a folder, tarball, git URL or npm name.',
      next,
      messageOf(thrown),
    );
  }
}

/** The same for every version, ref and credential of one source, and in every clone of the project. */
export function identifyOrigin(source: Source, root: string): string {
  const anyVersion = (text: string): string => text.replace(/\d+\.\d+\.\d+(-[\w.-]+?(?=\/|\.tgz$|\.tar|$))?/g, '*');
  const identify = (): string => {
    switch (source.kind) {
      case 'npm':
        return source.name;
      case 'folder':
        return relative(root, source.path);
      case 'tarball':
        return anyVersion(relative(root, source.path));
      case 'url':
        return hideCredentials(source.url).replace(/(?<=:\/\/[^/]*)\/.*/, anyVersion);
      case 'git':
        return `${hideCredentials(source.url).replace(/(\.git)?\/?$/, '')}#${source.subfolder ?? ''}`;
    }
  };
  return sha256(`${source.kind}:${identify()}`);
}

/** npm takes `packs/review` for a repository on GitHub. A mistyped folder must not fetch a stranger's pack. */
function findPath(text: string, root: string): string | undefined {
  if (/^file:\/\//i.test(text)) return fileURLToPath(text);
  const path = text.replace(/^file:/i, '').replaceAll('\\', '/');
  if (path.startsWith('~/')) return join(homedir(), path.slice(2));
  const isRemote = /^([a-z][\w+.-]*:|[^/]+@[^/]+:)/i.test(path);
  const isScoped = /^@[^/]+\/[^/]+$/.test(path) && !TARBALL.test(path);
  const looksLocal =
    /^(file:|\.)/i.test(text) || (!isRemote && !isScoped && (path.includes('/') || TARBALL.test(path)));
  return looksLocal || (/[^\w.@/-]/.test(path) && existsSync(resolve(root, path))) ? resolve(root, path) : undefined;
}

function describeGit(spec: npa.Result & { gitSubdir?: string }): GitSource {
  // A shortcut such as `github:owner/name` has no address of its own.
  const { domain, user, project } = spec.hosted ?? {};
  const url = spec.fetchSpec ?? `https://${domain}/${user ? `${user}/` : ''}${project}.git`;
  const subfolder = normalizePath(spec.gitSubdir ?? '') || undefined;
  return { kind: 'git', url, ref: spec.gitCommittish ?? undefined, range: spec.gitRange, subfolder };
}
