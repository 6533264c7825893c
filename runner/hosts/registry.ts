import { claudeCode } from './claude/definition.ts';
import { codex } from './codex/definition.ts';
import { copilot } from './copilot/definition.ts';
import type { HostDefinition, HostFiles } from './definition.ts';
import { gemini } from './gemini/definition.ts';
import { openCode } from './opencode/definition.ts';

/** Where nothing else decides between them, the first is chosen. */
export const HOSTS: HostDefinition[] = [openCode, claudeCode, codex, gemini, copilot];

export const HOST_NAMES = HOSTS.map(({ name }) => name);

const NO_FILES: HostFiles = {
  own: [],
  instructions: [],
  fallbacks: [],
  rootDecides: false,
  rules: [],
  nested: [],
  unread: [],
  skills: [],
  deepSkills: false,
  misplacedSkills: [],
  optional: [],
};

/** Undefined for a command host. */
export function findHost(name: string): HostDefinition | undefined {
  return HOSTS.find((host) => host.name === name);
}

/** A command host reads only what `harness.files` lists. */
export function findHostFiles(name: string): HostFiles {
  return { ...NO_FILES, ...findHost(name)?.files };
}

export function isHostVariable(name: string): boolean {
  return HOSTS.some(({ variables }) => variables?.test(name));
}

/** The host that takes a plugin whole. */
export const PLUGIN_HOST: string = claudeCode.name;
