import type { PolicyDefinition } from './definition.ts';
import { ablation } from './kinds/ablation.ts';
import { fixed } from './kinds/fixed.ts';
import { untilSettled } from './kinds/until-settled.ts';

const POLICIES: PolicyDefinition[] = [fixed, untilSettled, ablation];

/** The policies that a flag of `eval` chooses, by the name of its option: `untilSettled` for `--until-settled`. */
export const POLICY_OPTIONS: Map<string, PolicyDefinition> = new Map(
  POLICIES.filter(({ help }) => help).map((policy) => [
    policy.kind.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase()),
    policy,
  ]),
);

/** The one that the options ask for, else the one that a resumed run began with. */
export function choosePolicy(options: object, resumed?: string): PolicyDefinition {
  const asked = Object.entries(options).map(([key, value]) => value && POLICY_OPTIONS.get(key));
  return asked.find(Boolean) ?? POLICIES.find(({ kind }) => kind === resumed) ?? fixed;
}
