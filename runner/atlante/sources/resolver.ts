import { dirname, join, relative, resolve } from 'node:path';
import { error, InputError, type Place, suggestNear } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { isWithin } from '../../common/safe-path.ts';
import { findRealPath, inspect, listAlternatives, stampPath } from '../../disk/disk.ts';
import { readDocument } from '../../document/document.ts';
import { findText, type JsonNode } from '../../document/json-node.ts';
import { decodeTyped, readBoundedFile } from '../../document/read-file.ts';
import { parseLocator } from './locator.ts';
import { FIRST_PARTY, findInstalled, listAncestors, readPackage, requireInstalled, requirePack } from './packages.ts';

/** A real folder that a locator led to. Nothing that it names may leave `root`, its project or package. */
export interface Folder {
  kind: 'folder';
  path: string;
  root: string;
}

/** A place in a package that is not there to read: `@atlante/pack` when not installed, or any other when sealed. */
export interface Outside {
  kind: 'built-in' | 'unavailable';
  path: string;
}

export interface ResolverOptions {
  /** Find packages as this project does; for a copy of it that has none installed. */
  original?: string;
  /** Read nothing outside the root. */
  sealed?: boolean;
}

/** Follows locators and reads what they lead to. It runs no code and installs nothing. */
export class Resolver {
  readonly home: Folder;
  /** Every path that was read or looked for, with its stamp just before, for `build --watch`. */
  readonly touched = new Map<string, string>();
  /** The locators that led outside, as written. */
  readonly outside = new Set<string>();
  readonly #options: ResolverOptions;
  readonly #documents = new Map<string, JsonNode>();
  readonly #roots = new Map<string, string>();

  constructor(root: string, options: ResolverOptions = {}) {
    this.home = { kind: 'folder', path: root, root };
    this.#options = options;
  }

  find(node: JsonNode): Folder | Outside {
    const { name, path } = parseLocator(node);
    const from = dirname(node.at.file);
    const owner = this.#roots.get(node.at.file) ?? this.home.root;
    if (name === undefined) return this.#enter(node, from, path, owner);
    const self = listAncestors(from).find(
      (folder) => isWithin(owner, folder) && findText(readPackage(folder), ['name']) === name,
    );
    if (self) return this.#enter(node, self, path, owner);
    const root = this.#options.sealed ? undefined : this.#findPackage(name, owner, node.at);
    if (root) return this.#enter(node, root, path, root);
    this.outside.add(String(node.value));
    return { kind: name === FIRST_PARTY ? 'built-in' : 'unavailable', path };
  }

  has(folder: Folder, name: string): boolean {
    this.#touch(join(folder.path, name));
    return inspect(join(folder.path, name)) !== undefined;
  }

  readDocument(folder: Folder, name: string, at?: Place): JsonNode {
    const file = this.#contain(folder, name, at);
    const syntax = at ? 'malformed-jsonc' : 'invalid-json';
    const document = this.#documents.get(file) ?? readDocument(file, { syntax });
    this.#documents.set(file, document);
    this.#roots.set(file, folder.root);
    return document;
  }

  readText(folder: Folder, name: string, at: Place): string {
    const file = this.#contain(folder, name, at);
    return decodeTyped(readBoundedFile(file, LIMITS.documentBytes, 'document-unreadable'), file);
  }

  #touch(...paths: string[]): void {
    for (const path of paths) if (!this.touched.has(path)) this.touched.set(path, stampPath(path));
  }

  #contain(folder: Folder, name: string, at?: Place): string {
    const file = join(folder.path, name);
    const real = findRealPath(file) ?? file;
    this.#touch(file, real);
    if (isWithin(folder.root, real)) return file;
    const details = { at: at ?? { file }, next: 'Replace the link with the file itself.' };
    throw new InputError(error('unsafe-path', `${file} is a link that leaves ${folder.root}.`, details));
  }

  #enter(node: JsonNode, from: string, path: string, root: string): Folder {
    const refuse = (code: string, fault: string, next: string): InputError =>
      new InputError(error(code, `${JSON.stringify(node.value)} ${fault}.`, { at: node.at, next }));
    const wanted = resolve(from, path);
    this.#touch(wanted);
    const real = findRealPath(wanted);
    if (!isWithin(root, real ?? wanted)) {
      const fault = `leaves its ${root === this.home.root ? 'project' : 'package'}`;
      throw refuse('unsafe-path', fault, `Move the folder into ${root}, or install it as a package.`);
    }
    if (!real) {
      const prefix = String(node.value).slice(0, String(node.value).length - path.length);
      const others = listAlternatives(from, path).map((other) => prefix + other);
      throw refuse(
        'missing-target',
        'does not exist',
        suggestNear(String(node.value), others) ?? 'Create that folder.',
      );
    }
    if (!inspect(real)?.isDirectory()) throw refuse('wrong-target-type', 'is not a folder', 'Name a folder.');
    return { kind: 'folder', path: real, root };
  }

  #findPackage(name: string, owner: string, at: Place): string | undefined {
    const { original = this.home.root } = this.#options;
    const isCopy = original !== this.home.root && isWithin(this.home.root, owner);
    const from = isCopy ? join(original, relative(this.home.root, owner)) : owner;
    this.#touch(join(owner, 'package.json'), join(owner, 'node_modules', name, 'package.json'));
    const found = findInstalled(name, from) ?? (name === FIRST_PARTY ? findInstalled(name, original) : undefined);
    if (name !== FIRST_PARTY) requireInstalled(name, found, [owner, from], owner === this.home.root, at);
    if (!found) return undefined;
    requirePack(found, name, at);
    // A workspace package that lies in the project is part of the copy, and the copy's version is the one meant.
    const inner = relative(original, found);
    const isInner = isWithin(original, found) && !inner.split('/').includes('node_modules');
    const copy = isInner ? findRealPath(join(this.home.root, inner)) : undefined;
    return copy && isWithin(this.home.root, copy) ? copy : found;
  }
}
