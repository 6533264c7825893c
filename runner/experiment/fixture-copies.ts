import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../common/limits.ts';
import { compareText, isBinary } from '../common/text.ts';
import type { StoredCopy } from '../schema/stored-file.ts';
import type { Bundle } from '../store/bundle.ts';
import type { ScenarioInputs } from '../trial/inputs.ts';

/**
 * Stores the text of a small fixture, for its scenario's page. Runs get published, so what may be private stays out:
 * a commit or a large folder, which is somebody's real code, and files such as `.env`, whose names start with a dot.
 */
export function copyFixtureText({ scenario, fixture }: ScenarioInputs, bundle: Bundle): StoredCopy[] | undefined {
  if (typeof scenario.task.fixture !== 'string' || fixture.tree.size > LIMITS.shownFixtureFiles) return undefined;
  if (bundle.files.size >= LIMITS.storedFiles) return undefined;
  return [...fixture.tree]
    .filter(([path, { kind, bytes }]) => kind === 'file' && bytes <= LIMITS.shownFixtureBytes && !/(^|\/)\./.test(path))
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([path]) => {
      const content = readFileSync(join(fixture.folder, path));
      return isBinary(content) ? [] : bundle.addCopy({ path, content, private: fixture.private?.has(path) });
    });
}
