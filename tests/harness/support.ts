import { planBuild } from '../../runner/atlante/build/plan.ts';
import { publish } from '../../runner/atlante/build/publish.ts';
import { loadHarness } from '../../runner/harness/load.ts';
import { loadProject } from '../../runner/project/load.ts';
import { sha256 } from '../../runner/schema/fingerprint.ts';

export async function build({ root }) {
  publish(root, planBuild((await loadProject(root)).sources).changes);
}

export async function load({ root }, host = 'opencode') {
  const loaded = await loadHarness(await loadProject(root), host);
  return { ...loaded, ...loaded.harness, paths: loaded.harness.files.map(({ path }) => path) };
}

/** Native files with the manifest that Atlante's format describes, and no record of Trialbook's. */
export function builtByAtlante(files, host = 'opencode') {
  const entries = Object.entries(files).map(([path, content]) => {
    const [, id, skill] = /([^/]+?)(?:\.md|(\/SKILL\.md))$/.exec(path);
    return { kind: skill ? 'skill' : 'agent', id, path, sha256: sha256(content) };
  });
  return {
    ...files,
    [`.atlante/${host}-native.json`]: { format: `atlante-${host}-native`, version: 1, files: entries },
  };
}
