import { error, InputError } from '../../common/diagnostic.ts';
import { clip } from '../../common/text.ts';
import { type JsonNode, toPlain } from '../../document/json-node.ts';

/** A folder: `path` from the root of the package `name`, or without one, from the file that names it. */
export interface Locator {
  name?: string;
  path: string;
}

const PACKAGE = /^((?:@[a-z0-9][a-z0-9._-]*\/)?[a-z0-9][a-z0-9._-]*)(?:\/(.+))?$/s;
const FILES = /(^|\/)(template\.jsonc|template\.md|instance\.jsonc|atlante\.jsonc?)(\/|$)/;

export function parseLocator(node: JsonNode, code = 'invalid-locator'): Locator {
  const refuse = (fault: string, next: string): InputError => {
    const message = `The locator ${clip(JSON.stringify(toPlain(node)), 100)} ${fault}.`;
    return new InputError(error(code, message, { at: node.at, next }));
  };
  const usage = 'Write a folder as ./path or ../path, or a package as name, @scope/name or @scope/name/path.';
  const text = node.value;
  if (typeof text !== 'string') throw refuse('is not text', usage);
  // Only a relative locator can have been typed the Windows way.
  const path = /^\.\.?\\/.test(text) ? text.replaceAll('\\', '/') : text;
  if (/[\0\\]|\/\//.test(path)) throw refuse('holds a backslash, a NUL or two slashes in a row', usage);
  if (FILES.test(path)) throw refuse('names a file', 'Name the folder that holds it.');
  if (/^\.\.?\//.test(path)) return { path };
  const [, name, subpath] = PACKAGE.exec(path) ?? [];
  if (!name || subpath?.split('/').some((segment) => ['', '.', '..'].includes(segment))) {
    throw refuse('is neither a relative path nor a package', usage);
  }
  return { name, path: subpath ?? '' };
}
