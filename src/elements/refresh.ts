const POLL_MS = 1000;

/** Under `site --serve`, loads the page again once it has been built anew. */
async function refresh(): Promise<void> {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  if (!navigation?.serverTiming?.some(({ name }) => name === 'preview')) return;
  const readTag = async (): Promise<string | null | undefined> =>
    (await fetch(location.pathname, { method: 'HEAD', cache: 'no-store' }).catch(() => undefined))?.headers.get('etag');
  const shown = await readTag();
  setInterval(async () => {
    const tag = document.hidden ? shown : await readTag();
    if (tag && tag !== shown) location.reload();
  }, POLL_MS);
}

refresh();
