import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { loadSqlite } from '../../runner/disk/sqlite.ts';
import { createFolder } from '../support/project.ts';

test('a disk without locks is refused at once, with nothing left on it, and can still be read', async () => {
  // What SQLite makes of ENOLCK.
  using _ = vi.spyOn(loadSqlite().DatabaseSync.prototype, 'exec').mockImplementation(() => {
    throw Object.assign(new Error('database is locked'), { errcode: 5 });
  });
  // The modules remember a disk on which an earlier test had a lock.
  vi.resetModules();
  const { openScratch } = await import('../../runner/disk/scratch.ts');
  const { waitForLock } = await import('../../runner/disk/wait-for-lock.ts');

  const folder = createFolder();
  const refusal = /does not support file locks/;
  expect(() => openScratch(() => join(folder, 'scratch'))).toThrow(refusal);
  await expect(waitForLock([folder], {}, () => 'written')).rejects.toThrow(refusal);
  expect(await waitForLock([folder], { shared: true }, () => 'read')).toBe('read');
  expect(readdirSync(folder)).toEqual([]);
});
