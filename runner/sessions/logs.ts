import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { type Diagnostic, error, InputError, messageOf, suggest, warning } from '../common/diagnostic.ts';
import type { Fields } from '../common/json.ts';
import { formatList, plural } from '../common/units.ts';
import type { Log, PastFormat } from '../hosts/past/format.ts';
import { readRecords } from '../hosts/past/records.ts';
import { HOST_NAMES, HOSTS } from '../hosts/registry.ts';

interface HostLog extends Log {
  host: string;
  format: PastFormat;
}

/** A log names its session within this many records. */
const HEAD_RECORDS = [1, 4, 200];

/** The logs in `from`, or else where the hosts keep them, whatever their project. Only the start of each is read. */
export async function listLogs(from?: string, host?: string): Promise<{ logs: HostLog[]; warnings: Diagnostic[] }> {
  if (host !== undefined && !HOST_NAMES.includes(host))
    throw new InputError(
      error('unknown-host', `There is no built-in host named "${host}".`, { next: suggest(host, HOST_NAMES) }),
    );
  const formats = new Map<string, PastFormat>();
  for (const { name, loadPast } of HOSTS) if (loadPast) formats.set(name, await loadPast());
  const unreadable: string[] = [];
  const logs = listFiles(formats, from, host).flatMap((file) => {
    try {
      return readLogs(file, formats);
    } catch (thrown) {
      unreadable.push(`${file} (${messageOf(thrown).split(',')[0]})`);
      return [];
    }
  });
  const message = `${plural(unreadable.length, 'log')} could not be read: ${formatList(unreadable, 3)}`;
  const warnings =
    unreadable.length > 0 ? [warning('session-unreadable', message, { next: 'Check that you may read them.' })] : [];
  return { logs, warnings };
}

/** Whatever a file is called, its content says whose it is. */
function listFiles(formats: Map<string, PastFormat>, from: string | undefined, host: string | undefined): string[] {
  const list = (cwd: string, patterns: string[]): string[] =>
    globSync(patterns, { cwd, absolute: true, dot: true, ignore: ['**/{.git,node_modules}/**'] }).sort();
  if (from === undefined)
    return [...formats].flatMap(([name, { locate }]) =>
      name === (host ?? name) ? list(locate().folder, locate().patterns) : [],
    );
  const stats = statSync(from, { throwIfNoEntry: false });
  if (!stats?.isDirectory() && !stats?.isFile())
    throw new InputError(
      error('no-sessions', `There is no file or folder ${from}.`, {
        next: 'Give --from a log, or a folder that holds some.',
      }),
    );
  // A host's folder has its login in a JSON file, so of those only the ones named for a session are opened.
  return stats.isFile()
    ? [resolve(from)]
    : list(from, [
        '**/*.{jsonl,jsonl.zst,db}',
        '**/{session,ses_,export}*.json',
        '**/{chats,sessions,exports}/**/*.json',
      ]);
}

function readLogs(file: string, formats: Map<string, PastFormat>): HostLog[] {
  const { size, mtimeMs } = statSync(file);
  const records: Fields[] = [];
  const recognise = (): HostLog[] =>
    [...formats].flatMap(([host, format]) =>
      format.readHeads(records, file).map((head) => ({ stamp: `${size} ${mtimeMs}`, ...head, host, format, file })),
    );
  let count = 0;
  // A database has no lines to read.
  for (const record of file.endsWith('.db') ? [] : readRecords(file)) {
    if (typeof record !== 'string') records.push(record);
    const logs = HEAD_RECORDS.includes(++count) ? recognise() : [];
    const isPlaced = ({ folder, commit }: Log): unknown => folder && (commit || existsSync(folder));
    if ((logs.length > 0 && logs.every(isPlaced)) || count === HEAD_RECORDS.at(-1)) return logs;
  }
  return recognise();
}
