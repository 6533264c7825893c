import type { FileContent } from '../../schema/files.ts';
import type { NativeHost } from '../hosts.ts';
import type { Identity, Prompt } from '../render/prompt.ts';
import type { Sources } from '../sources/sources.ts';

export type NativeFile = Identity & FileContent;

/** A prompt as the file that a host reads, byte for byte in Atlante's layout. */
export function toNativeFile(prompt: Prompt, host: NativeHost, outDirs: Sources['outDirs']): NativeFile {
  const { kind, id, description, text } = prompt;
  const folder = host === 'opencode' ? outDirs[kind] : `.claude/${kind}s`;
  const name = host === 'opencode' && kind === 'agent' ? '' : `name: ${JSON.stringify(id)}\n`;
  const content = Buffer.from(`---\n${name}description: ${JSON.stringify(description)}\n---\n${text}`);
  return { kind, id, path: `${folder}/${id}${kind === 'agent' ? '.md' : '/SKILL.md'}`, content, executable: false };
}

export function isSame(a: Identity, b: Identity): boolean {
  return a.kind === b.kind && a.id === b.id;
}
