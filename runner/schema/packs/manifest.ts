import { type Fields, fields, list, parseJson } from '../../common/json.ts';
import { decodeText } from '../../common/text.ts';

export function isManifest(path: string): boolean {
  return /(^|\/)\.claude-plugin\/(plugin|marketplace)\.json$/.test(path);
}

/** What a manifest says but for the versions of its plugins, which reach no model and run nothing. Undefined unless it is JSON. */
export function describeManifest(content: Buffer): string | undefined {
  const manifest = parseJson(decodeText(content));
  if (!manifest) return undefined;
  const drop = (value: unknown): Fields => ({ ...fields(value), version: undefined });
  const { metadata, plugins } = fields(manifest);
  return JSON.stringify({ ...drop(manifest), metadata: drop(metadata), plugins: list(plugins).map(drop) });
}
