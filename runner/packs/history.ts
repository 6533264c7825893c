import { join } from 'node:path';
import semver from 'semver';
import { type Diagnostic, warning } from '../common/diagnostic.ts';
import type { Project } from '../project/types.ts';
import type { Snapshot } from '../schema/packs/snapshot.ts';
import { writePackRecord } from '../store/pack-writer.ts';
import { listPackFolders, readPackRecord, readSnapshot, tryReading } from '../store/packs.ts';
import { PackFailure } from './failure.ts';

/** What one sync has learnt so far. */
export interface Progress {
  /** The origins that `packs` lists, and why those that failed did. A marketplace's plugin fails by its pack's name. */
  listed: Set<string | undefined>;
  failures: Map<string | undefined, string>;
  stored: Snapshot[];
}

/** Whether a snapshot may take its place. `owner` is the origin of the stored pack of that name, if that is another. */
export function checkClaim(
  pack: string,
  snapshot: Snapshot,
  owner: string | undefined,
  progress: Progress,
): Diagnostic[] {
  const { name, version, digest, source } = snapshot;
  const { snapshot: earlier, audit } = tryReading(() => readSnapshot(join(pack, version))).value ?? {};
  const differs = earlier !== undefined && earlier.digest !== digest;
  const isRepeat = progress.stored.some((other) => other.name === name && other.version === version);
  if ((owner && progress.listed.has(owner)) || (differs && isRepeat)) {
    const message = `Its name is ${name}, and another entry of "packs" has the same name.`;
    throw new PackFailure('pack-name-taken', message, 'List only one of the two.');
  }
  if (owner && differs) {
    const message = `${name}@${version} was already synced from another source, with different files.`;
    throw new PackFailure('pack-name-taken', message, `To replace that snapshot, delete ${join(pack, version)}.`);
  }
  if (owner) {
    const next = `If that is not intended, restore ${pack} from version control.`;
    return [
      warning('pack-source-changed', `${name} came from another source before. Its versions are kept.`, { next }),
    ];
  }
  const isRepublished = differs && source.kind === 'npm' && earlier.source.kind === 'npm';
  const next = `Run trialbook packs audit ${name} again.`;
  return [
    ...(isRepublished
      ? [warning('pack-republished', `${name}@${version} has different files than at the last sync.`)]
      : []),
    ...(differs && audit
      ? [warning('audit-outdated', `The audit of ${name}@${version} was of other files.`, { next })]
      : []),
  ];
}

/** Settles each stored pack's latest version, and marks those that this sync did not renew. */
export function markStale({ content }: Project, { listed, failures, stored }: Progress): Diagnostic[] {
  return listPackFolders(content).flatMap((pack) => {
    const { value: record } = tryReading(() => readPackRecord(pack));
    if (!record) return [];
    const { name, origin } = record;
    const renewed = stored.filter((other) => other.name === name).map((other) => other.version);
    const failure = failures.get(origin) ?? failures.get(name);
    const version = semver.rsort([...renewed, ...(failure ? [record.version] : [])])[0] ?? record.version;
    const unlisted = listed.has(origin) ? 'Its source no longer has a pack of this name.' : 'It is no longer listed.';
    const reason = failure ? `The last sync failed. ${failure}` : renewed.length > 0 ? undefined : unlisted;
    const since = record.stale?.since ?? new Date().toISOString().replace(/\.\d+/, '');
    writePackRecord(pack, { ...record, version, stale: reason ? { since, reason } : undefined });
    const next = failure ? undefined : `To take it off the site, delete ${pack}.`;
    return reason
      ? warning('pack-stale', `${name} keeps its snapshot of ${version}, marked stale. ${reason}`, { next })
      : [];
  });
}
