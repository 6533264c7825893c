/** The hosts that Atlante builds native files for. The first is its default. */
export const NATIVE_HOSTS = ['opencode', 'claude-code'] as const;

export type NativeHost = (typeof NATIVE_HOSTS)[number];

export function isNativeHost(name: unknown): name is NativeHost {
  return NATIVE_HOSTS.includes(name as NativeHost);
}
