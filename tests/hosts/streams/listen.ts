// Loaded into the CLI by record.ts. It writes each turn's records to a file in RECORDS, named for the turn's task.
import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const firsts = new Map();

subscribe('trialbook:records', ({ reading, ...entry }) => {
  const { prompt, sandbox, agent, timeoutMs } = reading.request;
  const name = /<([\w-]+)>/.exec(prompt)[1];
  const isFirst = !firsts.has(name);
  if (isFirst) firsts.set(name, reading);
  if (firsts.get(name) !== reading) return;
  const places = [[sandbox, '/sandbox'], [dirname(sandbox), '/trial'], ...JSON.parse(process.env.PLACES)];
  const clean = (_key, value) =>
    typeof value === 'string' ? places.reduce((text, [path, name]) => text.replaceAll(path, name), value) : value;
  const { startedAt } = reading;
  const lines = [...(isFirst ? [{ prompt, agent, timeoutMs, startedAt }] : []), { at: Date.now(), ...entry }];
  appendFileSync(join(process.env.RECORDS, name), lines.map((line) => `${JSON.stringify(line, clean)}\n`).join(''));
});
