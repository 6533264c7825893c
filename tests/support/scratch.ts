import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

export default function setup(project) {
  const scratch = mkdtempSync(join(tmpdir(), 'trialbook-tests-'));
  project.provide('scratch', scratch);
  return () => removeFolder(scratch);
}

export async function removeFolder(folder) {
  await execa('sh', ['-c', 'rm -rf "$0" 2>/dev/null || { chmod -R u+rwX "$0"; rm -rf "$0"; }', folder]);
}
