// What a host prints varies with its version, so it is read leniently: a field of the wrong type is an absent one.

import { ignoreFailure } from './failures.ts';

export type Fields = Record<string, unknown>;

export function asFields(value: unknown): Fields | undefined {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : undefined;
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function string(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function number(value: unknown): number | undefined {
  return typeof value === 'number' && value >= 0 && value < Number.POSITIVE_INFINITY ? value : undefined;
}

/** As people and other tools write it, in quotation marks or not. */
export function readBoolean(value: unknown): boolean | undefined {
  const word = String(value).trim();
  return /^(true|yes|1)$/i.test(word) ? true : /^(false|no|0)$/i.test(word) ? false : undefined;
}

export function parseJson(text: string): unknown {
  return ignoreFailure(() => JSON.parse(text));
}

/** The object at `path` below `value`, or an empty one. */
export function fields(value: unknown, ...path: string[]): Fields {
  return path.reduce((at, key) => asFields(at[key]) ?? {}, asFields(value) ?? {});
}

export function strings(value: unknown): string[] {
  return list(value).flatMap((item) => string(item) ?? []);
}

export function pick(source: Fields, keys: string[]): Fields {
  return Object.fromEntries(Object.entries(source).filter(([key]) => keys.includes(key)));
}

/** The text of a message's content, which is a string or a list of blocks. */
export function contentText(content: unknown): string {
  return (
    string(content) ??
    list(content)
      .flatMap((block) => string(fields(block).text) ?? [])
      .join('\n')
  );
}
