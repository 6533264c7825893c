// `npm run bench`: docs/benchmarks.md has the method.

import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { parseCount } from '../runner/cli/flags.ts';
import { inform, print } from '../runner/cli/terminal.ts';
import { messageOf } from '../runner/common/diagnostic.ts';
import { measureAdd } from './add.ts';
import { type Bench, openBench } from './bench.ts';
import { measureGrowth } from './growth.ts';
import { measureImport } from './import.ts';
import { measurePacks } from './packs.ts';
import { formatResults, type Row } from './results.ts';
import { measureOverhead, measureRunner, measureSetup, measureStubs } from './runner.ts';
import { measureSessions } from './sessions.ts';
import { measureSite, measureTranscripts } from './site.ts';
import { measureStart } from './start.ts';

const GROUPS = {
  runner: measureRunner,
  overhead: measureOverhead,
  setup: measureSetup,
  stubs: measureStubs,
  sessions: measureSessions,
  start: measureStart,
  add: measureAdd,
  import: measureImport,
  growth: measureGrowth,
  site: measureSite,
  packs: measurePacks,
  transcripts: measureTranscripts,
} satisfies Record<string, (bench: Bench) => Promise<Row[]>>;

const flags = new Command('npm run bench --')
  .addOption(new Option('--only <groups...>', 'measure only these').choices(Object.keys(GROUPS)))
  .option('--repeats <n>', 'measurements of each command', parseCount(1), 5)
  .option('--scale <share>', 'a share of the full number of trials, for a quick try', parseScale, 1)
  .option('--keep', 'keep the projects and sites, to profile them')
  .parse()
  .opts<{ only?: string[]; repeats: number; scale: number; keep?: boolean }>();

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'trialbook-bench-')));
const interruption = new AbortController();
process.on('SIGINT', () => interruption.abort());
const rows: Row[] = [];
try {
  const bench = await openBench({ ...flags, folder, signal: interruption.signal });
  for (const [name, measure] of Object.entries(GROUPS)) {
    if (flags.only?.includes(name) ?? true) rows.push(...(await measure(bench)));
  }
  process.exitCode = flags.scale === 1 && rows.some(({ met }) => !met) ? 1 : 0;
} catch (thrown) {
  inform(...(interruption.signal.aborted ? 'Interrupted.' : messageOf(thrown)).split('\n'));
  process.exitCode = interruption.signal.aborted ? 130 : 3;
} finally {
  if (rows.length > 0) print(...formatResults(rows, flags));
  if (flags.keep) inform(`Kept ${folder}`);
  else rmSync(folder, { recursive: true, force: true });
}

function parseScale(value: string): number {
  if (Number(value) > 0 && Number(value) <= 1) return Number(value);
  throw new InvalidArgumentError('Give a number above 0 and up to 1, such as 0.1.');
}
