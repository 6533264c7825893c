import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { globSync } from 'tinyglobby';
import { inform } from '../runner/cli/terminal.ts';
import { sum } from '../runner/stats/interval.ts';
import { type Bench, writeFiles } from './bench.ts';
import { measure } from './measure.ts';
import { limitRow, type Row, ratioRow } from './results.ts';
import { createText } from './text.ts';
import { weighPage } from './weight.ts';

/** The plugins and skills of each source, as in seven public repositories. A source with no plugins has only skills. */
const SOURCES = [
  [92, 160],
  [0, 280],
  [55, 70],
  [1, 15],
  [1, 50],
  [2, 10],
  [2, 15],
] as const;

/** With its SKILL.md, a skill has 13 files and 165 kB. */
const [REFERENCES, SCRIPTS] = [7, 5];

export async function measurePacks(bench: Bench): Promise<Row[]> {
  inform('Writing and syncing the packs.');
  const cwd = join(bench.folder, 'packs');
  const packs = SOURCES.map(([plugins, skills], at) =>
    writeSource(join(cwd, `source-${at}`), at, plugins, bench.size(skills)),
  );
  writeFiles(cwd, { 'trialbook.jsonc': { content: 'content', packs } });
  const [program = '', ...words] = bench.trialbook;
  await execa(program, [...words, 'packs', 'sync'], { cwd, env: bench.env, extendEnv: false });
  const out = join(cwd, '.trialbook/site');
  const prepare = (): void => rmSync(join(cwd, '.trialbook'), { recursive: true, force: true });
  const didWork = (output: string): boolean => /\d+ packs/.test(output);
  const { site } = await measure(
    bench,
    { site: { argv: [...bench.trialbook, 'site'], cwd, prepare, didWork } },
    { warmUp: false },
  );
  const heaviest = Math.max(...globSync('**/*.html', { cwd: out }).map((page) => weighPage(out, page)));
  return [
    limitRow('Site of 600 skills in 7 sources: CPU', 's', site.cpu, 20),
    ratioRow('Its size', 'MiB', weighFolder(out), ['the snapshots', weighFolder(join(cwd, 'content/packs'))], 1.5),
    limitRow('Its heaviest page, gzipped', 'kB', heaviest, 100),
  ];
}

function writeSource(root: string, seed: number, plugins: number, skills: number): string {
  const text = createText(seed);
  const prose = (pages: number): string => Array.from({ length: pages }, () => text.review('It applies.')).join('\n');
  const prompt = (name: string, pages: number): string =>
    `---\nname: ${name}\ndescription: Use it for ${text.code(4).replace(/[\n\W]+/g, ' ')}\n---\n${prose(pages)}`;
  const names = Array.from({ length: plugins }, (_, at) => `plugin-${at}`);
  const files: Record<string, unknown> = { 'README.md': prose(8) };
  if (plugins > 0) {
    const listed = names.map((name) => ({ name, source: `./plugins/${name}` }));
    files['.claude-plugin/marketplace.json'] = { name: `market-${seed}`, plugins: listed };
  }
  for (const name of names) {
    files[`plugins/${name}/.claude-plugin/plugin.json`] = { name, version: '1.0.0', description: `About ${name}.` };
    for (const kind of ['agents', 'commands']) files[`plugins/${name}/${kind}/${name}.md`] = prompt(name, 4);
  }
  for (let at = 0; at < skills; at++) {
    const folder = `${plugins > 0 ? `plugins/${names[at % plugins]}/` : ''}skills/skill-${at}`;
    files[`${folder}/SKILL.md`] = prompt(`skill-${at}`, 6);
    for (let n = 0; n < REFERENCES; n++) files[`${folder}/references/part-${n}.md`] = prose(6);
    for (let n = 0; n < SCRIPTS; n++) files[`${folder}/scripts/step-${n}.js`] = text.code(210);
  }
  return writeFiles(root, files);
}

function weighFolder(folder: string): number {
  return sum(globSync('**', { cwd: folder, dot: true, absolute: true }).map((file) => statSync(file).size)) / 2 ** 20;
}
