import { isAbsolute } from 'node:path';
import { toolchainEnvironment } from './toolchains.ts';

const BASIC = ['PATH', 'LANG', 'LC_ALL', 'LC_CTYPE', 'TZ'];
const PROXIES = ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY', 'http_proxy', 'https_proxy', 'no_proxy'];
const CERTIFICATES = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'GIT_SSL_CAINFO',
];

/** What every program in a trial needs of the user's environment: the path, locale, proxies, CAs and toolchains. */
export function baseEnvironment(): Record<string, string> {
  return { ...pickVariables([...BASIC, ...PROXIES, ...CERTIFICATES]), ...toolchainEnvironment() };
}

/** Those of the named variables that are set. */
export function pickVariables(names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));
}

/** The certificates, key files and token files that variables point at. */
export function listNamedFiles(env: Record<string, string>): string[] {
  const pointsAtFile = /(_FILE|_CERTS?|_CERT_DIR|_BUNDLE|_CAINFO|_CREDENTIALS|_CLIENT_KEY|_CERTIFICATE(_PATH)?)$/;
  return Object.entries(env).flatMap(([name, value]) => (pointsAtFile.test(name) && isAbsolute(value) ? [value] : []));
}

/** Git with none of the user's settings: no signing, hooks, autocrlf, ignore rules or attributes. */
export function plainGitEnvironment(): Record<string, string> {
  return {
    ...pickVariables(['PATH']),
    LC_ALL: 'C',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
  };
}

/** Inside a git hook these are set, and would point any git command at that repository or its index. */
export const REPOSITORY_VARIABLES = [
  'GIT_DIR',
  'GIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_COMMON_DIR',
  'GIT_OBJECT_DIRECTORY',
];
