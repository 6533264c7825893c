import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { inform } from '../runner/cli/terminal.ts';
import type { Bench } from './bench.ts';
import type { Subject } from './measure.ts';

export const PEERS = { promptfoo: '0.126.0', allure: '3.18.0' };

const QUIET = {
  ALLURE_NO_ANALYTICS: '1',
  PROMPTFOO_DISABLE_TELEMETRY: '1',
  PROMPTFOO_DISABLE_UPDATE: '1',
  PROMPTFOO_DISABLE_SHARING: '1',
  PROMPTFOO_DISABLE_REMOTE_GENERATION: '1',
};

export type Peer = (args: string[]) => Pick<Subject, 'argv' | 'env'>;

/** Installs a peer in the user's cache, once, apart from the package's own dependencies. */
export async function openPeer({ env, signal }: Bench, name: keyof typeof PEERS): Promise<Peer> {
  const wanted = `${name}@${PEERS[name]}`;
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'trialbook', 'peers', wanted);
  const stamp = join(folder, 'installed');
  if (!existsSync(stamp)) {
    inform(`Installing ${wanted} in ${folder}.`);
    mkdirSync(folder, { recursive: true });
    const install = ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', wanted];
    await execa('npm', install, { cwd: folder, env: { PATH: env.PATH }, cancelSignal: signal });
    writeFileSync(stamp, '');
  }
  const proxy = await startRefusingProxy();
  return (args) => ({
    argv: [process.execPath, join(folder, 'node_modules/.bin', name), ...args],
    env: { ...QUIET, HTTP_PROXY: proxy, HTTPS_PROXY: proxy },
  });
}

/** With telemetry off, promptfoo still posts an event to say so. It must neither leave the machine nor be waited for. */
async function startRefusingProxy(): Promise<string> {
  const server = createServer((_, response) => response.writeHead(403).end());
  server.on('connect', (_, socket) => socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
