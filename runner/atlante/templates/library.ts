import { join } from 'node:path';
import { type Diagnostic, error, InputError, type Place, suggest } from '../../common/diagnostic.ts';
import { findNode, type JsonNode } from '../../document/json-node.ts';
import { extendChain } from '../sources/chain.ts';
import { FIRST_PARTY } from '../sources/packages.ts';
import type { Folder, Resolver } from '../sources/resolver.ts';
import { BUILT_IN_TEMPLATES } from './built-in.ts';
import { createTemplate } from './folder-template.ts';
import { standIn } from './stand-in.ts';
import type { Template } from './template.ts';

/** Loads each template once, with all that its slots name. */
export class Library {
  readonly resolver: Resolver;
  readonly warnings: Diagnostic[] = [];
  readonly #loaded = new Map<string, Template>();

  constructor(resolver: Resolver) {
    this.resolver = resolver;
  }

  load(locator: JsonNode, chain: string[] = []): Template {
    const { at, value } = locator;
    const target = this.resolver.find(locator);
    if (target.kind === 'folder') return this.loadFolder(target, at, chain);
    if (target.kind === 'unavailable') throw describeUnavailable(locator);
    const template = BUILT_IN_TEMPLATES.get(target.path);
    if (template) return template;
    const near = suggest(target.path, [...BUILT_IN_TEMPLATES.keys()]);
    const message = `${JSON.stringify(value)} is not a built-in template, and ${FIRST_PARTY} is not installed.`;
    throw new InputError(error('missing-target', message, { at, next: near }));
  }

  loadFolder(folder: Folder, at: Place, chain: string[] = []): Template {
    const { resolver } = this;
    const known = this.#loaded.get(folder.path);
    if (known) return known;
    const missing = ['template.jsonc', 'template.md'].filter((name) => !resolver.has(folder, name));
    if (missing.length > 0) {
      const next = resolver.has(folder, 'instance.jsonc')
        ? 'It is an instance: use "$instance".'
        : 'A template has both.';
      const message = `${folder.path} has no ${missing.join(' and no ')}, so it is not a template.`;
      throw new InputError(error('missing-target', message, { at, next }));
    }
    const longer = extendChain(chain, join(folder.path, 'template.jsonc'), resolver.home.root, at);
    const { lacking, ...own } = createTemplate({
      folder: folder.path,
      schema: resolver.readDocument(folder, 'template.jsonc', at),
      source: resolver.readText(folder, 'template.md', at),
      loadSlot: (slot) => this.load(findNode(slot, ['template']) ?? slot, longer),
    });
    const template = standIn(own, lacking, folder, (diagnostic) => this.warnings.push(diagnostic));
    this.#loaded.set(folder.path, template);
    return template;
  }
}

export function describeUnavailable({ value, at }: JsonNode): InputError {
  const message = `${JSON.stringify(value)} is in another package, which is not read.`;
  return new InputError(error('package-not-installed', message, { at }));
}
