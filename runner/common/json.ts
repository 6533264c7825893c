import { z } from 'zod';

// What a host prints varies with its version, so it is read leniently: a field of the wrong type is an absent one.

export type Fields = Record<string, unknown>;

const lenient = <Output>(schema: z.ZodType<Output>, absent: () => Output): ((value: unknown) => Output) => {
  const parser = schema.catch(absent);
  return (value) => parser.parse(value);
};

export const asFields = lenient<Fields | undefined>(z.record(z.string(), z.unknown()), () => undefined);
export const list = lenient(z.array(z.unknown()), () => []);
export const string = lenient<string | undefined>(z.string().min(1), () => undefined);
export const number = lenient<number | undefined>(z.number().min(0), () => undefined);

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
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
