import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';
import { createFolder } from '../support/project.ts';
import { serve } from './support.ts';

/** A real registry on loopback with no uplink, which lets only its one user read or publish. */
export async function startRegistry() {
  const folder = createFolder('registry');
  const probe = await serve(() => {});
  probe[Symbol.dispose]();
  const { host, url } = probe;
  const config = {
    storage: join(folder, 'storage'),
    auth: { htpasswd: { file: join(folder, 'htpasswd') } },
    uplinks: {},
    packages: { '**': { access: '$authenticated', publish: '$authenticated' } },
    web: { enable: false },
    log: { type: 'stdout', level: 'fatal' },
  };
  writeFileSync(join(folder, 'config.yaml'), JSON.stringify(config));
  const server = fork(join(inject('tools').bin, 'verdaccio'), ['--config', 'config.yaml', '--listen', host], {
    cwd: folder,
    env: { HOME: folder },
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const ended = once(server, 'exit');
  await Promise.race([once(server, 'message'), ended.then(() => Promise.reject(new Error('Verdaccio did not start')))]);
  const response = await fetch(`${url}/-/user/org.couchdb.user:author`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ name: 'author', password: 'dummy-password' }),
  });
  const { token } = await response.json();
  return {
    host,
    url,
    token,
    async stop() {
      server.kill('SIGKILL');
      await ended;
    },
  };
}
