import { createRequire } from 'node:module';
import type { ErrorObject, SchemaValidateFunction } from 'ajv';
import type { JsonPath } from '../../document/json-node.ts';
import { describeType, type Problem } from '../../document/problems.ts';
import { splitPointer } from './slots.ts';
import type { Template } from './template.ts';

/** The keyword that takes the place of a slot. Its value is an index into the slots' templates. */
export const SLOT_KEYWORD = 'trialbookSlot';

const require = createRequire(import.meta.url);

/** Compiles a template's JSON Schema into a check. Throws when the schema is not valid. */
export function compileInputSchema(schema: object, children: Template[]): (input: unknown) => Problem[] {
  const { Ajv2020 } = require('ajv/dist/2020.js') as typeof import('ajv/dist/2020.js');
  // Each keyword still checks its own value. Compiling the meta-schema as well would take longer than all the rest.
  const ajv = new Ajv2020({
    allErrors: true,
    verbose: true,
    ownProperties: true,
    strict: false,
    logger: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    code: { optimize: false },
  });
  const checkSlot: SchemaValidateFunction = (index: number, value: unknown) => {
    const problems = children[index]?.check(value) ?? [];
    checkSlot.errors = [{ keyword: SLOT_KEYWORD, params: { problems } }];
    return problems.length === 0;
  };
  ajv.addKeyword({ keyword: SLOT_KEYWORD, validate: checkSlot, errors: true });
  const validate = ajv.compile({ ...schema, $async: false });
  return (input) =>
    validate(input) ? [] : pickBranches(validate.errors ?? []).flatMap((fault) => convert(fault, input));
}

/** Of the branches of a failed `oneOf` or `anyOf`, keeps the complaints of the one that came nearest. */
function pickBranches(faults: ErrorObject[]): ErrorObject[] {
  const kept: ErrorObject[] = [];
  for (const fault of faults) {
    const isChoice = fault.keyword === 'oneOf' || fault.keyword === 'anyOf';
    const start =
      kept.findLastIndex(({ instancePath }) => !`${instancePath}/`.startsWith(`${fault.instancePath}/`)) + 1;
    const inner = isChoice && !fault.params.passingSchemas ? kept.splice(start) : [];
    const branchOf = ({ schemaPath }: ErrorObject): string | undefined =>
      schemaPath.startsWith(fault.schemaPath)
        ? schemaPath.slice(fault.schemaPath.length).split('/')[1]
        : schemaPath.split('/', 3).join('/');
    // A branch that objects to the value itself, or to the constant that tells the branches apart, is the wrong one.
    const distance = (branch: ErrorObject[]): number =>
      branch.filter(({ instancePath, keyword }) => instancePath === fault.instancePath || keyword === 'const').length;
    const [nearest] = [...Map.groupBy(inner, branchOf).values()].sort((a, b) => distance(a) - distance(b));
    if (fault.keyword !== 'if') kept.push(...(nearest ?? [fault]));
  }
  return kept;
}

function convert({ keyword, instancePath, params, message, parentSchema }: ErrorObject, input: unknown): Problem[] {
  const path = toPath(instancePath, input);
  const must = (expected: string, choices?: unknown[]): Problem[] => [
    { path, kind: 'value', expected, choices: choices?.map(String) },
  ];
  switch (keyword) {
    case SLOT_KEYWORD:
      return (params.problems as Problem[]).map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
    case 'required':
      return [{ path: [...path, params.missingProperty], kind: 'missing' }];
    case 'additionalProperties':
    case 'unevaluatedProperties': {
      const key = params.additionalProperty ?? params.unevaluatedProperty;
      return [{ path: [...path, key], kind: 'unknown-key', known: Object.keys(parentSchema?.properties ?? {}) }];
    }
    case 'type':
      return must(`be ${[params.type].flat().map(describeType).join(' or ')}`);
    case 'const':
    case 'enum': {
      const choices: unknown[] = params.allowedValues ?? [params.allowedValue];
      return must(`be ${choices.map((choice) => JSON.stringify(choice)).join(' or ')}`, choices);
    }
    default:
      return must((message ?? 'must fit the schema').replace(/^must /, '').replace('NOT', 'not'));
  }
}

/** A pointer does not tell an index from a key; the input does. */
function toPath(pointer: string, input: unknown): JsonPath {
  let value = input;
  return splitPointer(pointer).map((step) => {
    const key = Array.isArray(value) ? Number(step) : step;
    value = (value as Record<PropertyKey, unknown> | undefined)?.[key];
    return key;
  });
}
