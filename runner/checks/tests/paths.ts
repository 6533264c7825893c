const TEST_PATH =
  /(^|\/)(tests?|__tests__|spec|specs|testdata|__snapshots__|__mocks__|__fixtures__)\/|(^|\/)(test_[^/]+\.py|conftest\.py|tests?\.\w+)$|[._-](test|spec)(-d)?\.\w+$/;

/** Files that only a test runner reads. */
const RUNNER_SETTINGS =
  /(^|\/)((jest|vitest)\.(config|setup|workspace)\.[\w.]+|setupTests\.\w+|\.mocharc\.\w+|\.?pytest\.(ini|toml))$/;

/** Files that change how tests run, and that a fix may need to change too. */
const SHARED_SETTINGS =
  /(^|\/)(package\.json|\.npmrc|\.yarnrc(\.yml)?|tsconfig[\w.]*\.json|(vite|babel)\.config\.\w+|\.(babel|swc)rc(\.\w+)?|pyproject\.toml|setup\.cfg|tox\.ini|(site|user)customize\.py|Cargo\.toml|\.cargo\/config(\.toml)?|go\.(mod|work)|Makefile)$/;

/** A test, its helper or data, or the settings of its runner. */
export function isTestPath(path: string): boolean {
  return TEST_PATH.test(path) || RUNNER_SETTINGS.test(path);
}

/** Whether the file has a say in how the tests run, without being what they test. */
export function shapesTests(path: string): boolean {
  return isTestPath(path) || SHARED_SETTINGS.test(path);
}
