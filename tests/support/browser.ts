import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { inject } from 'vitest';

const AXE = readFileSync(new URL(import.meta.resolve('axe-core/axe.min.js')), 'utf8');

const TYPES = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain',
};

/**
 * Serves a built site under `base` with a plain file server, and starts Chromium. `problems` collects console errors
 * (a blocked script or style is one), failed requests, and requests for anything but the site, which are not sent.
 */
export async function openSite(folder, base = '/') {
  const server = await serveFiles(folder, base);
  const url = `http://127.0.0.1:${server.address().port}${base}`;
  const browser = await chromium.launch({
    executablePath: inject('tools').chromium,
    args: ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  const problems = [];

  async function open(route = '', options = {}) {
    const context = await browser.newContext(options);
    context.setDefaultTimeout(60_000);
    await context.route(
      (address) => !address.href.startsWith(url),
      (request) => {
        problems.push(`left the site: ${request.request().url()}`);
        return request.abort();
      },
    );
    const page = await context.newPage();
    page.on('console', (message) => message.type() === 'error' && problems.push(`${page.url()}: ${message.text()}`));
    page.on('pageerror', (error) => problems.push(`${page.url()}: ${error.message}`));
    page.on('response', (response) => response.status() >= 400 && problems.push(`missing: ${response.url()}`));
    await page.goto(url + route);
    return page;
  }

  return {
    url,
    problems,
    open,
    crawl: async () => crawl(await open(), url, problems),
    closePages: () => Promise.all(browser.contexts().map((context) => context.close())),
    async close() {
      await browser.close();
      server.close().closeAllConnections();
    },
  };
}

/** The visible text of each match, on one line. */
export async function readTexts(page, selector) {
  return (await page.locator(selector).allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
}

/** What axe objects to, by all of its rules. A dark page has the markup of a light one, so only its colours are looked at. */
export async function findViolations(page, { coloursOnly = false } = {}) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(`${AXE};0`);
  const options = {
    resultTypes: ['violations'],
    ...(coloursOnly && { runOnly: ['color-contrast', 'link-in-text-block'] }),
  };
  const violations = await page.evaluate(async (given) => (await window.axe.run(given)).violations, options);
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`),
  );
}

export async function serveFiles(folder, base) {
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, 'http://127.0.0.1');
    try {
      if (!pathname.startsWith(base)) throw new Error('outside the base');
      const file = join(
        folder,
        decodeURIComponent(pathname.slice(base.length)),
        pathname.endsWith('/') ? 'index.html' : '',
      );
      const content = readFileSync(file);
      response.writeHead(200, { 'content-type': TYPES[extname(file)] ?? 'application/octet-stream' }).end(content);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** Follows every link within the site, anchors too, and returns the routes that it found. */
async function crawl(page, url, problems) {
  const anchors = new Map();
  const links = new Map([[url, url]]);
  for (const [link, from] of links) {
    const [address, anchor] = link.split('#');
    if (!anchors.has(address)) anchors.set(address, await visit(page, address, url, links, problems));
    if (anchor && !anchors.get(address).includes(anchor)) problems.push(`${from} links to a missing anchor: ${link}`);
  }
  await page.context().close();
  return [...anchors.keys()].map((address) => address.slice(url.length));
}

async function visit(page, address, url, links, problems) {
  if (!address.startsWith(url)) {
    problems.push(`outside the base: ${address}`);
    return [];
  }
  if (!new URL(address).pathname.endsWith('/')) {
    const response = await fetch(address);
    await response.arrayBuffer();
    if (!response.ok) problems.push(`missing: ${address}`);
    return [];
  }
  await page.goto(address);
  if (await page.locator('run-comparison').count()) await page.locator('#verdict > *').first().waitFor();
  const found = await page.evaluate(() => ({
    ids: [...document.querySelectorAll('[id]')].map(({ id }) => id),
    links: [...document.querySelectorAll('a[href]')].map((a) => new URL(a.getAttribute('href'), location.href).href),
  }));
  if (new Set(found.ids).size < found.ids.length) problems.push(`${address} uses an id twice`);
  for (const link of found.links)
    if (link.startsWith(new URL(url).origin) && !links.has(link)) links.set(link, address);
  return found.ids;
}
