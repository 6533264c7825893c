// biome-ignore-all lint: goes once its last users take a Launcher
export interface Confinement {
  run(options: any): Promise<any>;
  widen?(more: { readable?: string[]; writable?: string[] }): Confinement;
}
