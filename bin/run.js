// `node bin/run.js <script> [arguments]` runs one of this repository's scripts on a supported Node.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { launch } from './launch.js';

await launch(() => {
  const script = resolve(process.argv[2] ?? '');
  process.argv.splice(1, 2, script);
  return import(pathToFileURL(script).href);
});
