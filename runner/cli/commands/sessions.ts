import { error, InputError } from '../../common/diagnostic.ts';
import { clip } from '../../common/text.ts';
import { formatCommand, formatList, formatNumber, plural } from '../../common/units.ts';
import { loadProject } from '../../project/load.ts';
import type { Project } from '../../project/types.ts';
import type { ObservedRule, SessionsReport } from '../../schema/sessions.ts';
import { type AuditOptions, auditSessions, pickSession, readRules } from '../../sessions/audit.ts';
import type { SessionFilter } from '../../sessions/find.ts';
import type { RuleGrade } from '../../sessions/grade.ts';
import {
  describeRate,
  describeSessions,
  listOtherRates,
  locateBreach,
  OBSERVED_NOTICE,
  sortRules,
} from '../../wording/sessions.ts';
import { keepHeapSmall } from '../heap.ts';
import { joinSections } from '../output/draw.ts';
import { observeSessions } from '../past-sessions.ts';
import { withSignals } from '../signals.ts';
import { formatTable, type Line, print, printDiagnostics, printJson, styled } from '../terminal.ts';

interface Flags extends SessionFilter {
  judge?: boolean;
  maxCost?: number;
  dryRun?: boolean;
  json?: boolean;
}

const MOST_EXAMPLES = 3;
const STYLES = { kept: 'green', broken: 'red', unknown: 'yellow', 'not-applicable': 'dim' } as const;

/** Exits 0 whatever it finds: it explains, and does not judge. */
export async function run(id: string | undefined, { judge, maxCost, dryRun, json, ...filter }: Flags): Promise<number> {
  if (!judge && (maxCost !== undefined || dryRun))
    throw new InputError(
      error('invalid-flags', 'Without --judge nothing is paid for.', {
        next: 'Leave out --max-cost and --dry-run, or add --judge.',
      }),
    );
  const project = await loadProject();
  keepHeapSmall();
  const show = (options: AuditOptions): Promise<void> =>
    id === undefined ? showAll(project, options, json) : showOne(project, id, options, json);
  if (!judge) return show(filter).then(() => 0);
  const { previewJudging, withJudge } = await import('../../sessions/judge.ts');
  const only = id === undefined ? undefined : pickSession(await auditSessions(project, filter), id).stored.logs[0].id;
  if (dryRun) {
    const preview = await previewJudging(project, filter, maxCost, only);
    if (json) printJson(preview);
    else
      print(
        `The judge would be asked about ${plural(preview.sessions, 'session')}, in about ${plural(preview.calls, 'call')}.`,
      );
    return 0;
  }
  return withSignals(async (signal) => {
    const problems = await withJudge(project, readRules(project), { maxCost, signal, only }, (judging) =>
      show({ ...filter, judging }),
    );
    printDiagnostics(problems);
    return problems.some(({ severity }) => severity === 'error') ? 3 : 0;
  });
}

async function showAll(project: Project, options: AuditOptions, json?: boolean): Promise<void> {
  const report = await observeSessions(project, options);
  if (json) return printJson(report);
  const { sessions, rules, skipped } = report;
  const sorted = sessions > 0 ? sortRules(rules) : [];
  const worst = sorted[0]?.examples[0]?.session;
  const from = options.from === undefined ? [] : ['--from', options.from];
  const unread = Object.entries(skipped).map(([type, count]) => `${formatNumber(count)} of "${type}"`);
  const next =
    sessions === 0
      ? 'Work in this folder with your agent, or name a folder of its logs with --from.'
      : rules.length === 0
        ? 'There is no rule in eval.checks yet. To have some written, run: trialbook draft rules'
        : worst &&
          `To make a scenario of the first: ${formatCommand(['trialbook', 'add', '--from-session', worst, ...from])}`;
  const sections = [
    [styled('bold', describeSessions(report)), ...(sorted.length > 0 ? [styled('dim', OBSERVED_NOTICE)] : [])],
    ...sorted.map(drawRule),
    sessions > 0 ? drawSkills(report) : [],
    unread.length > 0
      ? [styled('dim', `Records that were not understood, and were passed over: ${formatList(unread, 6)}.`)]
      : [],
    next ? [[styled('dim', 'next: '), next]] : [],
  ];
  for (const line of joinSections(sections)) print(line);
}

function drawRule(rule: ObservedRule): Line[] {
  const style = rule.applied === 0 ? 'yellow' : rule.kept < rule.applied ? 'red' : 'green';
  return [
    [styled('bold', clip(rule.name, 100)), ': ', styled(style, describeRate(rule))],
    ...listOtherRates(rule).map((line) => styled('dim', `  ${line}`)),
    ...rule.examples
      .slice(0, MOST_EXAMPLES)
      .flatMap((breach): Line[] => [
        [`  ${breach.session} `, styled('dim', `${breach.startedAt.slice(0, 10)}, ${locateBreach(breach)}`)],
        `    ${clip(breach.action ?? breach.reason, 110)}`,
      ]),
  ];
}

function drawSkills({ skills }: SessionsReport): Line[] {
  const [loaded, unused] = [true, false].map((wanted) => skills.filter((skill) => skill.loaded > 0 === wanted));
  const rows = [
    [
      'Skills loaded',
      formatList(
        (loaded ?? []).map(({ name, loaded: count }) => `${name} (${count})`),
        30,
      ),
    ],
    [
      'Never loaded',
      formatList(
        (unused ?? []).map(({ name }) => name),
        30,
      ),
    ],
  ];
  return formatTable(rows.flatMap(([title = '', names]) => (names ? [[styled('bold', title), names]] : [])));
}

async function showOne(project: Project, id: string, options: AuditOptions, json?: boolean): Promise<void> {
  const audit = await auditSessions(project, options);
  const { grade, stored } = pickSession(audit, id);
  const [file, startedAt] = [stored.logs[0].file, new Date(grade.startedAt).toISOString()];
  printDiagnostics(audit.warnings);
  if (json) return printJson({ ...grade, startedAt, file });
  const facts = [
    grade.host,
    `${startedAt.slice(0, 16).replace('T', ' ')} UTC`,
    plural(grade.prompts, 'prompt'),
    plural(grade.steps, 'step'),
  ];
  print(
    styled('bold', `Session ${grade.id}`),
    styled('dim', facts.join(' · ')),
    styled('dim', file),
    '',
    ...grade.rules.flatMap(drawGrade),
  );
  if (grade.skills.length > 0) print('', `Skills loaded: ${formatList(grade.skills, 30)}`);
}

function drawGrade({ name, verdict, wasGiven, cause, breach }: RuleGrade): Line[] {
  const notes = [cause, wasGiven === false && 'it was not given the words'].filter(Boolean).join('; ');
  return [
    [
      styled(STYLES[verdict], verdict.replace('-', ' ').padEnd(15)),
      clip(name, 100),
      styled('dim', notes && ` (${notes})`),
    ],
    ...(breach
      ? [`  ${locateBreach(breach)}${breach.action ? `: ${breach.action}` : ''}`, styled('dim', `  ${breach.reason}`)]
      : []),
  ];
}
