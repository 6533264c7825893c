import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { fields, strings } from '../../common/json.ts';
import type { Adapter } from '../adapter.ts';
import { findFile } from '../agent-files.ts';
import type { Installation } from '../definition.ts';
import { parseFields } from '../files.ts';
import type { HostRequest, Session, SessionRequest } from '../host.ts';
import type { Home, Login } from '../logged/adapter.ts';
import { harnessHas, openLoggedHost } from '../logged/adapter.ts';
import { SCRIPTED_KEY } from '../scripted/name.ts';
import { listMocks } from '../session/servers.ts';
import { Tail } from '../session/tail.ts';
import { type HostLog, runTurn } from '../session/turn.ts';
import { HOST_RETRIES } from '../session/watch.ts';
import { findGeminiLogin, signInWith } from './login.ts';
import { formatPolicy } from './policy.ts';
import { GENERATE_CONTENT } from './protocol.ts';
import { createChats, GeminiReader } from './reader.ts';
import { takeRequests } from './requests.ts';

const SETTINGS = '.gemini/settings.json';

const SWITCHES = {
  privacy: { usageStatisticsEnabled: false },
  // Its own ten tries take over three minutes.
  general: { maxAttempts: HOST_RETRIES + 1, enableAutoUpdate: false },
  advanced: { ignoreLocalEnv: true },
};

/** It exits without draining a pipe, and a file loses nothing. The file is followed along with its log. */
const TO_FILE = ['sh', '-c', 'file=$1; shift; exec "$@" >> "$file"', 'sh'];

export function openGemini(request: HostRequest, installation: Installation): Promise<Adapter> {
  return openLoggedHost(
    {
      installation,
      protocol: GENERATE_CONTENT,
      findLogin: () => findGeminiLogin(request),
      createScriptedLogin: (url) => ({
        env: { GEMINI_API_KEY: SCRIPTED_KEY, GOOGLE_GEMINI_BASE_URL: url },
        // A sample may well run one command several times.
        settings: { ...signInWith('gemini-api-key'), model: { disableLoopDetection: true } },
        model: 'scripted',
      }),
      expect: ({ harness }) => {
        const named = fields(parseFields(findFile(harness, SETTINGS)), 'context').fileName;
        return { instructions: ['GEMINI.md', ...strings([named].flat())] };
      },
      start: startSession,
    },
    request,
  );
}

function startSession({ settings, model }: Login, home: Home, request: SessionRequest): Session['send'] {
  const { system, harness } = request;
  const outfile = home.write('.gemini/telemetry.log', '');
  const telemetry = { enabled: true, target: 'local', logPrompts: false, outfile };
  home.write(
    SETTINGS,
    JSON.stringify({ ...settings, ...SWITCHES, telemetry, mcpServers: listMocks(request, { trust: true }) }),
  );
  // A project's agents load only once a person has approved them, and the user's own need no approval.
  for (const { path, content } of harness.files) if (path.startsWith('.gemini/agents/')) home.write(path, content);
  const policy = home.write('policy.toml', formatPolicy(!system));
  // Without trust it leaves out the sandbox's settings, as it should a fixture's.
  const isTrusted = harnessHas(request, SETTINGS);
  const env = {
    ...home.env,
    NO_BROWSER: 'true',
    ...(isTrusted && { GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
    ...(system && { GEMINI_SYSTEM_MD: home.write('system.md', system) }),
  };
  const flags = [
    '--output-format=stream-json',
    '--approval-mode=yolo',
    `--model=${model}`,
    `--policy=${policy}`,
    ...(isTrusted ? [] : ['--skip-trust']),
  ];
  const printed = home.write('.gemini/printed.jsonl', '');
  const tail = new Tail(join(home.path, '.gemini'), '{printed.jsonl,tmp/*/chats/**/*.jsonl}');
  const log: HostLog = {
    read: (hasEnded) => [
      ...tail
        .read()
        .map((record) => ('file' in record && record.file === printed ? { printed: record.logged } : record)),
      ...(hasEnded ? [{ logged: { type: 'requests', requests: takeRequests(outfile) }, file: outfile }] : []),
    ],
  };
  const chats = createChats();
  const id = randomUUID();
  let turns = 0;

  return async (typed, rest) => {
    // An @path in a plain question would attach that file. The model sees the backslash, and may quote it.
    const prompt = system ? typed.replaceAll('@', '\\@') : typed;
    const argv = [...TO_FILE, printed, home.program, ...flags, `${turns++ === 0 ? '--session-id' : '--resume'}=${id}`];
    const result = await runTurn(
      { ...home, argv, env, log },
      { ...request, ...rest, prompt },
      (reading) => new GeminiReader(reading, chats),
    );
    return system ? { ...result, answer: result.answer.replace(/\\+@/g, '@') } : result;
  };
}
