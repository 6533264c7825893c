import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removePath } from '../../runner/disk/disk.ts';

export default function setup(project) {
  const scratch = mkdtempSync(join(tmpdir(), 'trialbook-tests-'));
  project.provide('scratch', scratch);
  return () => removePath(scratch);
}
