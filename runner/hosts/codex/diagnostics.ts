import { parseJson, string } from '../../common/json.ts';

// Codex's session log has nothing of a reply until it is complete, nor of what a script types into a running program.
// Its diagnostics on stderr have both.

/** The value of RUST_LOG that turns them on. */
export const DIAGNOSTICS =
  'error,codex_otel.log_only=info,tungstenite::protocol=trace,tungstenite::protocol::frame=off';

const REPLY = /codex_otel\.log_only: event\.name="codex\.sse_event"|tungstenite::protocol: Received message \{/;
const TYPED =
  /^(\S+) .*? codex_otel\.log_only: event\.name="codex\.tool_result" .*?tool_name=write_stdin .*?call_id=exec-.*? agent_name=(\S+) arguments=(\{(?:"(?:[^"\\]|\\.)*"|[^"}])*\})/;
/** The last line of a record, which may have many. */
const RECORD_END = /^(?:\S+ +(?:TRACE|DEBUG) .*|.* slug=\S+)$/m;

export interface DiagnosticsListener {
  /** A piece of a reply has arrived. */
  onReply(): void;
  /** A script called `write_stdin`. */
  onTyped(input: unknown, time: unknown, subagent: string | undefined): void;
}

export function readDiagnostic(line: string, listener: DiagnosticsListener): void {
  if (REPLY.test(line)) listener.onReply();
  const [, time, agent, input] = line.includes('tool_name=write_stdin') ? (TYPED.exec(line) ?? []) : [];
  if (input) listener.onTyped(parseJson(input), time, agent === '/root' ? undefined : string(agent));
}

/** What Codex itself said last. Its diagnostics name the user's account, so they stay out of a fault. */
export function dropDiagnostics(stderr: string): string {
  return stderr.split(RECORD_END).at(-1) ?? '';
}
