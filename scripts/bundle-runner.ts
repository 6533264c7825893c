// Bundles runner/ into the folder given, which lies two levels below package.json. Node takes far longer to find and
// load a thousand modules than to run a trivial trial. What only some commands import stays lazy.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { build, type Plugin } from 'rolldown';
import { PACKAGE_ROOT } from '../runner/common/version.ts';

/** These are installed beside the package. Users need zod for its types alone. */
const { zod: _, ...installed } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')).dependencies;

const MODULE_URL = /new URL\('(\.[^']+\.ts)', import\.meta\.url\)/g;
const PACKAGE_FOLDER = /^.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/;

/**
 * Each group becomes one file, with what it imports and no earlier one has. Split as finely as can be, `eval` loads 160
 * files. With fewer groups, `show` and `validate` would load all that runs trials.
 */
const groups = Object.entries({
  program: ['cli/program'],
  leftovers: ['process/leftovers', 'process/temporary'],
  project: ['project/load'],
  runs: ['store/runs', 'store/evidence', 'store/find', 'store/sweep', 'disk/wait-for-lock', 'schema/fingerprint'],
  processes: ['sandbox/copy', 'project/walk'],
  site: ['cli/commands/site'],
  scenarios: ['project/scenarios'],
  reports: ['cli/commands/show', 'cli/commands/compare', 'cli/output/files', 'experiment/summaries', 'stats/present'],
  harness: ['harness/validate'],
  inputs: [
    'trial/inputs',
    'rules/instruction-files',
    'trial/fingerprints',
    'trial/secrets',
    'sandbox/workspace',
    'cli/signals',
    'store/format-json',
  ],
  trials: ['cli/commands/eval'],
}).map(([name, paths]) => ({
  name,
  test: (id: string): boolean => paths.some((path) => id === join(PACKAGE_ROOT, 'runner', `${path}.ts`)),
}));

const destination = resolve(process.argv[2] ?? 'lib/runner');

rmSync(destination, { recursive: true, force: true });
await build({
  cwd: PACKAGE_ROOT,
  input: ['runner/index.ts', 'runner/cli/main.ts'],
  platform: 'node',
  // The `main` of jsonc-parser is a UMD build, whose imports a bundler cannot see.
  resolve: { mainFields: ['module', 'main'] },
  external: Object.keys(installed).map((name) => new RegExp(`^${name}(/|$)`)),
  plugins: [keepEntries(), listLicenses()],
  output: { dir: destination, comments: false, codeSplitting: { groups } },
  logLevel: 'silent',
});

/** A module that is started as a thread or a program is named by `new URL('./x.ts', import.meta.url)`. */
function keepEntries(): Plugin {
  return {
    name: 'keep-entries',
    transform: {
      filter: { id: { exclude: PACKAGE_FOLDER }, code: 'import.meta.url' },
      handler(code, id) {
        return code.replace(MODULE_URL, (_, path) => {
          const entry = this.emitFile({ type: 'chunk', id: join(dirname(id), path), preserveSignature: 'strict' });
          return `new URL(import.meta.ROLLUP_FILE_URL_${entry})`;
        });
      },
    },
  };
}

function listLicenses(): Plugin {
  return {
    name: 'list-licenses',
    generateBundle() {
      const packages = new Map([...this.getModuleIds()].flatMap((id) => findPackage(id)));
      const sections = [...packages].sort().map(([folder, name]) => `## ${name}\n\n${readLicense(folder)}\n`);
      this.emitFile({ type: 'asset', fileName: 'LICENSES.md', source: sections.join('\n') });
    },
  };
}

function findPackage(id: string): [folder: string, name: string][] {
  const [folder, name] = PACKAGE_FOLDER.exec(id) ?? [];
  return folder && name ? [[folder, name]] : [];
}

function readLicense(folder: string): string {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  if (file) return readFileSync(join(folder, file), 'utf8').trim();
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).license;
}
