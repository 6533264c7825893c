import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import Config from '@npmcli/config';

/** The user's own npm settings, as options for pacote: npm_config_ variables, then each .npmrc, as npm finds them. */
export async function readNpmOptions(root: string): Promise<Record<string, unknown>> {
  const require = createRequire(import.meta.url);
  const config = new Config({
    ...require('@npmcli/config/lib/definitions/index.js'),
    // Only npm's built-in settings are read from here, and this folder has none.
    npmPath: dirname(require.resolve('@npmcli/config')),
    argv: [],
    cwd: root,
    // Loading writes to it.
    env: { ...process.env },
  });
  // A project need not be an npm package, and npm would look past its .npmrc if it is not.
  if (existsSync(join(root, '.npmrc')) && !existsSync(join(root, 'package.json'))) config.localPrefix = root;
  await config.load();
  const { retry, ...options } = config.flat;
  // npm's own defaults wait 70 seconds for a registry that is down, and the other packs would wait too.
  const isDefault = ['fetch-retries', 'fetch-retry-mintimeout'].every((key) => config.isDefault(key));
  return {
    ...options,
    retry: isDefault ? { retries: 2, factor: 2, minTimeout: 500 } : retry,
    // npm wants a URL to be opted in to, and listing it under `packs` does that. A user's own "none" stands.
    ...(config.isDefault('allow-remote') && { allowRemote: 'root' }),
    _isRoot: true,
  };
}
