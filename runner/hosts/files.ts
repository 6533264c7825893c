import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { EnvironmentError, error } from '../common/diagnostic.ts';
import { ignoreFailure } from '../common/failures.ts';
import { type Fields, fields } from '../common/json.ts';
import { LIMITS } from '../common/limits.ts';
import { decodeText } from '../common/text.ts';

/** Undefined unless it is a readable regular file of a sensible size. A FIFO would hang the run. */
export function readSmallFile(path: string): Buffer | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LIMITS.documentBytes ? readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** What can be made of a host's JSON or JSONC file. The host itself reports mistakes in it. */
export function readFields(path: string): Fields {
  const content = readSmallFile(path);
  return parseFields(content && decodeText(content));
}

export function parseFields(text = '', errors: ParseError[] = []): Fields {
  return fields(ignoreFailure(() => parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true })));
}

/** The user's own settings. A broken file is refused, since ignoring it could change the provider or the model. */
export function readUserSettings(file: string): Fields {
  const text = decodeText(readSmallFile(file) ?? Buffer.alloc(0));
  const errors: ParseError[] = [];
  const settings = parseFields(text, errors);
  if (!errors[0]) return settings;
  const lines = text.slice(0, errors[0].offset).split('\n');
  const at = { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
  const message = `The host's settings are not valid JSON (${printParseErrorCode(errors[0].error)}).`;
  const next = 'Correct the file: trials take their provider and default model from it.';
  throw new EnvironmentError(error('eval-host-settings', message, { at, next }));
}

/** The wanted variables of a `.env` file. */
export function parseVariables(
  content: Buffer | undefined,
  isWanted: (name: string) => boolean,
): Record<string, string> {
  const variables = Object.entries(parseEnv(decodeText(content ?? Buffer.alloc(0))));
  return Object.fromEntries(variables.flatMap(([name, value]) => (isWanted(name) && value ? [[name, value]] : [])));
}

/** Pairs of a link's path and the user's file or folder that it stands for. */
export type Links = [link: string, target: string][];

/** macOS looks for the Keychain below HOME. The links are relative to a session's. */
export function linkKeychain(): Links {
  return ['Library/Keychains', 'Library/Preferences/com.apple.security.plist'].map((path) => [
    path,
    join(homedir(), path),
  ]);
}

/** Lets a session use the user's files in place. Returns the function that takes the links away again. */
export function placeLinks(links: Links): () => void {
  const placed = links.filter(([, target]) => existsSync(target));
  for (const [link, target] of placed) {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  }
  return () => {
    for (const [link] of placed) ignoreFailure(() => lstatSync(link).isSymbolicLink() && rmSync(link));
  };
}
