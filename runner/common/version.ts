import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The folder of Trialbook's own package.json, from the source and from a bundle alike. */
export const PACKAGE_ROOT = join(import.meta.dirname, '..', '..');

export const VERSION: string = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')).version;

/** How a run names what graded it. */
export const RELEASE = `trialbook@${VERSION}`;
