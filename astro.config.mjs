// For `npm run dev` and `astro check`. `trialbook site` gives Astro the same configuration itself.
import { loadProject } from './runner/project/load.ts';
import { createAstroConfig } from './runner/site/astro-config.ts';
import { readSettings } from './runner/site/settings.ts';

export default createAstroConfig(readSettings(await loadProject(import.meta.dirname)));
