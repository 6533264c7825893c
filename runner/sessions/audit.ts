import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { describeCheck } from '../checks/describe.ts';
import { type Check, checkSchema, dropExamples } from '../checks/registry.ts';
import { type Diagnostic, error, InputError, messageOf, throwIfErrors, warning } from '../common/diagnostic.ts';
import { formatList } from '../common/units.ts';
import { toPlain } from '../document/json-node.ts';
import { IgnoredFilter } from '../git/ignored-filter.ts';
import type { Judge } from '../grading/judge/open.ts';
import { readSharedChecks } from '../project/shared-checks.ts';
import type { Project } from '../project/types.ts';
import { fingerprint } from '../schema/fingerprint.ts';
import { createRedactor } from '../store/redact.ts';
import { findSecrets, listOwnSecrets, readEnvFiles } from '../trial/secrets.ts';
import { SessionCache } from './cache.ts';
import { type Found, findSessions, readSession, type SessionFilter, type StoredSession } from './find.ts';
import { gradeSession, type SessionGrade, type SessionGrader } from './grade.ts';
import { WordsGiven } from './words.ts';

export interface Audit extends Omit<Found, 'sessions'> {
  grader: SessionGrader;
  /** The latest first, and each session once. */
  graded: { stored: StoredSession; grade: SessionGrade }[];
}

export interface AuditOptions extends SessionFilter {
  /** The judge, and which sessions it is asked about, by their logs' ids and their places from the latest. */
  judging?: { judge: Judge; isAsked(id: string, at: number): boolean };
}

/** The checks of `eval.checks`, by the name of their rule. */
export function readRules(project: Project): Map<string, Check[]> {
  const diagnostics: Diagnostic[] = [];
  const { checks } = readSharedChecks(project, diagnostics);
  throwIfErrors(diagnostics);
  return Map.groupBy(
    checks.map((node) => checkSchema.parse(toPlain(node))),
    describeCheck,
  );
}

/** Grades the project's rules on the user's own sessions, one at a time. It reads again only those that have changed. */
export async function auditSessions(project: Project, { judging, ...filter }: AuditOptions = {}): Promise<Audit> {
  const rules = readRules(project);
  const { sessions, ...found } = await findSessions(project.root, filter);
  const secrets = [...listOwnSecrets(), ...findSecrets({ files: readEnvFiles(project.root), names: project.eval.env })];
  const places = Object.fromEntries(found.checkouts.map((folder) => [folder, '<sandbox>']));
  const ignored = new IgnoredFilter(project.root);
  const grader: SessionGrader = {
    rules,
    listIgnored: (paths) => ignored.list(paths),
    words: new WordsGiven(project.root),
    createRedactor: (root) => createRedactor(secrets, { [homedir()]: '~', ...places, [root]: '<sandbox>' }),
  };
  const cache = new SessionCache<SessionGrade>(project.root, fingerprint([...rules.values()].flat().map(dropExamples)));
  const graded = new Map<string, Audit['graded'][number]>();
  const compacted = new Map<unknown, StoredSession>();
  for (const [at, stored] of [...sessions.entries()].reverse()) {
    const [{ file, id, startedAt }] = stored.logs;
    const parent = compacted.get(startedAt);
    const elders = parent && parent.logs[0].id !== id ? [parent, ...stored.elders] : stored.elders;
    const stamp = [stored, ...elders].map((one) => one.stamp).join();
    const judge = judging?.isAsked(id, at) ? judging.judge : undefined;
    const read = (): Promise<SessionGrade> =>
      gradeSession(readSession(stored), elders.map(readSession), { ...grader, judge });
    try {
      // The judge keeps its own votes.
      const grade = judge
        ? await read()
        : (cache.get(`${id} ${file}`, stamp) ?? cache.set(`${id} ${file}`, stamp, await read()));
      for (const time of grade.compactedAt) if (time > grade.startedAt) compacted.set(time, stored);
      // Copies of a session, taken as it grew, count once. One in which nothing was asked is no session.
      if (grade.steps > Math.max(0, graded.get(grade.id)?.grade.steps ?? 0) && grade.steps > grade.prompts)
        graded.set(grade.id, { stored, grade });
    } catch (thrown) {
      found.warnings.push(
        warning('session-unreadable', `A session is left out: ${messageOf(thrown)}`, {
          at: { file },
          next: 'Check that you may read the file.',
        }),
      );
    }
  }
  ignored.close();
  cache.save((key) => existsSync(key.slice(key.indexOf(' ') + 1)));
  return { ...found, grader, graded: [...graded.values()].reverse() };
}

/** The session that an id, its start or `latest` means. */
export function pickSession({ graded }: Audit, reference: string): Audit['graded'][number] {
  const exact = reference === 'latest' ? graded[0] : graded.find(({ grade }) => grade.id === reference);
  const matches = exact ? [exact] : graded.filter(({ grade }) => grade.id.startsWith(reference));
  if (matches[0] && matches.length === 1) return matches[0];
  const ids = formatList(matches.map(({ grade }) => grade.id));
  throw new InputError(
    matches.length > 1
      ? error('ambiguous-session', `"${reference}" starts ${ids}`, { next: 'Give more of the id.' })
      : error('session-not-found', `No session of this project is called "${reference}"`, {
          next: 'trialbook sessions shows the ids. Repeat its --from, if it had one.',
        }),
  );
}
