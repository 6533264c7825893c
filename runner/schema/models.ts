const SEPARATOR = ' + ';

/** One name for all the models that answered. A host that chooses for itself may use several in a trial or a run. */
export function joinModels(names: (string | undefined)[]): string | undefined {
  return [...new Set(names.flatMap((name) => name?.split(SEPARATOR) ?? []))].sort().join(SEPARATOR) || undefined;
}

/** Whether the name asks the host or the provider to choose a model for each request. */
export function isRouted(requested: string | undefined): boolean {
  return /(^|\/)auto\b/.test(requested ?? '');
}
