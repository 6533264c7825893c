import { join, posix } from 'node:path';
import { attempt, dropRepeats } from '../project/attempt.ts';
import type { Scenario } from '../project/types.ts';
import { isNativeHost, type NativeHost } from '../schema/atlante.ts';
import { type Diagnostic, error, suggest } from '../schema/diagnostic.ts';
import type { FileContent } from '../schema/files.ts';
import { findNode, membersOf, toPlain } from '../schema/json-node.ts';
import { LIMITS } from '../schema/limits.ts';
import { readBoundedFile } from '../schema/read-file.ts';
import { isWithin } from '../schema/safe-path.ts';
import { decodeText } from '../schema/text.ts';
import type { LoadedHarness } from './assemble.ts';
import { CONVENTIONS, OPENCODE_CONFIGS } from './conventions.ts';
import { splitFrontMatter } from './front-matter.ts';
import { parseConfig } from './opencode-config.ts';

type Fields = Record<string, unknown>;

/** Refuses each scenario that the host could not start as written: a missing agent, a subagent, another host's suite. */
export function checkAgents(scenarios: Scenario[], loaded: LoadedHarness, host: string): Diagnostic[] {
  if (!isNativeHost(host)) return [];
  return dropRepeats(
    scenarios.flatMap((scenario) => [...checkSuiteHost(scenario, host), ...checkAgent(scenario, loaded, host)]),
  );
}

/** Whether a session can start with this agent. A command host takes any name. */
export function hasAgent(loaded: LoadedHarness, host: string, name: string): boolean {
  return !isNativeHost(host) || listAgents(loaded.harness.files, host).get(name) === true;
}

/** Each agent that the host would know, and whether a session can start with it. */
export function listAgents(files: FileContent[], host: NativeHost): Map<string, boolean> {
  const agents = new Map(CONVENTIONS[host].ownAgents);
  for (const [name, { mode, disable, disabled }] of files.flatMap((file) => readAgents(file, host))) {
    const isPrimary = mode === undefined ? (agents.get(name) ?? true) : mode !== 'subagent';
    if (host === 'opencode' && (disable ?? disabled) === true) agents.delete(name);
    else agents.set(name, host !== 'opencode' || isPrimary);
  }
  return agents;
}

function readAgents(file: FileContent, host: NativeHost): [string, Fields][] {
  if (host === 'opencode' && OPENCODE_CONFIGS.includes(file.path)) {
    const document = attempt([], () => parseConfig(file));
    const declared = ['agent', 'agents'].flatMap((key) => [...membersOf(findNode(document, [key]))]);
    return declared.map(([name, node]) => [name, { ...(toPlain(node) as Fields) }]);
  }
  const folder = CONVENTIONS[host].agents.find((place) => isWithin(place, file.path));
  if (!folder || !file.path.endsWith('.md')) return [];
  const { fields = {} } = splitFrontMatter(decodeText(file.content));
  // Claude Code goes by the front matter, and skips a file that lacks it.
  if (host !== 'opencode') return fields.name && fields.description ? [[String(fields.name), fields]] : [];
  // OpenCode goes by the file's name, though version 1 prefers a declared one.
  const declared = typeof fields.name === 'string' ? [fields.name] : [];
  return [file.path.slice(folder.length + 1, -'.md'.length), ...declared].map((name) => [name, fields]);
}

function checkAgent(scenario: Scenario, { harness }: LoadedHarness, host: NativeHost): Diagnostic[] {
  const name = scenario.task.agent;
  if (name === undefined) return [];
  const agents = listAgents([...readFixtureAgents(scenario, host), ...harness.files], host);
  if (agents.get(name)) return [];
  const at = scenario.locate(['task', 'agent']);
  if (agents.has(name)) {
    const next = 'Give it "mode: all" or "mode: primary", or name an agent that calls it.';
    return [error('agent-is-subagent', `"${name}" is a subagent, and a session cannot start with one.`, { at, next })];
  }
  const stray = harness.files.find(({ path }) => posix.basename(path) === `${name}.md`)?.path;
  const [home = ''] = CONVENTIONS[host].agents;
  const needs = host === 'opencode' ? 'not be disabled' : `have "name: ${name}" and a description in its front matter`;
  const choices = [...agents.keys()].filter((other) => agents.get(other)).reverse();
  const next = stray ? `${stray} must lie in ${home}/ and ${needs}.` : suggest(name, choices);
  return [error('unknown-agent', `The harness has no agent "${name}" for ${host}.`, { at, next })];
}

function readFixtureAgents({ root, task: { fixture }, fixtureFiles }: Scenario, host: NativeHost): FileContent[] {
  if (typeof fixture !== 'string') return [];
  return fixtureFiles
    .filter((path) => CONVENTIONS[host].agents.some((folder) => isWithin(folder, path)))
    .flatMap((path) => {
      const content = attempt([], () => readBoundedFile(join(root, fixture, path), LIMITS.documentBytes, ''));
      return content ? [{ path, content, executable: false }] : [];
    });
}

function checkSuiteHost({ pack, packHost }: Scenario, host: NativeHost): Diagnostic[] {
  if (!packHost || packHost.name === host) return [];
  const message = `The suite of "${pack}" is for ${packHost.name}, not for ${host}.`;
  const next = `Run it with --host ${packHost.name}, or remove it from "include".`;
  return [error('eval-pack-host-incompatible', message, { at: packHost.at, next })];
}
