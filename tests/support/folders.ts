import { join } from 'node:path';
import { afterAll, inject } from 'vitest';
import { removePath } from '../../runner/disk/disk.ts';

// Most of what a file's tests wrote has not reached the disk yet, and is far quicker to remove now than at the end.
afterAll(() => removePath(join(inject('scratch'), String(process.pid))));
