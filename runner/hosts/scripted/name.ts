export function isScripted(model: string | undefined): boolean {
  return model === 'scripted' || (model?.startsWith('scripted/') ?? false);
}
