import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import sirv from 'sirv';
import { codeOf, EnvironmentError, error } from '../common/diagnostic.ts';

const DEFAULT_PORT = 4321;

/** Serves a built site on loopback, under its base. Without a port, it takes another if the usual one is busy. */
export async function serveSite(out: string, base: string, port?: number): Promise<{ server: Server; url: string }> {
  // `dev` looks at the disk for each request, so a rebuild shows without a restart.
  const serveFile = sirv(out, { dev: true, etag: true });
  const server = createServer((request, response) => {
    const url = request.url ?? '/';
    response.setHeader('x-content-type-options', 'nosniff');
    // The one header that a page can read of its own response. src/elements/refresh.ts looks for it.
    response.setHeader('server-timing', 'preview');
    // A web page can point a name of its own at 127.0.0.1, and would then read the evidence.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(request.headers.host ?? '')) {
      response.writeHead(403).end('This preview answers only at 127.0.0.1 and localhost.\n');
    } else if (url.startsWith(base)) {
      request.url = url.slice(base.length - 1);
      if (/\/(\.|%2e)/i.test(request.url.split('?')[0] ?? '')) sendNotFound(out, response);
      else serveFile(request, response, () => sendNotFound(out, response));
    } else if (url === '/' || `${url}/` === base) {
      response.writeHead(302, { location: base }).end();
    } else {
      sendNotFound(out, response);
    }
  });
  await listen(server, port ?? DEFAULT_PORT).catch((thrown: unknown) => {
    if (codeOf(thrown) !== 'EADDRINUSE') throw thrown;
    if (port === undefined) return listen(server, 0);
    const next = 'Choose another with --port; 0 takes any free one.';
    throw new EnvironmentError(error('port-in-use', `Port ${port} is in use`, { next }));
  });
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${base}` };
}

async function listen(server: Server, port: number): Promise<void> {
  await once(server.listen(port, '127.0.0.1'), 'listening');
}

function sendNotFound(out: string, response: ServerResponse): void {
  response.writeHead(404, { 'content-type': 'text/html; charset=utf-8' });
  try {
    response.end(readFileSync(join(out, '404.html')));
  } catch {
    response.end('The site has been removed. Build it again with trialbook site.');
  }
}
