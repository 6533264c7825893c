import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export const TOKEN = 'token-of-the-workflow';

/** Stands in for GitHub's API on loopback: the comments on pull request 1 of acme/billing, and its Pages site. */
export async function startApi(comments = []) {
  const pages = { public: false };
  const answer = (method, { pathname, searchParams }, body) => {
    if (pathname === '/repos/acme/billing/pages') return [200, pages];
    const route = `${method} ${pathname.replace('/repos/acme/billing/issues/', '')}`;
    if (route === 'GET 1/comments') {
      const [size, page] = [Number(searchParams.get('per_page') ?? 30), Number(searchParams.get('page') ?? 1)];
      return [200, comments.slice(size * (page - 1), size * page)];
    }
    if (!body || body.length > 65_536) return [422, {}];
    if (route === 'POST 1/comments') {
      comments.push({ id: 4_000_000_000 + comments.length, user: { login: 'github-actions[bot]' }, body });
      return [201, comments.at(-1)];
    }
    const comment = comments.find(({ id }) => route === `PATCH comments/${id}`);
    return comment ? [200, Object.assign(comment, { body })] : [404, {}];
  };
  const server = createServer(async (request, response) => {
    const { body } = JSON.parse((await text(request)) || '{}');
    const isKnown = request.headers.authorization === `Bearer ${TOKEN}`;
    const [status, value] = isKnown
      ? answer(request.method, new URL(request.url, 'http://127.0.0.1'), body)
      : [401, {}];
    response.writeHead(status).end(JSON.stringify(value));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, comments, pages, [Symbol.asyncDispose]: () => server[Symbol.asyncDispose]() };
}
