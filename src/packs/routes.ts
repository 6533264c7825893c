import { basename } from 'node:path';
import { isShared, type PackFile, type Snapshot } from '../../runner/schema/packs/snapshot.ts';
import { listRestPaths, listTrialPaths, type TrialProps } from '../data/run-source.ts';
import { slugOf } from '../data/slug.ts';
import { openSnapshot, type SitePack, type SiteVersion } from './packs.ts';

export interface VersionProps {
  pack: SitePack;
  version: SiteVersion;
  /** The page lies under `v/<version>/`. */
  pinned: boolean;
}

export interface FileProps {
  version: SiteVersion;
  file: PackFile;
}

export type View =
  | { kind: 'pack' | 'report' | 'changes'; props: VersionProps }
  | { kind: 'file'; props: FileProps }
  | { kind: 'trial'; props: TrialProps };

/**
 * Every page of a pack. They share one route, since a name has one segment or two: with a pattern for each kind of page,
 * the pack `@acme/report` would also be the report of `@acme`.
 */
export function listPages(pack: SitePack): { route: string; view: View; cacheKey: string }[] {
  const pair = (root: string, version: SiteVersion): ReturnType<typeof listPages> => {
    const props = { pack, version, pinned: root !== pack.route };
    return [
      { route: root, view: { kind: 'pack', props }, cacheKey: pack.stamp },
      { route: `${root}report/`, view: { kind: 'report', props }, cacheKey: pack.stamp },
    ];
  };
  const pages = pack.versions.flatMap((version) => {
    const { run, outline, stamp } = version;
    const trials = run && outline ? listTrialPaths(run, outline, {}) : [];
    const objections = Object.values(version.findings).flatMap(({ status, details }) =>
      status === 'fails' ? details : [],
    );
    return [
      ...pair(version.root, version),
      ...(findEarlier(pack, version)
        ? [
            {
              route: `${version.root}changes/`,
              view: { kind: 'changes', props: { pack, version, pinned: true } } as const,
              cacheKey: pack.stamp,
            },
          ]
        : []),
      ...[...trials, ...listRestPaths(trials)].map(({ params, props, cacheKey }) => ({
        route: `${props.source.root}${params.scenario}/${params.i}/${props.isRest ? 'whole/' : ''}`,
        view: {
          kind: 'trial',
          props: { ...props, objections: objections.filter((detail) => isAbout(detail, props)) },
        } as const,
        cacheKey,
      })),
      ...openSnapshot(version)
        .snapshot.files.filter(({ path }) => listPagedFiles(version).has(path))
        .map((file) => ({
          route: fileRoute(version, file.path),
          view: { kind: 'file', props: { version, file } } as const,
          cacheKey: stamp,
        })),
    ];
  });
  return [...pair(pack.route, pack.current), ...pages];
}

function isAbout(detail: string, { scenario, i }: TrialProps): boolean {
  return [' ', ':'].some((end) => detail.startsWith(`${scenario}, trial ${i}${end}`));
}

export function findEarlier({ versions }: SitePack, { version }: SiteVersion): SiteVersion | undefined {
  return versions[versions.findIndex((other) => other.version === version) + 1];
}

const paged = new WeakMap<Snapshot, Set<string>>();
const indexes = new WeakMap<Snapshot, Map<string, PackFile>>();

export function findFile(version: SiteVersion, path: string): PackFile | undefined {
  const { snapshot } = openSnapshot(version);
  const index = indexes.get(snapshot) ?? new Map(snapshot.files.map((file) => [file.path, file]));
  indexes.set(snapshot, index);
  return index.get(path);
}

/** The files that have a page. A marketplace has thousands of others, which are served as plain text. */
function listPagedFiles(version: SiteVersion): Set<string> {
  const { snapshot } = openSnapshot(version);
  const { files, readme, prompts, programs = [], scenarios, report, commands } = snapshot;
  const chosen = (): (string | undefined)[] =>
    // An earlier release's snapshot has no `commands`, and keeps its addresses.
    !snapshot.kind || !commands
      ? files.map(({ path }) => path)
      : [readme, report.path, ...programs, ...[...prompts, ...scenarios].map(({ path }) => path)];
  const paths = paged.get(snapshot) ?? new Set(chosen().filter((path) => path !== undefined));
  paged.set(snapshot, paths);
  return paths;
}

/** Its page, or else the file itself. A path in a pack can be any text, so its page goes by a slug. */
export function fileRoute(version: SiteVersion, path: string): string {
  const plain = !listPagedFiles(version).has(path) && findFile(version, path);
  return plain ? rawRoute(version, plain) : `${version.root}files/${slugOf(path)}/`;
}

/** A stored name has one dot, before `txt` or `bin`, so no server takes it for a page. */
export function rawRoute({ root }: SiteVersion, { file }: PackFile): string {
  return `${isShared({ file }) ? 'raw/packs/' : `${root}raw/`}${basename(file)}`;
}
