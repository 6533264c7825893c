import { findAmbientSecrets, findSecretsInFile, findSecretVariables } from '../hosts/secrets.ts';
import { pickVariables } from '../process/environment.ts';
import type { FileContent } from '../schema/files.ts';

/** Credentials in Trialbook's own environment, which setup may print. */
export function listOwnSecrets(): string[] {
  return findAmbientSecrets(pickVariables(Object.keys(process.env)));
}

export interface SecretSources {
  harness?: readonly Pick<FileContent, 'path' | 'content'>[];
  /** The variables that `eval.env` or a check names. */
  names?: string[];
}

export function findSecrets({ harness = [], names = [] }: SecretSources): string[] {
  return [...new Set([...harness.flatMap(findSecretsInFile), ...findSecretVariables(pickVariables(names), names)])];
}
