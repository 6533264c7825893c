import { cpSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { globSync } from 'tinyglobby';
import { ignoreFailure } from '../../common/failures.ts';
import { fields, list, string } from '../../common/json.ts';
import { isWithin } from '../../common/safe-path.ts';
import { readFields } from '../files.ts';
import type { SessionRequest } from '../host.ts';
import { CONFIG_FILES } from './user.ts';

const CODE = /^(plugins?|tools?)(\/|$)/;
const SKILLS = ['skills', 'skill'];

export interface ConfigFolder {
  path: string;
  /** The sandbox's folders of skills that OpenCode does not find there. */
  skills: string[];
}

/**
 * OpenCode runs every plugin and tool in its configuration folder. If the fixture has some that the harness does not list,
 * it is given a copy of the folder without them, and the agent still sees them as files.
 */
export function prepareConfigFolder(
  { sandbox, state, harness }: SessionRequest,
  major: 1 | 2,
): ConfigFolder | undefined {
  const own = join(sandbox, '.opencode');
  const isUnlisted = (place: string): boolean => !harness.files.some(({ path }) => isWithin(place, path));
  const code = globSync('.opencode/{plugin,plugins,tool,tools}/**', { cwd: sandbox, dot: true }).filter(isUnlisted);
  const named = CONFIG_FILES.flatMap((name) => [`.opencode/${name}`, ...(major === 1 ? [name] : [])])
    .filter(isUnlisted)
    .flatMap((path) => listPlugins(join(sandbox, path)));
  if (code.length + named.length === 0) return existsSync(own) ? { path: own, skills: [] } : undefined;

  const copy = join(state, 'opencode');
  const configs = CONFIG_FILES.filter((name) => isUnlisted(`.opencode/${name}`) && existsSync(join(own, name)));
  const isKept = (name: string): boolean =>
    ![...SKILLS, ...configs].includes(name) && !(CODE.test(name) && isUnlisted(`.opencode/${name}`));
  mkdirSync(join(copy, 'plugins'), { recursive: true });
  if (existsSync(own)) {
    const source = realpathSync(own);
    cpSync(source, copy, { recursive: true, filter: (path) => isKept(relative(source, path)) });
  }
  for (const name of configs)
    writeFileSync(
      join(copy, name),
      JSON.stringify({ ...readFields(join(own, name)), plugin: undefined, plugins: undefined }),
    );
  if (major === 1)
    writeFileSync(
      join(copy, 'plugins/guard-imports.js'),
      spellGuard([...code.map((path) => join(sandbox, path)), ...named]),
    );
  return { path: copy, skills: SKILLS.map((name) => `.opencode/${name}`) };
}

/** Part of the path that each plugin of a configuration is imported from. */
function listPlugins(file: string): string[] {
  const { plugin, plugins } = readFields(file);
  return [...list(plugin), ...list(plugins)].flatMap((entry) => {
    const name = string(fields(entry).package ?? [entry].flat()[0]);
    if (!name) return [];
    if (name.startsWith('file:')) return ignoreFailure(() => fileURLToPath(name)) ?? [];
    return /^[./]/.test(name) ? resolve(dirname(file), name) : `/node_modules/${name.replace(/(?<=.)@.*/, '')}/`;
  });
}

/** Version 1 imports the sandbox's plugins whatever it is told, but only after those of its folder. This one empties them. */
function spellGuard(paths: string[]): string {
  const real = paths.map((path) => ignoreFailure(() => realpathSync(path)) ?? path);
  return `const filter = new RegExp(${JSON.stringify(real)}.map(RegExp.escape).join('|'));
Bun.plugin({ name: 'guard', setup: (build) => void build.onLoad({ filter }, () => ({ contents: '', loader: 'js' })) });
`;
}
