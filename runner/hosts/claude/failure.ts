import { type Fields, fields, number, string, strings } from '../../common/json.ts';
import { type CutShort, classify, cutShort, type Failure, fail, findCutShort } from '../session/faults.ts';

/** From an `assistant` event that stands for an error, or from a `result`. */
export function readFailure(words: string, event: Fields): Failure | CutShort {
  const said = string(fields(event, 'api_error_params').server_message);
  const told =
    words || strings(event.errors).join(' ') || `Claude Code ended with ${string(event.subtype) ?? 'an error'}.`;
  const message = said && !told.includes(said) ? `${told} (${said})` : told;
  const status = number(event.api_error_status) ?? number(Number(/API Error: (\d{3})\b/.exec(message)?.[1]));
  if ((event.stop_reason ?? fields(event, 'message').stop_reason) === 'refusal') return cutShort('refusal', message);
  const codes = strings([event.error, event.api_error_type]);
  const rejected = findCutShort(message, status, codes);
  if (rejected) return rejected;
  if (event.error === 'max_output_tokens') return cutShort('output-limit', message);
  return fail(classify(message, status, 'host', codes), message);
}
