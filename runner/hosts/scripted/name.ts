export function isScripted(model: string | undefined): boolean {
  return model === 'scripted' || (model?.startsWith('scripted/') ?? false);
}

/** Hosts insist on a key. The scripted model accepts any. */
export const SCRIPTED_KEY = 'no-key';
