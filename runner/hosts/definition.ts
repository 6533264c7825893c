import type { Diagnostic } from '../common/diagnostic.ts';
import type { Adapter } from './adapter.ts';
import type { HostRequest } from './host.ts';
import type { PastFormat } from './past/format.ts';

/** All that Trialbook knows of one built-in host. `registry.ts` lists them, so keep slow imports inside `open`. */
export interface HostDefinition {
  /** For `--host`. */
  name: string;
  title: string;
  /** The names of its program. The first that is on PATH is run. */
  programs: string[];
  /** The supported versions, as a semver range and in words. */
  versions: { range: string; words: string };
  /** The command that installs it. */
  install: string;
  /** The variables that configure it, which a setup command does not get. */
  variables?: RegExp;
  files: Partial<HostFiles>;
  /** What it cannot do, each with what to do instead. Whatever needs one is refused before any session. */
  lacks?: {
    /** Starting a session as `task.agent`. */
    agent?: string;
    /** Reporting a cost in money. */
    cost?: string;
    /** Tools, by their common names. */
    tools?: Record<string, string>;
  };
  /** Variables for every start of its program, `--version` too. `scratch` lasts as long as the run. */
  prepareEnvironment?(scratch: string): Record<string, string>;
  /** What this version would not read of a harness with these paths. */
  checkHarness?(version: string, paths: string[]): Diagnostic[];
  /** How it keeps the user's own sessions. */
  loadPast?(): Promise<PastFormat>;
  /** Checks the sign-in and the model, and refuses with the remedy if no trial could run. */
  open(request: HostRequest, installation: Installation): Promise<Adapter>;
}

export interface Installation {
  program: string;
  version: string;
  /** From `prepareEnvironment`. */
  env?: Record<string, string>;
}

/** Where a host looks in a project, and what it has without one. */
export interface HostFiles {
  /** The files and folders that show that a project uses this host. */
  own: string[];
  /** At the root and in subfolders. */
  instructions: string[];
  /** Those of `instructions` that it reads only in a folder that has none of the others. */
  fallbacks: string[];
  /** If the root has one of the others, it reads no fallback in any folder. */
  rootDecides: boolean;
  rules: string[];
  /** The rules and skills that it also finds in a subfolder, once it reads a file there. */
  nested: string[];
  /** What it does not read in a project, but would in a trial. */
  unread: string[];
  skills: string[];
  /** It finds a skill at any depth below those folders, and not only right below them. */
  deepSkills: boolean;
  /** Folders where people put its skills by mistake. */
  misplacedSkills: string[];
  /** Where a trial has the harness's plugins, each in a folder of its name. Absent if it loads none. */
  plugins?: string;
  agents?: AgentFiles;
  settings?: SettingsFiles;
  /** What counts only when listed, each with what it is, and whether the host starts it or the programs that it declares. */
  optional: [path: string, what: string, runs?: 'runs'][];
}

export interface AgentFiles {
  folders: string[];
  /** The host's own agents, and whether a session can start with each. */
  builtIn: Record<string, boolean>;
  /** The names that a Markdown file gives its agent. `stem` is its path in the folder, without `.md`. */
  listNames(stem: string, fields: Record<string, unknown>): string[];
  /** Undefined leaves an agent of that name as it was. A new one can then start a session. */
  readMode(fields: Record<string, unknown>): 'primary' | 'subagent' | 'disabled' | undefined;
  /** What a file must do to define an agent, as it follows "must". */
  describeNeeds(name: string): string;
}

/** JSON files that may declare parts of a harness beside other settings. */
export interface SettingsFiles {
  paths: string[];
  /** The top-level keys that belong to the harness. */
  keys: string[];
  /** Where they list further instructions, further folders of skills, and agents by name. */
  instructions: string[][];
  skills: string[][];
  agents: string[][];
  /** How a value names a file that stands for it. The first group is the path. */
  reference?: RegExp;
  /** The instructions that they list may import others. */
  imports?: boolean;
  /** Those instructions are names of files, which the host looks for in every folder. */
  inEachFolder?: boolean;
}
