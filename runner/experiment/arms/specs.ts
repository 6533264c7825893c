import { isAbsolute, relative, resolve } from 'node:path';
import { error, InputError } from '../../common/diagnostic.ts';
import { LIMITS } from '../../common/limits.ts';
import { clip } from '../../common/text.ts';
import { formatCommand } from '../../common/units.ts';
import type { StoredArm } from '../../schema/experiment.ts';
import { isFolder, listArmsAgainst } from '../../schema/membership.ts';
import type { ArmOptions, EvalOptions } from '../options.ts';

export type ArmSpec = Omit<StoredArm, 'runId'>;

/** The arms that the options ask for, each with a name. Undefined if they ask for none. */
export function listArmSpecs({ arms, against }: EvalOptions, root: string): ArmSpec[] | undefined {
  if (arms && against !== undefined) {
    const next = `Write it as arms: ${formatCommand(['--arm', `harness=${against}`])} --arm harness=.`;
    throw new InputError(error('invalid-arm', '--against and --arm cannot be given together', { next }));
  }
  const specs = (against === undefined ? arms : listArmsAgainst(against))?.map((arm) => normalize(arm, root));
  if (!specs) return undefined;
  if (specs.length > LIMITS.arms) {
    const message = `There are ${specs.length} arms, and an experiment takes at most ${LIMITS.arms}`;
    throw new InputError(error('invalid-arm', message, { next: 'Run several experiments with the same first arm.' }));
  }
  const taken = specs.flatMap(({ name }) => name ?? []);
  const repeated = taken.find((name, at) => taken.indexOf(name) < at);
  if (repeated)
    throw new InputError(
      error('invalid-arm', `Two arms are named "${repeated}"`, { next: 'Give each a different name.' }),
    );
  return specs.map((spec) => {
    if (spec.name !== undefined) return { ...spec, name: spec.name };
    const stem = describe(spec, specs);
    let name = stem;
    for (let copy = 2; taken.includes(name); copy++) name = `${stem} ${copy}`;
    taken.push(name);
    return { ...spec, name };
  });
}

/** A folder is stored by its path from the project's root. */
export function spellFolder(root: string, folder: string): string {
  const path = relative(root, resolve(folder));
  return path.startsWith('../') || path === '..' || isAbsolute(path) ? path : `./${path}`;
}

function normalize({ name, harness, without, host, model }: ArmOptions, root: string): ArmOptions {
  const source = harness !== '.' && isFolder(harness) ? spellFolder(root, harness) : harness;
  return {
    name,
    harness: source === '.' || source === './' ? undefined : source,
    without: without?.length ? without : undefined,
    host,
    model,
  };
}

/** By what sets it apart from the others. */
function describe(spec: ArmOptions, all: ArmOptions[]): string {
  const differs = (key: keyof ArmOptions): boolean => all.some((other) => String(other[key]) !== String(spec[key]));
  const cut = spec.without?.map((part) => part.split('#').at(-1));
  const words = [
    differs('host') && spec.host,
    differs('model') && spec.model,
    (differs('harness') || all.length === 1) && (spec.harness === 'none' ? 'no harness' : spec.harness),
    cut && `without ${cut.join(' and ')}`,
  ].filter(Boolean);
  if (words.length > 0) return clip(words.join(' '), 40);
  return differs('harness') ? 'working tree' : spec === all[0] ? 'base' : 'candidate';
}
