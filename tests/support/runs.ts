import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { createShellProject, scenario } from './project.ts';

export const verdictsOf = (report, name = 'review') => report.scenarios[name].trials.map(({ verdict }) => verdict);

export const runFolder = (project, report) => join(project.root, 'content/runs', report.runId);

export const readStored = (project, report, stored) =>
  readFileSync(join(runFolder(project, report), stored.file), 'utf8');

export function listFiles(folder) {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
}

export const waitFor = (condition) =>
  vi.waitFor(() => expect(condition()).toBeTruthy(), { timeout: 120_000, interval: 10 });

/** A process that has ended but was never reaped does not count. */
export async function isAlive(project, pid) {
  const { stdout } = await project.exec('ps', ['-o', 'state=', '-p', String(pid).trim()]);
  return /^[^Z]/.test(stdout.trim());
}

/**
 * Runs many tiny scenarios in one `eval`. Each case is `{ agent, checks, task, budget }`, where `agent` is a shell script.
 * Returns the project, the result and each case's one trial.
 */
export async function runCases(cases, { files = {}, args = [], env } = {}) {
  const entries = Object.entries(cases);
  const project = createShellProject({
    agent: 'exec sh "$(dirname "$0")/agents/$TRIALBOOK_SCENARIO.sh"',
    scenarios: entries.map(([name, { checks, task, budget }]) =>
      scenario({ name, task, budget, ...(checks && { checks }) }),
    ),
    settings: { budget: { maxSessions: 1000 } },
    files: { ...Object.fromEntries(entries.map(([name, { agent = ':' }]) => [`agents/${name}.sh`, agent])), ...files },
  });
  const result = await project.json(['eval', ...args], { env });
  const trials = Object.fromEntries(
    Object.entries(result.json.scenarios).map(([name, { trials }]) => [name, trials[0]]),
  );
  return { project, result, report: result.json, trials };
}
