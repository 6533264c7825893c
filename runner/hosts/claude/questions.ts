import { type Fields, fields, list } from '../../common/json.ts';
import { formatCommand } from '../../common/units.ts';
import type { StandInPrograms } from '../host.ts';

export const QUESTION_TOOL = 'AskUserQuestion';

/** The hook through which the task's replies answer Claude Code's question tool. None if it has no replies. */
export function openQuestionHook(standIns: StandInPrograms | undefined): Fields {
  const hook = standIns?.openHook?.(answerQuestions);
  if (!hook) return {};
  return { PreToolUse: [{ matcher: QUESTION_TOOL, hooks: [{ type: 'command', command: formatCommand(hook) }] }] };
}

/** A question that no reply matches ends the turn, as it would have if it had been asked in words. */
async function answerQuestions(
  event: Fields,
  reply: (question: string) => Promise<string | undefined>,
): Promise<Fields> {
  const input = fields(event, 'tool_input');
  const answers: [string, string][] = [];
  for (const { question, options } of list(input.questions).map((one) => fields(one))) {
    const answer = await reply([question, ...list(options).map((option) => fields(option).label)].join('\n'));
    if (answer) answers.push([String(question), answer]);
  }
  const decision =
    answers.length > 0
      ? { permissionDecision: 'allow', updatedInput: { ...input, answers: Object.fromEntries(answers) } }
      : { permissionDecision: 'deny', permissionDecisionReason: 'The user has not answered.' };
  return { continue: answers.length > 0, hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } };
}
