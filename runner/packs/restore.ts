import { join } from 'node:path';
import { error, InputError, suggest } from '../common/diagnostic.ts';
import { sha256 } from '../schema/fingerprint.ts';
import {
  listPackFolders,
  listVersions,
  packFolder,
  readPackFile,
  readPackRecord,
  readSnapshot,
  type StoredSnapshot,
  tryReading,
} from '../store/packs.ts';
import { unpack } from './contents.ts';

/** The snapshot that `name` or `name@version` means. */
export function findSnapshot(content: string, reference: string): StoredSnapshot {
  const [, name = '', version] = /^(@?[^@]*)(?:@(.*))?$/s.exec(reference) ?? [];
  const folders = listPackFolders(content);
  const pack = folders.find((folder) => folder === packFolder(content, name));
  if (!pack) {
    const names = folders.flatMap((folder) => tryReading(() => readPackRecord(folder)).value?.name ?? []);
    const next = suggest(name, names) ?? 'List it under "packs" in trialbook.jsonc, and run: trialbook packs sync';
    throw new InputError(error('pack-not-found', `No pack called "${name}" is stored`, { next }));
  }
  const versions = listVersions(pack);
  if (version !== undefined && !versions.includes(version)) {
    const next = `Use one of: ${versions.join(', ')}.`;
    throw new InputError(error('pack-not-found', `Version ${version} of ${name} is not stored`, { next }));
  }
  const latest = readPackRecord(pack).version;
  const chosen = version ?? (versions.includes(latest) ? latest : versions[0]);
  if (chosen) return readSnapshot(join(pack, chosen));
  throw new InputError(
    error('pack-not-found', `No version of ${name} is stored`, { next: 'Run: trialbook packs sync' }),
  );
}

/** Writes the pack into an empty folder as it was fetched, byte for byte. */
export function restorePack({ folder, snapshot }: StoredSnapshot, target: string): void {
  const files = snapshot.files.map((file) => {
    const content = readPackFile(folder, file);
    if (content && sha256(content) === file.sha256) {
      return { path: file.path, content, executable: file.executable ?? false };
    }
    const details = { at: { file: join(folder, file.file) }, next: 'Store it again with: trialbook packs sync' };
    throw new InputError(error('invalid-pack', `The stored copy of ${file.path} is missing or changed`, details));
  });
  unpack(files, target);
}
