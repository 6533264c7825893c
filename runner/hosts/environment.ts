import { constants, copyFileSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { ignoreFailure } from '../common/failures.ts';
import { baseEnvironment, pickVariables } from '../process/environment.ts';
import { trustFolder } from '../process/toolchains.ts';

export type Environment = Record<string, string>;

/** Anthropic's API, and the three clouds that also serve its models. */
export const ANTHROPIC_VARIABLES =
  /^(ANTHROPIC_|AWS_|AZURE_|CLOUDSDK_|VERTEX_|GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_|VERTEX_)|GCLOUD_PROJECT$|CLOUD_ML_REGION$)/;

const VENDORS = [
  ...['AICORE', 'AI_GATEWAY', 'BASETEN', 'CEREBRAS', 'CLOUDFLARE', 'COHERE', 'DASHSCOPE', 'DEEPINFRA', 'DEEPSEEK'],
  ...['FIREWORKS', 'GEMINI', 'GOOGLE', 'GOOGLE_GENERATIVE_AI', 'GROQ', 'LMSTUDIO', 'MINIMAX', 'MISTRAL', 'MOONSHOT'],
  ...['NEBIUS', 'NVIDIA', 'OLLAMA', 'OPENAI', 'OPENCODE', 'OPENROUTER', 'PERPLEXITY', 'TOGETHER', 'XAI', 'ZHIPU'],
];

/** The keys and addresses of model vendors. Any other variable is named in `eval.env`. */
export const VENDOR_VARIABLES = new RegExp(
  `^(${VENDORS.join('|')})_(API_KEY|SERVICE_KEY|BASE_URL|API_BASE|HOST|ORG_ID|PROJECT_ID|ACCOUNT_ID|GATEWAY_ID)$`,
);

/** What a host receives of the user's environment: the basics, and the variables that match or are named. */
export function passVariables(patterns: RegExp[], names: string[]): Environment {
  const matching = Object.keys(process.env).filter((name) => patterns.some((pattern) => pattern.test(name)));
  return { ...baseEnvironment(), ...pickVariables([...matching, ...names]) };
}

/**
 * Makes a HOME and a TMPDIR in `folder`, which lies beside the sandbox. They hold only asdf's default versions, which no
 * variable can point at.
 */
export function createHome(folder: string): Environment & { HOME: string; TMPDIR: string } {
  const folders = { HOME: join(folder, 'home'), TMPDIR: join(folder, 'tmp') };
  for (const path of Object.values(folders)) mkdirSync(path, { recursive: true });
  const versions = '.tool-versions';
  ignoreFailure(() => copyFileSync(join(homedir(), versions), join(folders.HOME, versions), constants.COPYFILE_EXCL));
  return { ...trustFolder(dirname(folder)), ...folders };
}

/** What a host receives under the scripted model: nothing of any provider, and no proxy between it and loopback. */
export function passWithoutProviders(names: string[]): Environment {
  const isProvider = (name: string): boolean => ANTHROPIC_VARIABLES.test(name) || VENDOR_VARIABLES.test(name);
  const env = passVariables(
    [],
    names.filter((name) => !isProvider(name) && !/^(CLAUDE|OPENCODE|CODEX|GEMINI|COPILOT)_/.test(name)),
  );
  const direct = [env.NO_PROXY ?? env.no_proxy, '127.0.0.1'].filter(Boolean).join(',');
  return { ...env, NO_PROXY: direct, no_proxy: direct };
}
