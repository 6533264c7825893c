import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { sum } from '../runner/stats/interval.ts';

const ASSET = /<(?:script|link)\b[^>]*\b(?:src|href)="(\/[^"]+\.(?:js|css))"/g;
const STATIC_IMPORT = /\b(?:from|import)\s*["'`](\.[^"'`]+\.js)["'`]/g;

/** The gzipped kilobytes of a page with the styles and scripts that it loads as it opens. */
export function weighPage(site: string, page: string): number {
  const files = new Set([join(site, page)]);
  for (const file of files) {
    const [pattern, parent] = file.endsWith('.html') ? [ASSET, site] : [STATIC_IMPORT, dirname(file)];
    for (const [, path = ''] of readFileSync(file, 'utf8').matchAll(pattern)) files.add(join(parent, path));
  }
  if (files.size < 3) throw new Error(`The styles and scripts of ${page} were not found.`);
  return sum([...files].map((file) => gzipSync(readFileSync(file)).length)) / 1000;
}
