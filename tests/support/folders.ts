import { join } from 'node:path';
import { afterAll, inject } from 'vitest';
import { removeFolder } from './scratch.ts';

// Most of what a file's tests wrote has not reached the disk yet, and is far quicker to remove now than at the end.
afterAll(() => removeFolder(join(inject('scratch'), String(process.pid))));
