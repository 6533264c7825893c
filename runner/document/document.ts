import { printParseErrorCode, visit } from 'jsonc-parser';
import { type Diagnostic, error, InputError, type Place, throwIfErrors } from '../common/diagnostic.ts';
import { LIMITS } from '../common/limits.ts';
import { clip, decodeText } from '../common/text.ts';
import type { JsonNode } from './json-node.ts';
import { decodeTyped, readBoundedFile } from './read-file.ts';

const SYNTAX_FAULTS: Record<string, string> = {
  InvalidNumberFormat: 'This is not a number',
  PropertyNameExpected: 'A key in double quotes is missing',
  ValueExpected: 'A value is missing',
  ColonExpected: 'A colon is missing after the key',
  CommaExpected: 'A comma is missing before this',
  CloseBraceExpected: 'A closing "}" is missing',
  CloseBracketExpected: 'A closing "]" is missing',
  EndOfFileExpected: 'There is more text after the end of the document',
  UnexpectedEndOfComment: 'This comment never ends',
  UnexpectedEndOfString: 'This text has no closing quote on its line; write a line break as \\n',
  UnexpectedEndOfNumber: 'This number is incomplete',
  InvalidUnicode: 'This text has a broken \\u escape',
  InvalidEscapeCharacter: 'This text has an unknown escape; write a backslash as \\\\',
  InvalidCharacter: 'This text contains a control character; write a tab as \\t',
};

export interface ReadOptions {
  /** The codes of the two kinds of failure. */
  unreadable?: string;
  syntax?: string;
  /** Let the last of two equal keys win, as the tool that owns the file does. */
  repeats?: boolean;
  /** Read past bytes that are not text, as the tool that owns the file does. */
  lenient?: boolean;
}

/** Reads a JSON file that a person wrote, comments and trailing commas allowed. Throws InputError. */
export function readDocument(file: string, options: ReadOptions = {}): JsonNode {
  const bytes = readBoundedFile(file, LIMITS.documentBytes, options.unreadable ?? 'document-unreadable');
  return parseDocument(file, options.lenient ? decodeText(bytes) : decodeTyped(bytes, file), options);
}

export function parseDocument(file: string, text: string, options: ReadOptions = {}): JsonNode {
  const { syntax: code = 'invalid-json', repeats } = options;
  const open: JsonNode[] = [];
  const duplicates: Diagnostic[] = [];
  let root: JsonNode | undefined;
  let key = { name: '', line: 0, column: 0 };

  const add = (value: JsonNode['value'], line: number, column: number): JsonNode => {
    const parent = open.at(-1);
    const step = Array.isArray(parent?.value) ? String(parent.value.length) : key.name;
    const pointer = parent ? `${parent.at.pointer}/${step.replaceAll('~', '~0').replaceAll('/', '~1')}` : '';
    const node: JsonNode = { value, at: { file, line: line + 1, column: column + 1, pointer } };
    if (Array.isArray(parent?.value)) parent.value.push(node);
    else if (parent?.value instanceof Map) {
      node.keyAt = { file, line: key.line + 1, column: key.column + 1, pointer };
      const earlier = parent.value.get(key.name);
      if (earlier && !repeats) duplicates.push(describeDuplicate(key.name, earlier, node.keyAt));
      parent.value.set(key.name, node);
    } else root = node;
    return node;
  };
  const begin = (value: JsonNode['value'], line: number, column: number): void => {
    if (open.push(add(value, line, column)) <= LIMITS.documentDepth) return;
    const at = { file, line: line + 1, column: column + 1 };
    const message = `The document nests deeper than the limit of ${LIMITS.documentDepth} levels.`;
    throw new InputError(error(code, message, { at, next: 'Flatten it.' }));
  };

  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line, column) => begin(new Map(), line, column),
      onArrayBegin: (_offset, _length, line, column) => begin([], line, column),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty: (name, _offset, _length, line, column) => {
        key = { name, line, column };
      },
      onLiteralValue: (value, _offset, _length, line, column) => void add(value, line, column),
      // Only the first is told: what the parser finds after it is mostly an echo of the same slip.
      onError: (fault, offset, length, line, column) => {
        const message = describeSyntax(printParseErrorCode(fault), text, text.slice(offset, offset + length));
        const at = { file, line: line + 1, column: column + 1 };
        throw new InputError([
          ...duplicates,
          error(code, `${message}.`, { at, next: 'Fix the JSON at that position.' }),
        ]);
      },
    },
    { allowTrailingComma: true },
  );
  throwIfErrors(duplicates);
  return root as JsonNode;
}

function describeDuplicate(name: string, earlier: JsonNode, at: Place): Diagnostic {
  const message = `The key ${JSON.stringify(clip(name, 60))} is already on line ${earlier.keyAt?.line} of this object.`;
  return error('duplicate-key', message, { at, next: 'Keep one of the two.' });
}

function describeSyntax(fault: string, text: string, token: string): string {
  if (text.trim() === '') return 'The file is empty';
  if (token.includes('\0')) return 'The file is not UTF-8, nor UTF-16 with a byte order mark';
  if (token.startsWith('```')) return 'This is the fence of a Markdown code block; remove it and the one at the end';
  if (/^['‘’“”]/.test(token)) return `JSON takes straight double quotes, not ${token[0]}`;
  if (/^[\s\u200b]/.test(token)) return 'There is an unusual space here, such as a no-break space; type a plain one';
  return SYNTAX_FAULTS[fault] ?? `JSON does not allow ${clip(token, 40)} here; keys and text go in double quotes`;
}

/** Where a text stops being strict JSON, which the engine's own message does not always say. */
export function findSyntaxFault(text: string): Pick<Place, 'line' | 'column'> {
  let place = {};
  try {
    const onError = (_fault: number, _offset: number, _length: number, line: number, column: number): never => {
      place = { line: line + 1, column: column + 1 };
      throw new SyntaxError();
    };
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // The first fault ends the search, as does nesting that is too deep for the parser.
  }
  return place;
}

/** A report wraps a scenario's values in levels of its own, so it may be deeper than a scenario. */
export function isTooDeep(value: unknown, left = 2 * LIMITS.documentDepth): boolean {
  if (value === null || typeof value !== 'object') return false;
  return left === 0 || Object.values(value).some((item) => isTooDeep(item, left - 1));
}
