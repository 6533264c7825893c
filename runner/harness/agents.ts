import { join, posix } from 'node:path';
import { collectErrors, dropRepeats } from '../common/collect-errors.ts';
import { type Diagnostic, error, suggest } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { isWithin } from '../common/safe-path.ts';
import { decodeText } from '../common/text.ts';
import { splitFrontMatter } from '../document/front-matter.ts';
import { membersOf, toPlain } from '../document/json-node.ts';
import { readBoundedFile } from '../document/read-file.ts';
import type { AgentFiles } from '../hosts/definition.ts';
import { findHost, findHostFiles } from '../hosts/registry.ts';
import type { Scenario } from '../project/types.ts';
import type { FileContent } from '../schema/files.ts';
import type { LoadedHarness } from './assemble.ts';
import { findDeclared } from './settings.ts';

type Fields = Record<string, unknown>;

/** Refuses each scenario that the host could not start as written: a missing agent, a subagent, another host's suite. */
export function checkAgents(scenarios: Scenario[], loaded: LoadedHarness, host: string): Diagnostic[] {
  if (!findHost(host)) return scenarios.flatMap(refuseMocks);
  return dropRepeats(
    scenarios.flatMap((scenario) => [...checkSuiteHost(scenario, host), ...checkAgent(scenario, loaded, host)]),
  );
}

/** Whether a session can start with this agent. A host that has no files for agents takes any name. */
export function hasAgent(files: FileContent[], host: string, name: string): boolean {
  return !findHostFiles(host).agents || listAgents(files, host).get(name) === true;
}

/** Each agent that the host would know, and whether a session can start with it. */
export function listAgents(files: FileContent[], host: string): Map<string, boolean> {
  const rules = findHostFiles(host).agents;
  if (!rules) return new Map();
  const agents = new Map(Object.entries(rules.builtIn));
  for (const [name, fields] of files.flatMap((file) => readAgents(file, host, rules))) {
    const mode = rules.readMode(fields);
    if (mode === 'disabled') agents.delete(name);
    else agents.set(name, mode ? mode === 'primary' : (agents.get(name) ?? true));
  }
  return agents;
}

function readAgents(file: FileContent, host: string, { folders, listNames }: AgentFiles): [string, Fields][] {
  const { plugins } = findHostFiles(host);
  const [plugin, part] = plugins && isWithin(plugins, file.path) ? file.path.slice(plugins.length + 1).split('/') : [];
  const folder =
    part === 'agents' ? `${plugins}/${plugin}/agents` : folders.find((place) => isWithin(place, file.path));
  if (!folder || !file.path.endsWith('.md')) {
    const declared = findDeclared([file], host, 'agents').flatMap((node) => [...membersOf(node)]);
    return declared.map(([name, node]) => [name, { ...(toPlain(node) as Fields) }]);
  }
  const { fields = {} } = splitFrontMatter(decodeText(file.content));
  return listNames(file.path.slice(folder.length + 1, -'.md'.length), fields)
    .flatMap((name) => (plugin ? [name, `${plugin}:${name}`] : name))
    .map((name) => [name, fields]);
}

function checkAgent(scenario: Scenario, { harness }: LoadedHarness, host: string): Diagnostic[] {
  const name = scenario.task.agent;
  const rules = findHostFiles(host).agents;
  const { title, lacks } = findHost(host) ?? {};
  if (name !== undefined && lacks?.agent) {
    const details = { at: scenario.locate(['task', 'agent']), next: lacks.agent };
    return [error('host-cannot', `${title} cannot start a session as the agent "${name}".`, details)];
  }
  if (name === undefined || !rules) return [];
  const agents = listAgents([...readFixtureAgents(scenario, host), ...harness.files], host);
  if (agents.get(name)) return [];
  const at = scenario.locate(['task', 'agent']);
  if (agents.has(name)) {
    const next = 'Give it "mode: all" or "mode: primary", or name an agent that calls it.';
    return [error('agent-is-subagent', `"${name}" is a subagent, and a session cannot start with one.`, { at, next })];
  }
  const stray = harness.files.find(({ path }) => posix.basename(path) === `${name}.md`)?.path;
  const choices = [...agents.keys()].filter((other) => agents.get(other)).reverse();
  const next = stray
    ? `${stray} must be in ${rules.folders[0]}/ and ${rules.describeNeeds(name)}.`
    : suggest(name, choices);
  return [error('unknown-agent', `The harness has no agent "${name}" for ${host}.`, { at, next })];
}

function readFixtureAgents({ root, task: { fixture }, fixtureFiles }: Scenario, host: string): FileContent[] {
  if (typeof fixture !== 'string') return [];
  return fixtureFiles
    .filter((path) => findHostFiles(host).agents?.folders.some((folder) => isWithin(folder, path)))
    .flatMap((path) => {
      const content = collectErrors([], () => readBoundedFile(join(root, fixture, path), LIMITS.documentBytes, ''));
      return content ? [{ path, content, executable: false }] : [];
    });
}

function checkSuiteHost({ pack, packHost }: Scenario, host: string): Diagnostic[] {
  if (!packHost || packHost.name === host) return [];
  const message = `The suite of "${pack}" is for ${packHost.name}, not for ${host}.`;
  const next = `Run it with --host ${packHost.name}, or remove it from "include".`;
  return [error('eval-pack-host-incompatible', message, { at: packHost.at, next })];
}

function refuseMocks({ task, locate }: Scenario): Diagnostic[] {
  if (!task.mcp) return [];
  const next = 'Run this scenario on a built-in host, or stand in for a program with task.stubs.';
  return [error('host-cannot', 'A command host cannot be given MCP servers.', { at: locate(['task', 'mcp']), next })];
}
