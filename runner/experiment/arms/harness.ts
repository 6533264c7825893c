import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import {
  type Diagnostic,
  error,
  InputError,
  messageOf,
  Refusal,
  throwIfErrors,
  warning,
} from '../../common/diagnostic.ts';
import { isWithin } from '../../common/safe-path.ts';
import { compareText } from '../../common/text.ts';
import { type Gap, listCommit } from '../../git/commit.ts';
import { createIgnoreTest, followPath } from '../../git/ignored.ts';
import { readGit } from '../../git/read.ts';
import { fingerprintFiles } from '../../harness/fingerprints.ts';
import type { LoadedHarness } from '../../harness/load.ts';
import { renderHarnessAt } from '../../harness/load.ts';
import { holdsHarness, isHarnessPath } from '../../harness/paths.ts';
import type { Project } from '../../project/types.ts';
import { Checkout } from '../../sandbox/checkout.ts';
import type { Workspace } from '../../sandbox/workspace.ts';
import type { FileContent, Harness } from '../../schema/files.ts';
import { isFolder } from '../../schema/membership.ts';
import type { Plan } from '../../schema/plan.ts';
import type { ScenarioInputs } from '../../trial/inputs.ts';
import { loadHarnessAt } from './harness-at.ts';

/** The harness that an arm's trials get. */
export interface ArmHarness extends Pick<Plan['meta'], 'commit' | 'dirty'> {
  harness: Harness;
  /** How it may differ from the harness that the user had at that commit. */
  warnings: Diagnostic[];
}

const NO_HARNESS: Harness = { files: [], fingerprint: fingerprintFiles([]), stale: false };

/** Builds a ref's or a folder's harness, to set against `own`. `pinned` is the commit that the ref meant when the run began. */
export async function loadArmHarness(
  workspace: Workspace,
  project: Project,
  host: string,
  { ref, pinned, own }: { ref: string; pinned?: string; own: LoadedHarness },
): Promise<ArmHarness> {
  if (ref === 'none') return { harness: NO_HARNESS, warnings: [] };
  if (isFolder(ref)) return loadFolder(project, host, ref, own);
  const commit = await resolveCommit(project.root, pinned ?? ref);
  let checkout: Checkout | undefined;
  try {
    const listing = await listCommit(project.root, commit);
    checkout = new Checkout(workspace, listing);
    const loaded = await loadHarnessAt(project, host, listing, checkout, own.ignored);
    const changed = listChanged(project.root, own, loaded);
    const found = checkGaps(project, host, checkout, changed);
    throwIfErrors(found);
    if (listing.isMoved) {
      found.push(
        warning('project-moved', `The project was in the folder ${listing.prefix || '.'} then, so that folder is used`),
      );
    }
    if (loaded.harness.files.length === 0 && own.harness.files.length > 0) {
      const message = `The folder ${listing.prefix || '.'} has no harness, so the base runs without one`;
      found.push(
        warning('base-differs', message, {
          next: 'If the harness was in another folder then, compare with a later ref.',
        }),
      );
    }
    return { commit, harness: loaded.harness, warnings: placeAtRef(found, ref, checkout) };
  } catch (thrown) {
    const next = 'Compare with another ref.';
    const cause = thrown instanceof Refusal ? thrown.diagnostics : [error('invalid-ref', messageOf(thrown), { next })];
    // A file that is missing or only a pointer may be why the harness does not load.
    const gaps = cause.some(({ code }) => code === INCOMPLETE) ? [] : (checkout?.gaps ?? []);
    throw new InputError(placeAtRef([...cause, ...gaps.map((gap) => describeGap(gap, warning))], ref, checkout));
  }
}

/** The harness without those parts. A file that a fixture has too is left empty, or the fixture's would take its place. */
export async function cutArmHarness(
  whole: ArmHarness,
  without: string[],
  inputs: ScenarioInputs[],
): Promise<ArmHarness> {
  const { removeParts } = await import('../../harness/sections/without.ts');
  const cut = new Map(removeParts(whole.harness.files, without).map((file) => [file.path, file]));
  const files = whole.harness.files.flatMap(
    (file) =>
      cut.get(file.path) ??
      (inputs.some(({ fixture }) => fixture.tree.has(file.path)) ? { ...file, content: Buffer.alloc(0) } : []),
  );
  return { ...whole, harness: replaceFiles(whole.harness, files) };
}

/** A host would read the instructions in those folders as the project's own. */
export function leaveOutFolders(loaded: LoadedHarness, folders: string[]): LoadedHarness {
  const files = loaded.harness.files.filter(
    ({ path, source = path }) => !folders.some((folder) => isWithin(folder, source)),
  );
  return files.length === loaded.harness.files.length
    ? loaded
    : { ...loaded, harness: replaceFiles(loaded.harness, files) };
}

export function replaceFiles({ stale }: Harness, files: FileContent[]): Harness {
  return { files, fingerprint: fingerprintFiles(files), stale };
}

/** The folder is read as a copy of the project. It may hold built files without their sources, as `ablate --write` leaves them. */
async function loadFolder(project: Project, host: string, ref: string, own: LoadedHarness): Promise<ArmHarness> {
  const folder = resolve(project.root, ref);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(
      error('unknown-ref', `harness=${ref} is not a folder`, {
        next: 'Give a folder with the harness files in it, laid out as in the project.',
      }),
    );
  }
  const { harness } = await renderHarnessAt(project, folder, host);
  const lying = own.harness.files.flatMap((file) => {
    const isExtra = !harness.files.some(({ path }) => path === file.path) && existsSync(join(folder, file.path));
    return isExtra ? { ...file, content: readFileSync(join(folder, file.path)) } : [];
  });
  // A variant of a private file is as private, and so is a folder that the project's git ignores.
  const isIgnored = createIgnoreTest(project.root);
  const secret = new Set(own.harness.files.flatMap((file) => (file.private ? file.path : [])));
  const isPrivate = ({ path, source = path }: FileContent): boolean =>
    secret.has(path) || (isWithin(project.root, folder) && isIgnored(relative(project.root, join(folder, source))));
  const files = [...harness.files, ...lying]
    .map((file) => (isPrivate(file) && !own.built.includes(file.path) ? { ...file, private: true } : file))
    .sort((a, b) => compareText(a.path, b.path));
  const warnings =
    files.length > 0 ? [] : [warning('base-differs', `The folder ${ref} has no harness, so its arm runs without one`)];
  return { harness: replaceFiles(harness, files), warnings };
}

const INCOMPLETE = 'base-incomplete';

async function resolveCommit(root: string, ref: string): Promise<string> {
  return readGit(root, ['rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`]).catch((thrown) => {
    // Git is silent when only the ref is at fault.
    const [message, next] = messageOf(thrown)
      ? [`Git cannot look up "${ref}": ${messageOf(thrown)}`, "Check that git status works in the project's folder."]
      : [
          `"${ref}" is not a commit in the project's git repository`,
          'Give a branch, a tag, a commit or "none". In a shallow clone, fetch the ref first.',
        ];
    throw new InputError(error('unknown-ref', message, { next }));
  });
}

/** Today's hand-written files that the base lacks or has otherwise, each as its path and where any link leads. */
function listChanged(root: string, own: LoadedHarness, base: LoadedHarness): [path: string, real: string][] {
  const before = new Map(base.harness.files.map((file) => [file.path, fingerprintFiles([file])]));
  return own.harness.files
    .filter((file) => !own.built.includes(file.path) && before.get(file.path) !== fingerprintFiles([file]))
    .map((file) => file.source ?? file.path)
    .map((path) => [path, followPath(root, path)]);
}

/** A gap that makes the two arms differ is refused, since the comparison would measure the gap. */
function checkGaps(project: Project, host: string, checkout: Checkout, changed: string[][]): Diagnostic[] {
  const links = checkout.escapingLinks.map((path) => ({
    path,
    fault: 'is a link that leaves the project',
    next: 'Compare with a ref that has the file itself.',
  }));
  return [...checkout.gaps, ...links].flatMap((gap) => {
    if (changed.flat().some((path) => isWithin(gap.path, path))) return [describeGap(gap, error)];
    const mayMatter = isHarnessPath(project, host, gap.path) || holdsHarness(project, host, gap.path);
    return mayMatter ? [describeGap(gap, warning)] : [];
  });
}

function describeGap({ path, fault, next }: Gap, report: typeof error): Diagnostic {
  return report(INCOMPLETE, `${path} ${fault}`, { next });
}

/** The copy is about to be removed, so its files are named as git does. */
function placeAtRef(diagnostics: Diagnostic[], ref: string, checkout: Checkout | undefined): Diagnostic[] {
  return diagnostics.map(({ at, ...rest }) => ({
    ...rest,
    message: `At ${ref}: ${rest.message}`,
    at: at && { ...at, file: at.file.replace(`${checkout?.folder}/`, () => `${ref}:`) },
  }));
}
