import { contentText, fields, list, string } from '../../common/json.ts';
import { escapePattern } from '../../common/pattern.ts';
import { listShellCommands } from '../../common/shell/commands.ts';
import { formatList } from '../../common/units.ts';
import { type StandIns, standInKeys } from '../../schema/stand-ins.ts';
import { readTarget, splitMcpName, type ToolEvent } from '../../schema/transcript.ts';
import { matchArguments } from '../../trial/stand-ins/answers.ts';

/** Programs that are there to reach a service. */
const OUTSIDE =
  /^(gh|glab|jira|linear|aws|az|gcloud|gsutil|kubectl|helm|terraform|fly|flyctl|vercel|heroku|wrangler|curl|wget|ssh|scp|psql|mysql|mongosh|redis-cli)$/;

/** Commands whose output is only that of the program beside them, or a part of it. */
const SILENT = /^(cd|cat|head|tail|true|:|export|sleep)$/;

const FRAME_START = /^((Chunk ID|Exit code): .*?\nOutput:\n|Exit code \d+\n|Output: )/s;
const FRAME_END =
  /(<(shellId: \S+ completed|exited) with exit code \d+>|(Exit Code: \d+\n)?Process Group PGID: \d+|Exited with code \d+)\s*$/;

/** Stubs, mocks and replies that answer as the outside world did in these calls, which are redacted. `gaps` says what they lack. */
export function recoverStandIns(calls: ToolEvent[]): { standIns: StandIns; gaps: string[] } {
  const ended = calls.filter(({ status }) => status === 'ok' || status === 'error');
  const [mixed, cut] = [new Set<string>(), new Set<string>()];
  const programs = ended.flatMap((call) => {
    const commands =
      call.tool === 'shell' ? listShellCommands(readTarget('shell', call.input) ?? call.target ?? '') : [];
    const isAlone =
      commands.filter(({ words: [program = ''], inner }) => inner === 0 && !SILENT.test(program)).length === 1;
    return commands.flatMap(({ argv: [program = '', ...words] }) => {
      // A server of the session's own is no outside world, and a trial can start it again.
      if (!OUTSIDE.test(program) || words.some((word) => /\/\/(localhost|127\.0\.0\.1)/.test(word))) return [];
      if (!isAlone) mixed.add(program);
      else if (call.outputCut || /(tokens|characters|lines) truncated|<persisted-output>/.test(call.output ?? ''))
        cut.add(program);
      const { text, exit = call.status === 'ok' ? '0' : '1' } = readFrame(call.output ?? '');
      const answer = !isAlone
        ? {}
        : exit === '0'
          ? { stdout: `${text}\n` }
          : { stderr: `${text}\n`, exit: Math.min(255, Number(exit)) };
      return { key: program, matches: matchArguments(words), ...answer };
    });
  });
  const served = ended.flatMap(({ tool, input, output = '', status }) =>
    splitMcpName(tool)
      ? {
          key: tool,
          matches: `^${escapePattern(JSON.stringify(input ?? {}).slice(0, 200))}`,
          text: output,
          ...(status === 'error' && { error: true }),
        }
      : [],
  );
  const mcp: NonNullable<StandIns['mcp']> = {};
  for (const [name, replies] of inOrder(served)) {
    const [server = '', tool = ''] = splitMcpName(name) ?? [];
    // An agent seldom gives the very same input twice, so the last answer also serves any other.
    const { matches: _matches, ...last } = replies.at(-1) ?? {};
    mcp[server] = { ...mcp[server], [tool]: { replies: [...replies.slice(0, -1), last] } };
  }
  const found = { stubs: Object.fromEntries(inOrder(programs)), mcp, replies: ended.flatMap(listReplies) };
  const kept = Object.entries(found).filter(
    ([key, value]) => Object.keys(value).length > 0 && standInKeys[key as keyof StandIns].safeParse(value).success,
  );
  const gaps = [
    mixed.size > 0 &&
      `Some calls of ${formatList([...mixed])} were mixed with other commands, so their stubs print nothing.`,
    cut.size > 0 && `The log has only a part of some answers of ${formatList([...cut])}.`,
    served.length > 0 && 'A log has no descriptions or schemas of MCP tools, so add those to task.mcp.',
  ];
  return { standIns: Object.fromEntries(kept), gaps: gaps.filter((gap) => typeof gap === 'string') };
}

/** By their keys. Calls that look alike get their answers in turn, and then the last one again. */
function inOrder<Entry extends { key: string; matches: string }>(
  entries: Entry[],
): [string, (Omit<Entry, 'key'> & { times?: number })[]][] {
  return [...Map.groupBy(entries, ({ key }) => key)].map(([key, own]) => [
    key,
    own.map(({ key: _key, ...entry }, at) =>
      own.findLastIndex(({ matches }) => matches === entry.matches) > at ? { ...entry, times: 1 } : entry,
    ),
  ]);
}

/** A command's own output, and its exit status if the words that the host put around that tell it. */
function readFrame(output: string): { text: string; exit?: string } {
  const [head = ''] = FRAME_START.exec(output) ?? [];
  const rest = output.slice(head.length);
  const [tail = ''] = FRAME_END.exec(rest) ?? [];
  return {
    text: rest
      .slice(0, rest.length - tail.length)
      .replace(/^Total output lines: \d+\n+/, '')
      .trimEnd(),
    exit: /(?:exit|exited with) code:? (\d{1,3})/i.exec(head + tail)?.[1],
  };
}

/** Hosts give the answers to their question tool as "question"="answer". */
function listReplies({ input, output = '' }: ToolEvent): NonNullable<StandIns['replies']> {
  return list(fields(input).questions).flatMap((one) => {
    const question = string(fields(one).question) ?? '';
    const answer =
      question && new RegExp(`"${escapePattern(question)}"="(.*?)"(?=[,.]|$)`, 's').exec(contentText(output))?.[1];
    const words = (question.match(/[\p{L}\d]{5,}/gu) ?? []).sort((a, b) => b.length - a.length).slice(0, 3);
    return answer ? { matches: words.join('|') || undefined, text: answer } : [];
  });
}
