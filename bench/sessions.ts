import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inform } from '../runner/cli/terminal.ts';
import { runGit } from '../runner/git/run.ts';
import { type Bench, writeFiles } from './bench.ts';
import { measure, type Subject } from './measure.ts';
import { limitRow, type Row, ratioRow } from './results.ts';
import { createText } from './text.ts';

/** As in entireio/cli's public sessions: 350 MB in 277 logs, of which most is tools' output. */
const [SESSIONS, CALLS] = [277, 120];

const COMMANDS = [
  'npm run lint',
  'npm test 2>&1 | tail -20',
  'git add -A && git commit -m',
  'grep -rn',
  'git diff --stat',
];

const PARSE = `const fs = require('node:fs');
for (const name of fs.readdirSync('logs'))
  for (const line of fs.readFileSync('logs/' + name, 'utf8').split('\\n')) if (line) JSON.parse(line);
console.log('parsed');`;

const beforeCommits = (matches: string): object => ({
  type: 'tool-used',
  tool: 'shell',
  matches,
  after: { tool: 'change' },
  before: { tool: 'shell', matches: '^git commit', which: 'each' },
});

export async function measureSessions(bench: Bench): Promise<Row[]> {
  inform('Writing the sessions.');
  const count = bench.size(SESSIONS);
  const checks = [
    beforeCommits('^npm run lint'),
    beforeCommits('^npm test'),
    { type: 'tool-used', tool: 'Bash(git push:*)', negate: true },
  ];
  const cwd = writeFiles(join(bench.folder, 'sessions'), {
    'trialbook.jsonc': { eval: { checks } },
    '.gitignore': 'dist/\n',
  });
  await runGit(cwd, ['init']);
  const write = (folder: string, seed: number): void =>
    writeFileSync(join(cwd, folder, `${seed}.jsonl`), createLog(cwd, seed));
  for (const folder of ['logs', 'more']) mkdirSync(join(cwd, folder));
  for (let seed = 0; seed < 10 * count; seed++) write(seed < count ? 'logs' : 'more', seed);
  const forget = (): void => rmSync(join(cwd, '.trialbook'), { recursive: true, force: true });
  const audit = (from: string, sessions: number, prepare: () => void): Subject => ({
    argv: [...bench.trialbook, 'sessions', '--json', '--from', from],
    cwd,
    prepare,
    didWork: (output) => JSON.parse(output).sessions === sessions,
  });
  const newest = 10 * count;
  const { cold, again, parse } = await measure(bench, {
    cold: audit('logs', count, () => {
      forget();
      rmSync(join(cwd, `logs/${newest}.jsonl`), { force: true });
    }),
    again: audit('logs', count + 1, () => write('logs', newest)),
    parse: { argv: [process.execPath, '-e', PARSE], cwd, didWork: (output) => output.includes('parsed') },
  });
  const { tenfold } = await measure(
    { ...bench, repeats: 1 },
    { tenfold: audit('.', newest + 1, forget) },
    { warmUp: false },
  );
  rmSync(cwd, { recursive: true });
  return [
    ratioRow('`sessions` on 350 MB', 's', cold.seconds, ['reading and parsing', parse.seconds], 2),
    limitRow('Its memory', 'MiB', cold.mebibytes, 300),
    limitRow('Again, with one new session', 's', again.seconds, 1),
    limitRow('Its memory on ten times as much', 'MiB', tenfold.mebibytes, 300),
  ];
}

/** In Claude Code's format. */
function createLog(cwd: string, seed: number): string {
  const text = createText(seed);
  const outputs = Array.from({ length: 5 }, () => text.code(76));
  const record = (type: string, at: number, content: unknown, more = {}): string => {
    const timestamp = new Date(Date.UTC(2026, 0, 1, seed, 0, at)).toISOString();
    const message = { id: `m${at}`, role: type, content };
    return JSON.stringify({
      type,
      sessionId: `session-${seed}`,
      uuid: `${type}${at}`,
      cwd,
      timestamp,
      message,
      ...more,
    });
  };
  const calls = Array.from({ length: CALLS }, (_, at) => {
    const [id, path, output] = [`c${at}`, `${cwd}/src/part-${seed}-${at}.js`, outputs[at % 5]];
    const call = [
      { name: 'Read', input: { file_path: path } },
      { name: 'Edit', input: { file_path: path, old_string: text.code(2), new_string: text.code(2) } },
      { name: 'Bash', input: { command: `${COMMANDS[(at + seed) % 5]} part-${seed}-${at}` } },
    ][at % 3];
    return [
      record('assistant', at, [{ type: 'tool_use', id, ...call }]),
      record('user', at, [{ type: 'tool_result', tool_use_id: id, content: output }], {
        toolUseResult: { stdout: output },
      }),
    ];
  });
  return `${[record('user', -1, 'Fix it.'), ...calls.flat(), record('assistant', CALLS, [{ type: 'text', text: 'Done.' }])].join('\n')}\n`;
}
