import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { basename, join, matchesGlob } from 'node:path';
import { runInNewContext } from 'node:vm';
import { createFolder, createProject } from '../support/project.ts';

/**
 * Plays a GitHub Actions workflow on this machine, each job in a folder and a HOME of its own. `run` steps and `if`
 * conditions are the workflow's own, and ACTIONS stands in for what GitHub provides. `world` has the `origin`
 * repository, the `github` and `secrets` contexts, and `env(job)` for the runner's own variables.
 */
export function playWorkflow(workflow, world) {
  const artifacts = createFolder('artifacts');
  return playAttempt({ ...world, workflow, artifacts, uploads: [], needs: {} }, Object.keys(workflow.jobs));
}

/** As on GitHub, `again` keeps the artifacts, and the results of the jobs before the one that it starts from. */
async function playAttempt(earlier, names) {
  const run = { ...earlier, needs: { ...earlier.needs }, log: '', summary: '' };
  const { jobs } = run.workflow;
  const isReady = (name) =>
    [jobs[name].needs ?? []].flat().every((other) => run.needs[other].result === 'success' && isReady(other));
  for (const name of names) {
    const isWanted = shouldRun(jobs[name].if, isReady(name), run);
    run.needs[name] = isWanted ? await playMatrix(jobs[name], run) : { result: 'skipped', outputs: {} };
  }
  const results = Object.fromEntries(Object.entries(run.needs).map(([name, { result }]) => [name, result]));
  const again = (from, more) => {
    const github = { ...run.github, run_attempt: String(Number(run.github.run_attempt) + 1) };
    const env = (machine) => ({ ...run.env(machine), ...more });
    return playAttempt({ ...run, github, env }, names.slice(names.indexOf(from)));
  };
  return { results, log: run.log, summary: run.summary, artifacts: run.artifacts, again };
}

async function playMatrix(job, run) {
  const [axis] = Object.entries(job.strategy?.matrix ?? {});
  if (!axis) return playJob(job, run);
  const values = evaluate(axis[1].replace(BRACES, ''), run);
  const ends = await Promise.all(values.map((value) => playJob(job, run, { [axis[0]]: value })));
  return ends.find(({ result }) => result !== 'success') ?? ends[0];
}

const BRACES = /^\$\{\{|\}\}$/g;

const ACTIONS = {
  async checkout(inputs, machine, { origin, github }) {
    const depth = inputs['fetch-depth'] === '0' ? [] : ['--depth', '1'];
    await machine.git('clone', ...depth, '--branch', 'main', `file://${origin}`, '.');
    if (github.head_ref) await machine.git('merge', '--no-ff', '--no-edit', `origin/${github.head_ref}`);
  },
  'setup-node'() {},
  'upload-artifact'(inputs, _machine, { artifacts }) {
    if (!existsSync(inputs.path)) return {};
    const filter = (path) => inputs['include-hidden-files'] === 'true' || !basename(path).startsWith('.');
    const name = inputs.archive === 'false' ? basename(inputs.path) : inputs.name;
    if (inputs.overwrite === 'true') rmSync(join(artifacts, name), { recursive: true, force: true });
    if (existsSync(join(artifacts, name))) throw new Error(`An artifact named ${name} already exists`);
    const place = statSync(inputs.path).isFile() ? basename(inputs.path) : '';
    cpSync(inputs.path, join(artifacts, name, place), { recursive: true, filter });
    return { 'artifact-id': name, 'artifact-url': `https://github.test/artifacts/${name}` };
  },
  'download-artifact'(inputs, machine, { artifacts }) {
    const names = inputs.name
      ? [inputs.name]
      : readdirSync(artifacts).filter((name) => matchesGlob(name, inputs.pattern));
    for (const name of names) {
      const folder = inputs.name || inputs['merge-multiple'] === 'true' ? '' : name;
      cpSync(join(artifacts, name), join(inputs.path ?? machine.root, folder), { recursive: true });
    }
  },
  'configure-pages': () => ({ base_path: '/billing' }),
  'upload-pages-artifact'({ name = 'github-pages', path }, _machine, { artifacts, uploads }) {
    uploads.push(name);
    cpSync(path, join(artifacts, name), { recursive: true });
  },
  'deploy-pages'({ artifact_name: name = 'github-pages' }, _machine, { uploads }) {
    const { length } = uploads.filter((other) => other === name);
    if (length !== 1) throw new Error(`${length} artifacts are named ${name}`);
  },
};

async function playJob(job, run, matrix = {}) {
  const machine = createProject();
  // The steps for GitHub's own runners change the system, so they must not run here.
  const runner = { temp: join(machine.temp, 'runner'), environment: 'self-hosted' };
  mkdirSync(runner.temp);
  const scope = { ...run, runner, matrix, steps: {}, root: machine.root };
  const fill = (values = {}) =>
    Object.fromEntries(
      Object.entries(values).map(([key, value]) => [
        key,
        String(value).replace(/\$\{\{(.*?)\}\}/g, (_, expression) => evaluate(expression, scope)),
      ]),
    );
  const provided = ['sha', 'event_name', 'repository', 'api_url', 'server_url', 'run_id', 'run_attempt'].map((key) => [
    `GITHUB_${key.toUpperCase()}`,
    run.github[key],
  ]);
  const base = {
    ...fill(run.workflow.env),
    ...run.env(machine),
    ...Object.fromEntries(provided),
    RUNNER_TEMP: runner.temp,
  };
  scope.env = base;
  let healthy = true;
  for (const step of job.steps) {
    if (!shouldRun(step.if, healthy, scope)) continue;
    if (step.uses) {
      const action = ACTIONS[/^actions\/(.*)@/.exec(step.uses)[1]];
      scope.steps[step.id] = { outputs: await action(fill(step.with), machine, run) };
      continue;
    }
    machine.write({ '../output': '', '../summary': '' });
    const files = {
      GITHUB_OUTPUT: join(machine.root, '../output'),
      GITHUB_STEP_SUMMARY: join(machine.root, '../summary'),
    };
    const shell = ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run];
    const { exitCode, all } = await machine.exec('bash', shell, {
      all: true,
      env: { ...base, ...files, ...fill(step.env) },
    });
    run.log += `$ ${step.name ?? step.run}\n${all}\n`;
    run.summary += machine.read('../summary');
    const outputs = machine.read('../output').split('\n');
    scope.steps[step.id] = { outputs: Object.fromEntries(outputs.map((line) => line.split('='))) };
    healthy &&= exitCode === 0;
  }
  return { result: healthy ? 'success' : 'failure', outputs: fill(job.outputs) };
}

/** A condition that calls no status function holds only if nothing has failed. */
function shouldRun(condition = 'true', healthy, scope) {
  const expression = condition.replace(BRACES, '');
  return (healthy || /always\(|cancelled\(/.test(expression)) && Boolean(evaluate(expression, scope));
}

/** GitHub's expressions read as JavaScript once their paths are looked up. */
function evaluate(expression, scope) {
  const code = expression.replace(/'[^']*'|([a-z]+(?:\.[\w-]+)+)/g, (text, path) =>
    path ? JSON.stringify(path.split('.').reduce((value, key) => value?.[key], scope) ?? '') : text,
  );
  const hashFiles = (glob) => readdirSync(scope.root).find((name) => matchesGlob(name, glob)) ?? '';
  return runInNewContext(code, { always: () => true, cancelled: () => false, fromJSON: JSON.parse, hashFiles });
}
