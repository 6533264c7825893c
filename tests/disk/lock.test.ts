import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { openScratch } from '../../runner/disk/scratch.ts';
import { waitForLock } from '../../runner/disk/wait-for-lock.ts';
import { createFolder } from '../support/project.ts';

// What SQLite makes of ENOLCK.
vi.mock('../../runner/disk/sqlite.ts', () => ({
  loadSqlite: () => ({
    DatabaseSync: class {
      close() {}
      exec() {
        throw Object.assign(new Error('database is locked'), { errcode: 5 });
      }
    },
  }),
}));

test('a disk without locks is refused at once, with nothing left on it, and can still be read', async () => {
  const folder = createFolder();
  const refusal = /does not support file locks/;
  expect(() => openScratch(() => join(folder, 'scratch'))).toThrow(refusal);
  await expect(waitForLock([folder], {}, () => 'written')).rejects.toThrow(refusal);
  expect(await waitForLock([folder], { shared: true }, () => 'read')).toBe('read');
  expect(readdirSync(folder)).toEqual([]);
});
