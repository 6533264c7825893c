import { createRequire } from 'node:module';
import { join } from 'node:path';
import { error, InputError, messageOf, type Place } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { clip } from '../../common/text.ts';
import type { JsonNode } from '../../document/json-node.ts';
import { HELPERS } from './helpers.ts';
import { compileInputSchema, SLOT_KEYWORD } from './input-schema.ts';
import { findSlotSites, findSlotValues, namePartial, replaceSlots } from './slots.ts';
import type { Slot, Template } from './template.ts';

export interface TemplateFiles {
  folder: string;
  schema: JsonNode;
  source: string;
  /** The template that a slot of the schema names. */
  loadSlot(slot: JsonNode): Template;
}

const require = createRequire(import.meta.url);

/**
 * A template of a project or a pack, with the helpers that it calls and Trialbook is `lacking`. Ajv and Handlebars load
 * here, so only projects with such templates wait.
 */
export function createTemplate({ folder, schema, source, loadSlot }: TemplateFiles): Template & { lacking: string[] } {
  const guard = <Result>(code: string, place: Place, work: () => Result): Result => {
    try {
      return work();
    } catch (thrown) {
      throw thrown instanceof InputError ? thrown : describeFailure(code, place, thrown);
    }
  };
  const inSchema = <Result>(work: () => Result): Result => guard('invalid-template-schema', schema.at, work);
  const inSource = <Result>(work: () => Result): Result =>
    guard('template-render-failed', { file: join(folder, 'template.md') }, work);

  const children: Template[] = [];
  const plain = replaceSlots(schema, (slot) => ({ [SLOT_KEYWORD]: children.push(loadSlot(slot)) - 1 }));
  const slots = inSchema(() => findSlotSites(schema)).map(({ path, node }) => ({ path, template: loadSlot(node) }));
  const check = inSchema(() => {
    if (!(schema.value instanceof Map)) throw new Error('A template needs a JSON Schema, which is an object');
    return compileInputSchema(plain as object, children);
  });
  const handlebars = (require('handlebars') as typeof import('handlebars')).create();
  const program = inSource(() => handlebars.parseWithoutProcessing(source));
  const lacking = inSource(() => listCalls(program)).filter((name) => !(name in HELPERS || name in handlebars.helpers));
  const compiled = handlebars.compile(program, { noEscape: true });

  const render = (input: unknown): string => {
    const partials = Object.fromEntries(
      [...Map.groupBy(slots, namePartial)].map(([name, group]) => [
        name,
        (context: unknown) => renderSlot(group, input, context, folder),
      ]),
    );
    const access = { allowProtoPropertiesByDefault: false, allowProtoMethodsByDefault: false };
    const text = compiled(input, { helpers: HELPERS, partials, ...access });
    if (text.length > LIMITS.documentBytes) throw new Error('The rendered text is longer than 4 MiB');
    return text;
  };
  return {
    id: folder,
    builtIn: children.some((child) => child.builtIn),
    slots,
    lacking,
    check: (input) => inSchema(() => check(input)),
    render: (input) => inSource(() => render(input)),
  };
}

/** What a parsed template calls as a helper: a name in parentheses, or one with arguments. */
function listCalls(node: unknown): string[] {
  if (typeof node !== 'object' || node === null) return [];
  const { type = '', path, params = [], hash } = node as Partial<Omit<hbs.AST.SubExpression, 'type'> & hbs.AST.Node>;
  const hasArguments = /^(Mustache|Block)Statement$/.test(type) && (params.length > 0 || hash);
  const own = path && (type === 'SubExpression' || hasArguments) ? [path.original] : [];
  return [...new Set([...own, ...Object.values(node).flatMap(listCalls)])];
}

/** Branches of a schema may give one place several templates. The one that accepts the value renders it. */
function renderSlot(group: Slot[], input: unknown, context: unknown, folder: string): string {
  const rendered = [...Map.groupBy(group, ({ path }) => JSON.stringify(path)).values()].flatMap((slots) => {
    const templates = [...new Set(slots.map(({ template }) => template))];
    return findSlotValues(slots[0]?.path ?? [], input, context).map((value) => {
      const [fitting, second] = templates.filter((template) => template.check(value).length === 0);
      if (!second) return fitting?.render(value) ?? '';
      const message = `Both ${fitting?.id} and ${second.id} accept ${clip(JSON.stringify(value), 60)} in one slot.`;
      const details = { at: { file: join(folder, 'template.jsonc') }, next: 'Give each template a key of its own.' };
      throw new InputError(error('ambiguous-slot-invocation', message, details));
    });
  });
  return rendered.join('');
}

function describeFailure(code: string, place: Place, thrown: unknown): InputError {
  const message = clip(messageOf(thrown), 600);
  const line = (thrown as { lineNumber?: number }).lineNumber ?? Number(/^\w+ error on line (\d+)/.exec(message)?.[1]);
  const at = line ? { file: place.file, line } : place;
  return new InputError(error(code, message, { at, next: 'Correct the template.' }));
}
