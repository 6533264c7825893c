import { getCollection } from 'astro:content';
import { relative } from 'node:path';
import settings from 'virtual:trialbook/settings';
import type { Diagnostic } from '../../runner/common/diagnostic.ts';
import { compareText } from '../../runner/common/text.ts';
import type { PackRecord } from '../../runner/schema/packs/snapshot.ts';
import { readSnapshot, type StoredSnapshot } from '../../runner/store/packs.ts';
import type { Crumb, RunSource } from '../data/run-source.ts';
import type { VersionEntry } from './loader.ts';

export interface SiteVersion extends VersionEntry {
  name: string;
  /** Its own page, which it keeps when a later version comes. */
  root: string;
  /** The way down to that page. */
  crumbs: Crumb[];
  /** Set when it has a report to show. */
  run?: RunSource;
}

export interface SitePack extends Pick<PackRecord, 'name' | 'stale'> {
  route: string;
  stamp: string;
  current: SiteVersion;
  /** The highest first. */
  versions: SiteVersion[];
}

/** The stored packs by name, and the files of packs that could not be read, by paths that say nothing of the machine. */
export async function getPacks(): Promise<{ packs: SitePack[]; unreadable: { name: string; problem: Diagnostic }[] }> {
  const entries = (await getCollection('packs')).sort((a, b) => compareText(a.id, b.id)).map(({ data }) => data);
  const packs = entries.flatMap(({ record, stamp, versions: stored }): SitePack[] => {
    if (!record) return [];
    const versions = stored.map((version) => placeVersion(record.name, version));
    const current = versions.find(({ version }) => version === record.version) ?? versions[0];
    return current
      ? [{ name: record.name, stale: record.stale, route: `packs/${record.name}/`, stamp, current, versions }]
      : [];
  });
  const unreadable = entries
    .flatMap(({ problems }) => problems)
    .map((problem) => ({ name: relative(settings.content, problem.at?.file ?? settings.content), problem }));
  return { packs: packs.sort((a, b) => compareText(a.name, b.name)), unreadable };
}

let last: { key: string; stored: StoredSnapshot } | undefined;

/** Pages render version by version, so remembering one snapshot is enough. */
export function openSnapshot({ folder, stamp }: Pick<SiteVersion, 'folder' | 'stamp'>): StoredSnapshot {
  const key = `${folder}\0${stamp}`;
  if (last?.key !== key) last = { key, stored: readSnapshot(folder) };
  return last.stored;
}

function placeVersion(name: string, entry: VersionEntry): SiteVersion {
  const { version, folder, stamp, outline, evidence } = entry;
  const root = `packs/${name}/v/${version}/`;
  const crumbs = [
    { text: 'Packs', route: 'packs/' },
    { text: name, route: `packs/${name}/` },
    { text: version, route: root },
  ];
  const report = { text: 'Self-reported results', route: `${root}report/` };
  const run = outline && {
    location: folder,
    stamp,
    evidence,
    root: report.route,
    crumbs: [...crumbs, report],
    selfReported: true,
  };
  return { ...entry, name, root, crumbs, run };
}
