import { dirname } from 'node:path';
import { ANTHROPIC_VARIABLES, createHome, VENDOR_VARIABLES } from '../hosts/environment.ts';
import { isHostVariable } from '../hosts/registry.ts';
import { baseEnvironment, REPOSITORY_VARIABLES } from '../process/environment.ts';
import { trustFolder } from '../process/toolchains.ts';

export type Purpose = 'setup' | 'check';

/** These would point setup at the user's repository. */
const NOT_FOR_SETUP = [...REPOSITORY_VARIABLES, 'OLDPWD'];

/**
 * A check runs what the agent wrote, so it gets the basics, the toolchains and an empty HOME. Setup runs before the
 * agent and, as in Atlante, inherits the user's environment for their registries, less the model credentials.
 */
export function scriptEnvironment(
  purpose: Purpose,
  folder: string,
  { secrets, inherit }: { secrets: readonly string[]; inherit: boolean },
): Record<string, string> {
  if (purpose === 'setup' && inherit) {
    const isKept = ([name, value]: [string, string]): boolean =>
      !NOT_FOR_SETUP.includes(name) &&
      ![ANTHROPIC_VARIABLES, VENDOR_VARIABLES].some((pattern) => pattern.test(name)) &&
      !isHostVariable(name) &&
      !(/_API_KEY$/.test(name) && secrets.includes(value));
    return { ...Object.fromEntries(listVariables().filter(isKept)), ...trustFolder(dirname(folder)) };
  }
  const basics = Object.entries(baseEnvironment()).map(([name, value]) => [
    name,
    purpose === 'check' && /^https?_proxy$/i.test(name) ? value.replace(/[^/@]*@/, '') : value,
  ]);
  return { ...Object.fromEntries(basics), ...createHome(folder) };
}

function listVariables(): [string, string][] {
  return Object.entries(process.env).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]));
}
