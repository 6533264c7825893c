import { readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { inform } from '../runner/cli/terminal.ts';
import { exportToAllure } from './allure.ts';
import type { Bench } from './bench.ts';
import { createHistory, type History, RUN_TRIALS } from './history.ts';
import { measure, median, type Subject } from './measure.ts';
import { openPeer } from './peers.ts';
import { countTrials, growthRows, limitRow, type Row, ratioRow } from './results.ts';
import { weighPage } from './weight.ts';

const OUT = '.trialbook/site';
const FEW_RUNS = 5;

export async function measureSite(bench: Bench): Promise<Row[]> {
  const peer = await openPeer(bench, 'allure');
  const runs = 10 * bench.size(10);
  const trials = runs * RUN_TRIALS;
  const [large, small] = [await createHistory(bench, 'site'), await createHistory(bench, 'site-tenth')];
  const cwd = join(bench.folder, 'allure');
  for (const run of await fill(large, runs)) exportToAllure(run, join(cwd, 'results'));
  await fill(small, runs / 10);
  const first = await createHistory(bench, 'site-few');
  await fill(first, FEW_RUNS);
  const [extra, aside] = [await large.store(runs), join(large.root, 'next-run')];

  const build = buildCold(bench, large, trials);
  const { cold, rebuild, allure, tenth, few } = await measure(
    bench,
    {
      cold: {
        ...build,
        prepare() {
          build.prepare?.();
          renameSync(extra, aside);
        },
      },
      rebuild: { ...buildCold(bench, large, trials + RUN_TRIALS), prepare: () => renameSync(aside, extra) },
      allure: {
        ...peer(['generate', 'results', '--output', 'report']),
        cwd,
        prepare: () => rmSync(join(cwd, 'report'), { recursive: true, force: true }),
        didWork: () => readdirSync(join(cwd, 'report/data/test-results')).length === trials,
      },
      tenth: buildCold(bench, small, trials / 10),
      few: buildCold(bench, first, FEW_RUNS * RUN_TRIALS),
    },
    { warmUp: false },
  );
  const weights = listTrialPages(small).map((page) => weighPage(join(small.root, OUT), page));
  const work = `Cold site build, ${countTrials(trials)}`;
  return [
    ratioRow(`${work}: time`, 's', cold.seconds, ['Allure', allure.seconds], 1),
    limitRow(`${work}: memory`, 'MiB', cold.mebibytes, 500, ['Allure', allure.mebibytes]),
    ratioRow(`Rebuild after ${RUN_TRIALS} more trials`, 's', rebuild.seconds, ['Allure', allure.seconds], 0.15),
    limitRow(`Cold site build, ${FEW_RUNS} runs`, 's', few.seconds, 3),
    ...growthRows('Site', trials / 10, tenth, cold),
    limitRow('The median trial page, gzipped, with styles and scripts', 'kB', median(weights), 60),
  ];
}

export async function measureTranscripts(bench: Bench): Promise<Row[]> {
  const runs = bench.size(20);
  const history = await createHistory(bench, 'transcripts', { transcripts: true });
  await fill(history, runs);
  const subject = buildCold(bench, history, runs * RUN_TRIALS);
  const { transcripts } = await measure(bench, { transcripts: subject }, { warmUp: false });
  const work = `Cold site build, ${countTrials(runs * RUN_TRIALS)} with 1 MB of transcript each: memory`;
  const row = limitRow(work, 'MiB', transcripts.mebibytes, 1024);
  const heaviest = Math.max(...listTrialPages(history).map((page) => weighPage(join(history.root, OUT), page)));
  return [
    { ...row, measured: `${row.measured}, in ${transcripts.seconds.toFixed(1)} s` },
    limitRow('The heaviest of their pages, of 1,000 steps each, gzipped', 'kB', heaviest, 100),
  ];
}

async function fill(history: History, runs: number): Promise<string[]> {
  inform(`Storing ${countTrials(runs * RUN_TRIALS)}.`);
  const folders: string[] = [];
  for (let day = 0; day < runs; day++) folders.push(await history.store(day));
  return folders;
}

function buildCold(bench: Bench, history: History, trials: number): Subject {
  return {
    argv: [...bench.trialbook, 'site'],
    cwd: history.root,
    prepare: () => rmSync(join(history.root, '.trialbook'), { recursive: true, force: true }),
    didWork: () => listTrialPages(history).length === trials,
  };
}

function listTrialPages({ root }: History): string[] {
  return globSync('runs/*/*/*/index.html', { cwd: join(root, OUT) });
}
