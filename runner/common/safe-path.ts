/** The folders that a scenario's paths may not lead into. */
export const RESERVED = ['.git', 'node_modules'];

/** Why a path is not safe, as the end of a sentence; undefined when it is. */
export function findPathFault(path: string, reserved = RESERVED): string | undefined {
  const segments = normalizePath(path).split('/');
  if (/^([/\\]|[A-Za-z]:[/\\])/.test(path)) return 'is absolute, and must be relative';
  if (path.includes('\0')) return 'contains a NUL character';
  if (segments[0] === '') return 'does not name a file or folder';
  if (segments.includes('..')) return 'uses ".." to leave its root folder';
  const folder = segments.find((segment) => reserved.includes(segment));
  return folder && `goes through "${folder}", which is not allowed`;
}

/** Accepts a path as people type it: with `./`, backslashes or a slash at the end. */
export function normalizePath(path: string): string {
  return path
    .split(/[/\\]/)
    .filter((segment) => segment !== '' && segment !== '.')
    .join('/');
}

/** Whether `path` is `folder` or lies below it. Both are normalised, and both absolute or both relative. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}
