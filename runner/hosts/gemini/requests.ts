import { readFileSync, truncateSync } from 'node:fs';
import { fields, number, parseJson, strings } from '../../common/json.ts';
import { ignoreFailure } from '../files.ts';
import type { CutShort, Failure } from '../session/faults.ts';
import { cutShort, isOutage, readRequestFailure } from '../session/faults.ts';

const CAUSES = new Map<string, CutShort['cause']>([
  ['length', 'output-limit'],
  ['content_filter', 'refusal'],
]);

/**
 * How the turn ended, if its requests show that it did not end well: the main agent's last reply was cut short, or a
 * subagent's last request met an outage. Gemini CLI says so only in its telemetry, which this takes from `file`.
 */
export function takeRequestFault(file: string): Failure | CutShort | undefined {
  // One indented JSON document follows another.
  const documents = ignoreFailure(() => readFileSync(file, 'utf8'))?.split(/(?<=^\})\n/m) ?? [];
  ignoreFailure(() => truncateSync(file));
  const requests = documents
    .map((text) => fields(parseJson(text), 'attributes'))
    .filter((event) => /^gemini_cli\.api_(response|error)$/.test(String(event['event.name'])));
  const subagents = requests.filter(({ role }) => role === 'subagent');
  const lasts = new Map(subagents.map((event) => [String(event.prompt_id).split('#')[0], event]));
  const outage = [...lasts.values()]
    .flatMap(({ error: words, status_code: status }) =>
      words ? readRequestFailure(String(words), number(status)) : [],
    )
    .find(isOutage);
  const [reason = ''] = strings(requests.findLast(({ role }) => role === 'main')?.finish_reasons);
  const cause = CAUSES.get(reason);
  return outage ?? (cause && cutShort(cause));
}
