import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fields, parseJson, pick, string } from '../../common/json.ts';
import { askHost } from '../ask.ts';
import { readUserSettings } from '../files.ts';
import type { HostRequest } from '../host.ts';
import { type LaunchSettings, prepareLaunch } from './launch.ts';
import { KEY_LOGIN } from './login.ts';
import { findConfigFolder, listSettingsFiles } from './user.ts';

const KEYS = ['effortLevel', 'maxEffortLevel', 'modelSettings'];
const QUESTION = { type: 'control_request', request_id: '1', request: { subtype: 'get_settings' } };

/**
 * The effort level that the user's own sessions have with `model`, if they set any. Which setting applies depends on the
 * model behind an alias and on the file that holds it, so Claude Code is shown those settings alone, and asked.
 */
export async function findEffort(
  setup: LaunchSettings,
  model: string,
  request: HostRequest,
): Promise<string | undefined> {
  const settings = listSettingsFiles(request.root, findConfigFolder()).map((file) =>
    pick(readUserSettings(file), KEYS),
  );
  const variable = string(setup.env.CLAUDE_CODE_EFFORT_LEVEL);
  if (!variable && !/effortLevel/i.test(JSON.stringify(settings))) return undefined;
  const cwd = join(request.scratch, 'effort');
  const { env } = prepareLaunch({ ...setup, login: KEY_LOGIN }, cwd);
  for (const [index, file] of listSettingsFiles(cwd, join(cwd, 'config')).entries()) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(settings[index]));
  }
  const flags = ['-p', '--input-format=stream-json', '--output-format=stream-json', '--verbose', '--strict-mcp-config'];
  const { stdout } = await askHost([setup.program, ...flags, `--model=${model}`], {
    cwd,
    env: { ...env, CLAUDE_CONFIG_DIR: join(cwd, 'config') },
    signal: request.signal,
    input: `${JSON.stringify(QUESTION)}\n`,
  });
  request.signal.throwIfAborted();
  const answers = stdout.split('\n').map((line) => fields(parseJson(line), 'response', 'response', 'applied'));
  const applied = answers.find((answer) => answer.model);
  // An early release cannot answer, and has one level for all models.
  if (!applied) return variable ?? settings.map(({ effortLevel }) => string(effortLevel)).findLast(Boolean);
  return string(applied.effort);
}
