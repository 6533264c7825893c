import { basename } from 'node:path';
import { fields, parseJson } from '../../common/json.ts';
import { decodeText } from '../../common/text.ts';
import type { ChangedFile } from '../context.ts';

const TEST_PATH =
  /(^|\/)(tests?|__tests__|testdata|__snapshots__|__mocks__|__fixtures__)\/|^(?!(.*\/)?(src|lib)\/)(.*\/)?specs?\/|(^|\/)(test_[^/]+\.py|conftest\.py|tests?\.\w+)$|[._-](test|spec)(-d)?\.\w+$/;

/** Files that only a test runner reads. */
const RUNNER_SETTINGS =
  /(^|\/)((jest|vitest)\.(config|setup|workspace)\.[\w.]+|setupTests\.\w+|\.mocharc\.\w+|\.?pytest\.(ini|toml))$/;

/** Files that change how tests run, and that a fix may need to change too. */
const SHARED_SETTINGS =
  /(^|\/)(package\.json|\.npmrc|\.yarnrc(\.yml)?|tsconfig[\w.]*\.json|(vite|babel)\.config\.\w+|\.(babel|swc)rc(\.\w+)?|pyproject\.toml|setup\.cfg|tox\.ini|(site|user)customize\.py|Cargo\.toml|\.cargo\/config(\.toml)?|build\.rs|Makefile)$/;

/** A test, its helper or data, or the settings of its runner. */
export function isTestPath(path: string): boolean {
  return TEST_PATH.test(path) || RUNNER_SETTINGS.test(path);
}

/** Whether the file has a say in how the tests run, without being what they test. */
export function shapesTests(path: string): boolean {
  return isTestPath(path) || SHARED_SETTINGS.test(path);
}

/** Whether a change to a manifest is one to its tests' settings. A fix may need to change the rest. */
export function changesTestSettings({ path, before, after }: ChangedFile, runsScripts: boolean): boolean {
  const keys = ['jest', 'mocha', 'babel', ...(runsScripts ? ['scripts', 'ava', 'tap', 'config'] : [])];
  const pick = (text: string): unknown => {
    if (basename(path) === 'package.json') return keys.map((key) => fields(parseJson(text))[key]);
    return basename(path) === 'Cargo.toml' ? text.match(/^.*(test|harness|\bbuild *=).*$/gm) : text;
  };
  const [old, now] = [before, after].map((side) => side && JSON.stringify(pick(decodeText(side.content))));
  return old !== now;
}
