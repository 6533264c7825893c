import { relative } from 'node:path';
import { compile } from '../../runner/atlante/render/compile.ts';
import { throwIfErrors } from '../../runner/common/diagnostic.ts';
import { validateProject } from '../../runner/harness/validate.ts';
import { loadProject } from '../../runner/project/load.ts';
import { createProject } from '../support/project.ts';

export const $schema = 'https://atlante.sh/schema/v0.2/schema.json';

export const REVIEWER = { description: 'Reviews.', identity: 'You review code.' };

/** A project whose atlante.jsonc is `document`. */
export function createAtlante(document, files = {}) {
  return createProject({ 'atlante.jsonc': { $schema, ...document }, ...files });
}

/** The files of the pack `name` in `folder`, which is where npm would install it unless given. */
export function pack(name, files, { folder = `node_modules/${name}`, ...manifest } = {}) {
  const all = { 'package.json': { name, version: '1.0.0', atlante: { format: 1 }, ...manifest }, ...files };
  return Object.fromEntries(Object.entries(all).map(([path, content]) => [`${folder}/${path}`, content]));
}

export function dependOn(...names) {
  return { 'package.json': { devDependencies: Object.fromEntries(names.map((name) => [name, '*'])) } };
}

export function template(folder, source, schema = { type: 'object' }) {
  return { [`${folder}/template.md`]: source, [`${folder}/template.jsonc`]: schema };
}

/** The rendered prompts by id. */
export async function render({ root }) {
  const { prompts, diagnostics } = compile((await loadProject(root)).sources, 'here');
  throwIfErrors(diagnostics);
  return Object.fromEntries(prompts.map((prompt) => [prompt.id, prompt]));
}

/** What `validate` finds, each as `code file#pointer`. */
export async function listFindings({ root }) {
  return (await validateProject(root)).diagnostics.map((diagnostic) => summarize(diagnostic, root));
}

export async function findDiagnostics({ root }) {
  return (await validateProject(root)).diagnostics;
}

function summarize({ code, at }, root) {
  return at ? `${code} ${relative(root, at.file)}#${at.pointer ?? ''}` : code;
}

/** The diagnostics that a call is refused with. */
export async function catchRefusal(call) {
  try {
    await call();
  } catch (thrown) {
    if (thrown.diagnostics) return thrown.diagnostics;
    throw thrown;
  }
  throw new Error('The call was not refused.');
}
