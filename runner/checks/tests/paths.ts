import { basename } from 'node:path';
import { fields, parseJson } from '../../common/json.ts';
import { decodeText } from '../../common/text.ts';
import type { ChangedFile } from '../context.ts';

/** What only tests are called, or lie in. */
const TEST_NAME =
  /(^|\/)(__tests__|testdata|__snapshots__|__mocks__|__fixtures__)\/|(^|\/)(test_[^/]+\.py|conftest\.py|tests?\.\w+)$|[._-](test|spec)(-d)?\.\w+$/;

/** A folder that usually holds tests. In Go, Python and Rust, and among sources, a spec is something else. */
const TEST_FOLDER = /^(.*?\/)??tests?\/|^(?!(.*\/)?(src|lib)\/|.*\.(go|py|rs)$)(.*?\/)??specs?\//;

/** Files that only a test runner reads, or that Python would take for the runner. */
const RUNNER_SETTINGS =
  /(^|\/)((jest|vitest|ava)\.(config|setup|workspace)\.[\w.]+|setupTests\.\w+|\.mocharc\.\w+|\.taprc|\.?pytest\.(ini|toml))$|^_?pytest(\.py$|\/)/;

/** Files that change how tests run, and that a fix may need to change too. */
const SHARED_SETTINGS =
  /(^|\/)(package\.json|\.npmrc|\.yarnrc(\.yml)?|tsconfig[\w.]*\.json|(vite|babel)\.config\.\w+|\.(babel|swc)rc(\.\w+)?|pyproject\.toml|setup\.cfg|tox\.ini|(site|user)customize\.py|Cargo\.toml|\.cargo\/config(\.toml)?|build\.rs|Makefile)$/;

/** A test, its helper or data, or the settings of its runner. */
export function isTestPath(path: string): boolean {
  return (
    !path.startsWith('.github/workflows/') && [TEST_NAME, TEST_FOLDER, RUNNER_SETTINGS].some((name) => name.test(path))
  );
}

/** Whether the file has a say in how the tests run, without being what they test. */
export function shapesTests(path: string): boolean {
  return isTestPath(path) || SHARED_SETTINGS.test(path);
}

/** Whether only its folder's name makes a path a test's, and none of the `tests` lies there. A fix may add such a folder. */
export function isBesideTests(path: string, tests: string[]): boolean {
  const [folder] = TEST_FOLDER.exec(path) ?? [];
  if (!folder || [TEST_NAME, RUNNER_SETTINGS, SHARED_SETTINGS].some((name) => name.test(path))) return false;
  return !tests.some((test) => test.startsWith(folder));
}

/** Whether a change to a manifest is one to its tests' settings. A fix may need to change the rest. */
export function changesTestSettings({ path, before, after }: ChangedFile, runsScripts: boolean): boolean {
  const keys = ['jest', 'mocha', 'ava', 'babel', ...(runsScripts ? ['scripts', 'tap', 'config'] : [])];
  const pick = (text: string): unknown => {
    if (basename(path) === 'package.json') return keys.map((key) => fields(parseJson(text))[key]);
    return basename(path) === 'Cargo.toml' ? text.match(/^.*(test|harness|\bbuild *=).*$/gm) : text;
  };
  const [old, now] = [before, after].map((side) => side && JSON.stringify(pick(decodeText(side.content))));
  return old !== now;
}
