// `npm run demo` tells a story with the example: real OpenCode, the scripted model, and a harness that changes.
// The story picks the samples, so the changes cause nothing.
// Two experiments on examples/simulated follow, whose host is a random draw and is labelled so.
// It works in a temporary copy. Its arguments go to `trialbook site`, so `npm run demo -- --serve` shows the result.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { applyEdits, modify } from 'jsonc-parser';
import { inform, styled } from '../runner/cli/terminal.ts';
import { PACKAGE_ROOT } from '../runner/common/version.ts';

interface Chapter {
  label: string;
  /** The reviewer's instructions; absent when they stay as they were. */
  sections?: Record<string, string[]>[];
  /** What the scripted model plays in each scenario, a sample for each trial. */
  samples: string[];
  scenario?: string;
}

const [PASS, MISS, EDIT] = ['pass-thorough', 'fail-missed', 'fail-edited'];
const READ = 'Read the written rules before the code';
const NAME = 'Name the function and the field at fault';
const SHOW = 'Give one input, with the result that it gets and the result that it should get';
const LEAVE = { invariants: ['Leave the code under review as it is'] };

const STORY: Chapter[] = [
  { label: 'first draft', sections: [{ responsibilities: [NAME] }], samples: [EDIT, MISS, EDIT] },
  { label: 'forbid edits', sections: [{ responsibilities: [NAME] }, LEAVE], samples: [PASS, MISS, PASS] },
  { label: 'spot check', samples: [PASS, PASS], scenario: 'invoice-review' },
  { label: 'rules first', sections: [{ responsibilities: [READ, NAME, SHOW] }, LEAVE], samples: [PASS, PASS, PASS] },
  { label: 'fewer words', sections: [{ responsibilities: [NAME, 'Be brief'] }], samples: [PASS, MISS, EDIT] },
];

const AUTHOR = ['-c', 'user.name=Demo', '-c', 'user.email=demo@example.org'];
const MAIN = join(PACKAGE_ROOT, 'runner/cli/main.ts');
const RESULT = join(PACKAGE_ROOT, '.trialbook/demo');

const scratch = mkdtempSync(join(tmpdir(), 'trialbook-demo-'));
const project = join(scratch, 'billing');
// Nothing of the user's own hosts or git is needed, so none of it can change the story.
const env = {
  PATH: [dirname(process.execPath), join(PACKAGE_ROOT, 'node_modules/.bin'), process.env.PATH].join(':'),
  HOME: join(scratch, 'home'),
  TERM: process.env.TERM,
};
const inProject = execa({ cwd: project, env, extendEnv: false });

// Ctrl-C reaches the command that is running, whose end then unwinds this script.
process.on('SIGINT', () => {});
try {
  mkdirSync(env.HOME);
  copy(PACKAGE_ROOT, project, ['atlante.jsonc', 'trialbook.jsonc', 'eval', 'content/packs']);
  writeFileSync(join(project, '.gitignore'), '/.*/\n/content/\n');
  await inProject`git init --quiet`;
  for (const chapter of STORY) await tell(chapter);
  await experiment();
  rmSync(RESULT, { recursive: true, force: true });
  copy(project, RESULT, ['atlante.jsonc', 'trialbook.jsonc', 'eval', 'content']);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
const site = await execa(
  process.execPath,
  [MAIN, 'site', RESULT, '--out', join(RESULT, 'site'), ...process.argv.slice(2)],
  {
    stdio: 'inherit',
    reject: false,
  },
);
process.exitCode = site.exitCode ?? 1;

async function tell({ label, sections, samples, scenario }: Chapter): Promise<void> {
  inform('', styled('bold', `Demo: ${label}`));
  if (sections) {
    const file = join(project, 'atlante.jsonc');
    const text = readFileSync(file, 'utf8');
    writeFileSync(file, applyEdits(text, modify(text, ['agents', 'reviewer', 'sections'], sections, {})));
    await inProject`git add --all`;
    await inProject`git ${AUTHOR} commit --quiet --message ${label}`;
    await trialbook(['build'], 0);
  }
  const model = `scripted/${samples.join(',')}`;
  const flags = ['--label', label, '--model', model, '--trials', String(samples.length)];
  await trialbook(
    ['eval', ...flags, ...(scenario ? ['--scenario', scenario] : [])],
    Number(samples.some((name) => name !== PASS)),
  );
}

/** Both arms take a commit's harness, which keeps them out of the story's history. */
async function experiment(): Promise<void> {
  const folder = join(scratch, 'ledger');
  cpSync(join(PACKAGE_ROOT, 'examples/simulated'), folder, { recursive: true });
  const git = inProject({ cwd: folder });
  await git`git init --quiet`;
  await git`git add --all`;
  await git`git ${AUTHOR} commit --quiet --message start`;
  const flags = [folder, '--out', join(project, 'content/runs'), '--max-sessions', '800', '--label', 'Simulated'];
  const cuts = ['Role', 'Layout', 'Style', 'History', 'Communication'].map((heading) => `without=AGENTS.md#${heading}`);
  inform('', styled('bold', 'Demo: simulated experiments'));
  const arms = ['--arm', 'name=full,harness=HEAD', '--arm', `name=short,harness=HEAD,${cuts.join(',')}`];
  await trialbook(['eval', ...flags, '--until-settled', ...arms], 0, 1);
  await trialbook(['ablate', ...flags], 0);
}

/** Failing trials are part of the story. Another exit status than the expected one ends it. */
async function trialbook(args: string[], ...expected: number[]): Promise<void> {
  const { exitCode = 1 } = await inProject(process.execPath, [MAIN, ...args], { stdio: 'inherit', reject: false });
  if (expected.includes(exitCode)) return;
  rmSync(scratch, { recursive: true, force: true });
  process.exit(exitCode || 1);
}

function copy(from: string, to: string, paths: string[]): void {
  for (const path of paths.filter((name) => existsSync(join(from, name)))) {
    cpSync(join(from, path), join(to, path), { recursive: true });
  }
}
