import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { createFolder, REPOSITORY } from './project.ts';

const PATH = `${dirname(process.execPath)}:${process.env.PATH}`;

/** A new repository with the checkout's tracked files as they stand, so that building it disturbs no other test. */
export async function copyCheckout() {
  const copy = createFolder('checkout');
  const { stdout } = await execa({ cwd: REPOSITORY })`git ls-files -z`;
  for (const path of stdout.split('\0').filter((name) => name && existsSync(join(REPOSITORY, name)))) {
    cpSync(join(REPOSITORY, path), join(copy, path));
  }
  const git = execa({ cwd: copy, extendEnv: false, env: { PATH, GIT_CONFIG_NOSYSTEM: '1' } });
  await git`git init --quiet`;
  await git`git add --all --force`;
  await git`git -c user.name=Test -c user.email=test@example.org commit --quiet --message Copy`;
  return copy;
}

/** The path of what `npm pack` makes of such a copy. */
export async function packCheckout() {
  const copy = await copyCheckout();
  symlinkSync(join(REPOSITORY, 'node_modules'), join(copy, 'node_modules'));
  const { stdout } = await execa({
    cwd: copy,
    extendEnv: false,
    env: { PATH, ...(await readNpmSettings()) },
  })`npm pack`;
  return join(copy, stdout.split('\n').at(-1));
}

/** The variables that let npm reach the user's registry and cache from a HOME of its own. */
export async function readNpmSettings() {
  const { stdout } = await execa({ env: { PATH } })`npm config get registry cache userconfig`;
  const settings = stdout.split('\n').map((line) => /^(\w+)=(.*)$/.exec(line));
  const network = Object.entries(process.env).filter(([name]) =>
    /^((https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i.test(name),
  );
  return {
    ...Object.fromEntries([...network, ...settings.map(([, key, value]) => [`npm_config_${key}`, value])]),
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
  };
}
