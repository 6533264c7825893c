import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findSnapshot } from '../../runner/packs/restore.ts';
import { REPOSITORY } from '../support/project.ts';
import { createReader } from './support.ts';

test.each(['bugfix', 'changelog'])(
  'the example pack %s verifies, and its report and snapshot are up to date',
  async (folder) => {
    const [path, name] = [join(REPOSITORY, 'examples/packs', folder), `@trialbook-examples/${folder}`];
    const reader = createReader([path]);
    for (const command of ['validate', 'verify'])
      expect(await reader.run([command, path])).toMatchObject({ exitCode: 0, stderr: '' });
    await reader.sync();
    const { json } = await reader.json(['packs', 'audit', name]);
    expect(Object.values(json.findings).map(({ status }) => status)).toEqual(['holds', 'holds', 'holds', 'holds']);
    const { snapshot } = findSnapshot(join(REPOSITORY, 'content'), name);
    expect(reader.snapshot(snapshot.version, name)).toMatchObject({
      digest: snapshot.digest,
      notes: [],
      source: { kind: 'folder' },
    });
    expect(JSON.stringify(reader.snapshot(snapshot.version, name))).not.toContain(REPOSITORY);
  },
);
