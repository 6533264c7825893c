import { cpSync, existsSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { inject, vi } from 'vitest';
import { createFolder, NODE, REPOSITORY } from './project.ts';

const PATH = `${NODE.path}:${process.env.PATH}`;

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

/** The path of what `npm pack` makes of such a copy. The first test to ask packs it, and the others wait. */
export async function packCheckout() {
  const folder = join(inject('scratch'), 'packed');
  const [tarball, done] = [join(folder, 'trialbook.tgz'), join(folder, 'done')];
  if (mkdirSync(folder, { recursive: true })) await pack(tarball).finally(() => writeFileSync(done, ''));
  await vi.waitUntil(() => existsSync(done), { timeout: 600_000, interval: 200 });
  return tarball;
}

async function pack(tarball) {
  const copy = await copyCheckout();
  symlinkSync(join(REPOSITORY, 'node_modules'), join(copy, 'node_modules'));
  const { stdout } = await execa({
    cwd: copy,
    extendEnv: false,
    env: { PATH, ...(await readNpmSettings()) },
  })`npm pack`;
  renameSync(join(copy, stdout.split('\n').at(-1)), tarball);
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
