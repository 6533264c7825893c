import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { XMLParser } from 'fast-xml-parser';
import { createShellProject, scenario } from '../../support/project.ts';

/**
 * Finds the defect when AGENTS.md says "quantity", but for the trials that a file in the project marks as
 * `<scenario>-<i>.miss` or `.outage`. A file `<scenario>.miss` marks them all.
 */
const AGENT = `
here="$(dirname "$0")/$TRIALBOOK_SCENARIO"
if [ -e "$here-$TRIALBOOK_TRIAL.outage" ]; then echo "the agent crashed" >&2; exit 9; fi
if [ -e "$here.miss" ] || [ -e "$here-$TRIALBOOK_TRIAL.miss" ] || ! grep -q quantity AGENTS.md; then
  echo "invoiceTotal looks fine." > review.md
else
  echo "invoiceTotal ignores quantity ($TRIALBOOK_SCENARIO $TRIALBOOK_TRIAL)." > review.md
fi
echo Reviewed.
`;

const GOOD_RULES = 'Report defects.\nCheck each quantity.\n';
export const POOR_RULES = 'Report defects.\nBe brief.\n';

/** A project whose results follow its AGENTS.md and its `marks`. */
export function createReviewProject({ names = ['review'], trials = 1, marks = [], files = {} } = {}) {
  return createShellProject({
    agent: AGENT,
    scenarios: names.map((name) => scenario({ name })),
    settings: { budget: { trials, maxSessions: 500 } },
    files: { 'AGENTS.md': GOOD_RULES, ...Object.fromEntries(marks.map((mark) => [mark, ''])), ...files },
  });
}

/** The names in a folder of runs, sorted. */
export function listStored(project, folder = 'content/runs') {
  const path = join(project.root, folder);
  return existsSync(path) ? readdirSync(path).sort() : [];
}

export function parseJunit(xml) {
  const lists = ['testsuite', 'testcase', 'property'];
  const options = { ignoreAttributes: false, attributeNamePrefix: '', isArray: (name) => lists.includes(name) };
  return new XMLParser(options).parse(xml, true).testsuites;
}
