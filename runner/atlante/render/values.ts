import { type Diagnostic, error, InputError, type Place, suggest } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { clip } from '../../common/text.ts';
import { type JsonNode, membersOf } from '../../document/json-node.ts';

const REFERENCE = /\{\{\s*(values(?![\w$-])[^{}]*)\}\}/g;
const NAME = /^values\.([A-Za-z_$][\w$-]*)\s*$/;
const FOLDER_NAME = 'sys.cwd.basename';

/** The texts of a `values` map, with the one system value filled in. */
export function readValues(node: JsonNode | undefined, folderName: string, faults: Diagnostic[]): Map<string, string> {
  const values = new Map<string, string>();
  for (const [name, { value, at }] of membersOf(node)) {
    if (value === null) continue;
    if (typeof value !== 'string') {
      faults.push(
        error('non-string-value', `The value "${name}" is not text.`, { at, next: 'Put it in double quotes.' }),
      );
    }
    const text = String(value).replace(/\{\{(sys\.[^{}]*)\}\}/g, (written, variable) => {
      if (variable === FOLDER_NAME) return folderName;
      const next = `The only one is {{${FOLDER_NAME}}}.`;
      faults.push(error('unknown-system-variable', `${clip(written, 60)} is not a system value.`, { at, next }));
      return written;
    });
    values.set(name, text);
  }
  return values;
}

/** Fills `{{values.name}}` into texts and keys, in one pass: what is inserted is not scanned again. */
export function substituteValues(root: JsonNode, values: Map<string, string>, faults: Diagnostic[]): JsonNode {
  const refuse = (message: string, at: Place, next: string): void => {
    faults.push(error('invalid-value-reference', message, { at, next }));
  };
  // One value or instance may be used many times over, so a small source can mean a huge input.
  let size = 0;
  const count = (length: number): void => {
    size += length;
    if (size <= LIMITS.documentBytes) return;
    const message = `With its values and instances, this input is over ${LIMITS.documentBytes / 2 ** 20} MiB.`;
    throw new InputError(error('invalid-resolved-input', message, { at: root.at, next: 'Make it smaller.' }));
  };
  const fill = (text: string, at: Place): string => {
    count(text.length);
    return text.replace(REFERENCE, (written, inner: string) => {
      const name = NAME.exec(inner)?.[1];
      const value = name && values.get(name);
      count(value?.length ?? 0);
      if (name === undefined) refuse(`${clip(written, 60)} does not name a value.`, at, 'Write {{values.name}}.');
      else if (value !== undefined) return value;
      else refuse(`There is no value "${name}".`, at, suggest(name, [...values.keys()]) ?? 'Add it to "values".');
      return written;
    });
  };
  const visit = (node: JsonNode): JsonNode => {
    const { value, at } = node;
    count(1);
    if (typeof value === 'string') return { ...node, value: fill(value, at) };
    if (Array.isArray(value)) return { ...node, value: value.map(visit) };
    if (!(value instanceof Map)) return node;
    const members = new Map<string, JsonNode>();
    for (const [written, member] of value) {
      const place = member.keyAt ?? member.at;
      const key = fill(written, place);
      if (members.has(key)) refuse(`Two keys become "${clip(key, 60)}".`, place, 'Rename one of them.');
      members.set(key, visit(member));
    }
    return { ...node, value: members };
  };
  return visit(root);
}
