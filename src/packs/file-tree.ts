import type { PackFile } from '../../runner/schema/packs/snapshot.ts';

export interface FileTree {
  /** A folder that holds only another is joined with it: `eval/fixtures`. */
  folders: { name: string; count: number; tree: FileTree }[];
  files: { name: string; file: PackFile }[];
}

/** `start` is where the paths' shared prefix ends. */
export function buildTree(files: PackFile[], start = 0): FileTree {
  const groups = Map.groupBy(files, ({ path }) => path.slice(start, Math.max(start, path.indexOf('/', start))));
  const folders = [...groups]
    .filter(([name]) => name !== '')
    .map(([name, inside]) => {
      const tree = buildTree(inside, start + name.length + 1);
      const [only] = tree.files.length === 0 && tree.folders.length === 1 ? tree.folders : [];
      return only ? { ...only, name: `${name}/${only.name}` } : { name, count: inside.length, tree };
    });
  return { folders, files: (groups.get('') ?? []).map((file) => ({ name: file.path.slice(start), file })) };
}
