import { findSecretVariables } from '../hosts/secrets.ts';
import { pickVariables } from '../process/environment.ts';
import type { FileContent } from '../schema/files.ts';

/** Credentials in Trialbook's own environment, which setup may print. Short values there are seldom credentials. */
export function listOwnSecrets(): string[] {
  const isGenerated = (value: string): boolean => value.length >= 16 && !/\s/.test(value) && /\d/.test(value);
  return findSecretVariables(pickVariables(Object.keys(process.env))).filter(isGenerated);
}

export interface SecretSources {
  harness?: readonly FileContent[];
  /** The variables that `eval.env` or a check names. */
  names?: string[];
}

export function findSecrets({ names = [] }: SecretSources): string[] {
  return findSecretVariables(pickVariables(names), names);
}
