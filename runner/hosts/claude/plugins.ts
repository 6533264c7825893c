import { join } from 'node:path';
import type { Fields } from '../../common/json.ts';
import { fields, list, string } from '../../common/json.ts';
import { isWithin } from '../../common/safe-path.ts';
import { formatList } from '../../common/units.ts';
import type { Harness } from '../../schema/files.ts';
import type { Note } from '../../schema/trial.ts';
import { findFile, listSkills } from '../agent-files.ts';
import { createHome } from '../environment.ts';
import { parseFields } from '../files.ts';
import type { SessionRequest } from '../host.ts';
import type { Failure } from '../session/faults.ts';
import { fail } from '../session/faults.ts';
import type { ReadRequest } from '../session/reading.ts';
import { listMocks } from '../session/servers.ts';

/** One of the harness's plugins. `folder` is from the root of the sandbox. */
interface Plugin {
  name: string;
  folder: string;
  manifest: Fields;
}

export function listPlugins(harness: Harness): Plugin[] {
  return harness.files.flatMap(({ path }) => {
    const [, folder, name] = /^(\.claude\/plugins\/([^/]+))\/\.claude-plugin\/plugin\.json$/.exec(path) ?? [];
    return folder && name ? { name, folder, manifest: parseFields(findFile(harness, path)) } : [];
  });
}

/**
 * The plugins' MCP servers, under the names that give their tools the usual ones. `--strict-mcp-config` keeps out the
 * user's and the fixture's servers, but these too, so they are passed on as any other. The task's mocks
 * come with them, and take the place of a server of the same name.
 */
export function listPluginServers(request: SessionRequest): Fields {
  const { harness, sandbox, state } = request;
  const mocks = listMocks(request);
  const servers = listPlugins(harness).flatMap(({ name, folder, manifest }) => {
    const places = {
      CLAUDE_PLUGIN_ROOT: join(sandbox, folder),
      CLAUDE_PLUGIN_DATA: createHome(state).TMPDIR,
      CLAUDE_PROJECT_DIR: sandbox,
    };
    const fill = (_key: string, value: unknown): unknown =>
      typeof value === 'string'
        ? value.replace(/\$\{(\w+)\}/g, (whole, key) => string(fields(places)[key]) ?? whole)
        : value;
    return ['.mcp.json', ...[manifest.mcpServers ?? []].flat()]
      .map((entry) => (typeof entry === 'string' ? parseFields(findFile(harness, join(folder, entry))) : fields(entry)))
      .flatMap((declared) => Object.entries(fields(declared.mcpServers ?? declared)))
      .filter(([key]) => !Object.hasOwn(mocks, key))
      .map(([key, server]) => {
        const filled = fields(JSON.parse(JSON.stringify(server), fill));
        return [
          `plugin_${name}_${key}`,
          filled.command ? { ...filled, env: { ...places, ...fields(filled.env) } } : filled,
        ];
      });
  });
  return { ...Object.fromEntries(servers), ...mocks };
}

/** Claude Code goes on without a plugin that it cannot load. So does a trial, if it has others and tests no skill of that one. */
export function findUnloadedPlugin(init: Fields, { harness, testedSkills = [] }: ReadRequest): Failure | undefined {
  const loaded = list(init.plugins).map((plugin) => fields(plugin).name);
  const missing = listPlugins(harness).filter(({ name }) => !loaded.includes(name));
  const isTested = ({ folder }: Plugin): boolean =>
    listSkills(harness).some(
      ({ path, names }) => isWithin(folder, path) && names.some((name) => testedSkills.includes(name)),
    );
  if (missing.length === 0 || (missing.length < listPlugins(harness).length && !missing.some(isTested)))
    return undefined;
  const names = formatList(missing.map(({ name }) => name));
  return fail('harness-not-loaded', [`Claude Code did not load the plugin ${names}.`, ...listErrors(init)].join(' '));
}

/** A plugin may load with a part that is broken. */
export function notePluginErrors(init: Fields): Note[] {
  return listErrors(init).map((message) => ({ code: 'plugin-not-loaded', message }));
}

function listErrors(init: Fields): string[] {
  return list(init.plugin_errors).flatMap((fault) => string(fields(fault).message) ?? []);
}
