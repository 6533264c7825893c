import { isAbsolute } from 'node:path';
import type { Environment } from './environment.ts';

const SECRET_NAME =
  /(key|token|secret|password|passwd|passphrase|credentials?|authorization|cookie|(^|[_-])(pass|pat|auth)|^access|^refresh)$|key_?id$/i;

/**
 * The credentials among variables. One that the user `named` also counts when its value looks generated, since its name
 * may say nothing; a value such as `production` is ordinary text.
 */
export function findSecretVariables(env: Environment, named: string[] = []): string[] {
  return Object.entries(env).flatMap(([name, value]) => {
    if (/_HEADERS$/.test(name)) return value.split('\n').flatMap(findInHeader);
    return findInValue(value, SECRET_NAME.test(name) || (named.includes(name) && looksGenerated(value)));
  });
}

/** The credentials in parsed JSON, such as a stored login or provider settings. */
export function findSecretFields(value: unknown, name = '', parent = ''): string[] {
  if (typeof value === 'string') {
    return findInValue(value, SECRET_NAME.test(name) || (parent === 'headers' && looksGenerated(value)));
  }
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, field]) => findSecretFields(field, key, name));
}

/** Adds to a host's list in place, because the run holds on to that list. */
export function addSecrets(secrets: string[], more: string[]): void {
  for (const secret of more) if (!secrets.includes(secret)) secrets.push(secret);
}

function findInHeader(line: string): string[] {
  const [, name = '', value = ''] = /^\s*([^:]+):\s*(.*?)\s*$/.exec(line) ?? [];
  return findSecretFields(value, name, 'headers');
}

function findInValue(value: string, isSecret: boolean): string[] {
  // A reference to a credential, in a file of settings.
  if (/\{(env|file):[^}]+\}|\$\{\w+(:-)?\}/.test(value)) return [];
  const password = /^(?:[a-z][a-z\d+.-]*:\/\/)?[^\s/:@]*:([^\s/]+)@[^\s/@]+/i.exec(value)?.[1];
  if (password && !isSecret) return [...new Set([password, decode(password)])];
  // `GOOGLE_APPLICATION_CREDENTIALS` and its like name a file, but a Base64 key may also begin with a slash.
  const isPath = isAbsolute(value) && !/^[A-Za-z\d+/=]{32,}$/.test(value);
  if (!isSecret || isPath || /^(\d{0,5}|true|false)$/.test(value.trim())) return [];
  return [value.trim().replace(/^(Bearer|Basic) +/i, '')];
}

function looksGenerated(value: string): boolean {
  return /^(Bearer |Basic )?[\w+/=.~-]{16,}$/.test(value) && /[A-Za-z\d]{12}/.test(value) && /\d/.test(value);
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
