import type { Commands } from '../authoring/add/toolchain.ts';
import { toSlug } from '../authoring/layout.ts';
import { addFromSession } from '../authoring/session/scenario.ts';
import { error, InputError, suggest } from '../common/diagnostic.ts';
import { formatCommand } from '../common/units.ts';
import type { Project } from '../project/types.ts';
import { auditSessions, pickSession } from '../sessions/audit.ts';
import { readAnswer } from '../sessions/decide.ts';
import { readSession } from '../sessions/find.ts';
import { whileChanging } from './locks.ts';
import { print, printDiagnostics, printJson, styled } from './terminal.ts';

export interface SessionFlags extends Commands {
  from?: string;
  turn?: number;
  rule?: string;
  json?: boolean;
}

export async function addSession(
  project: Project,
  id: string,
  given: string | undefined,
  flags: SessionFlags,
): Promise<number> {
  const audit = await auditSessions(project, { from: flags.from });
  const { stored, grade } = pickSession(audit, id);
  const refuse = (message: string, next?: string): never => {
    throw new InputError(error('nothing-broken', message, { next }));
  };
  if (flags.turn !== undefined && flags.turn >= grade.prompts)
    refuse(`Session ${grade.id} has no turn ${flags.turn}.`, `Its prompts count from 0 to ${grade.prompts - 1}.`);
  const broken = grade.rules.flatMap(({ name, breach }) => (breach ? { name, turn: breach.turn } : []));
  const chosen =
    broken.toSorted((a, b) => a.turn - b.turn).find(({ name }) => name === (flags.rule ?? name)) ??
    refuse(
      `Session ${grade.id} broke no rule of eval.checks${flags.rule ? ` called "${flags.rule}"` : ''}.`,
      suggest(
        flags.rule ?? '',
        broken.map(({ name }) => name),
      ) ?? 'trialbook sessions shows those that did.',
    );
  const session = readSession(stored);
  const turn = flags.turn ?? chosen.turn;
  const name = given ?? `${toSlug(chosen.name) || 'session'}-${toSlug(grade.id).replaceAll('-', '').slice(-6)}`;
  const { rules, createRedactor } = audit.grader;
  const answer = readAnswer(session.transcript.events.filter((event) => (event.turn ?? 0) <= turn));
  const request = {
    ...flags,
    name,
    session,
    rules,
    rule: chosen.name,
    turn,
    answer,
    redactor: createRedactor(session.root),
  };
  const { file, warnings } = await whileChanging(project.root, () => addFromSession(project, request));
  printDiagnostics(warnings);
  const test = [
    'trialbook',
    'eval',
    '--scenario',
    name,
    '--rule',
    chosen.name,
    '--against',
    'HEAD',
    '--until-settled',
    '--max-sessions',
    '30',
  ];
  if (flags.json) printJson({ added: [{ file, session: grade.id, rule: chosen.name }], passedOver: [] });
  else
    print(`created ${file}`, [
      styled('dim', 'next: '),
      `Reword the rule in your instructions, and run: ${formatCommand(test)}`,
    ]);
  return 0;
}
