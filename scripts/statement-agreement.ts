// How often Trialbook's statements have the same lines as those of eunomia-bpf/ActPlane, which a model labelled.
// Give it that repository's docs/corpus.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse } from 'yaml';
import { formatPercent } from '../runner/common/units.ts';
import { splitStatements } from '../runner/rules/statements.ts';

interface Labelled {
  file: string;
  statements: { lines: [number, number]; type: string }[];
}

const corpus = process.argv[2] ?? 'docs/corpus';
const folders = readdirSync(corpus)
  .sort()
  .map((name) => join(corpus, name))
  .filter((folder) => existsSync(join(folder, 'statements.yaml')));

const all = folders.flatMap(compareFolder);
for (const [kind, own] of Object.entries({ all, directives: all.filter(({ type }) => type === 'directive') })) {
  const share = (key: 'isSame' | 'startsAlike'): string =>
    formatPercent(own.filter((one) => one[key]).length / own.length);
  console.log(
    `${kind}: of ${own.length}, ${share('isSame')} have the same lines and ${share('startsAlike')} the same start`,
  );
}

function compareFolder(folder: string): { type: string; isSame: boolean; startsAlike: boolean }[] {
  const { file, statements }: Labelled = parse(readFileSync(join(folder, 'statements.yaml'), 'utf8'));
  const text = readFileSync(join(folder, basename(file)), 'utf8').replaceAll('\r\n', '\n');
  const lines = text.split('\n');
  // Their ranges take in headings, rules and empty lines, and end just before their second number.
  const trim = (from: number, to: number): number[] =>
    lines.flatMap((line, at) => (at + 1 >= from && at + 1 < to && !/^(\s*|#+ .*|-{3,})$/.test(line) ? at : []));
  const ours = splitStatements(text).map(({ line, endLine }) => trim(line, endLine + 1));
  return statements.flatMap(({ lines: [from, to], type }) => {
    const theirs = trim(from, to);
    const match = ours.find(([first]) => first === theirs[0]);
    return theirs.length === 0 ? [] : { type, startsAlike: Boolean(match), isSame: match?.at(-1) === theirs.at(-1) };
  });
}
