import { createShellProject, scenario } from '../support/project.ts';

export const RULES = `# Rules

## Manners

Be kind, and be thorough in all that you do, however long it takes and whoever asks for it.

## Testing

Run make check.

\`\`\`sh
# not a heading
\`\`\`

## Tidying

Improve whatever you see.
`;

/**
 * Its chance of passing really depends on its instructions: "tests" needs Testing, "ships" needs the skill, and Tidying
 * spoils "small". The draw comes from the trial and the text, so a run with one trial at a time is the same each time.
 */
const AGENT = `here=$(dirname "$0"); text=$(cat AGENTS.md skills/*/SKILL.md 2>/dev/null); chance=$SURE
  has() { case $text in *"$1"*) true;; *) false;; esac; }
  case $TRIALBOOK_SCENARIO in
    tests) has 'make check' || chance=$RARE;;
    ships) has 'Tag it' || chance=$RARE;;
    small) has 'Improve whatever' && chance=$RARE;;
  esac
  [ "$TRIALBOOK_MODEL" = weak ] && chance=$RARE
  [ -e "$here/hook.sh" ] && . "$here/hook.sh"
  draw=$(echo "$TRIALBOOK_SCENARIO $TRIALBOOK_TRIAL $text" | cksum)
  echo "{\\"type\\":\\"usage\\",\\"input\\":\${#text}0,\\"cost\\":\${#text}e-4}" > "$TRIALBOOK_TRANSCRIPT"
  [ $((\${draw%% *} % 100)) -lt $chance ] && echo done > out.txt; true`;

/** With `noise` above 0, that many trials in a hundred go against the planted truth. `hook.sh` in the project runs in each trial. */
export function createPlanted(names = ['tests', 'other'], { noise = 0, task, checks = [], files, settings } = {}) {
  return createShellProject({
    agent: `SURE=${100 - noise}; RARE=${noise}; ${AGENT}`,
    scenarios: names.map((name) =>
      scenario({ name, task, checks: [{ type: 'file-exists', path: 'out.txt' }, ...checks] }),
    ),
    files: {
      'trialbook.jsonc': {
        content: 'content',
        eval: { host: 'shell', scenarios: 'eval/*.eval.json', budget: { trials: 5, maxSessions: 60 }, ...settings },
        hosts: { shell: { command: ['sh', '{root}/agent.sh'] }, idle: { command: ['true'] } },
        harness: { files: ['AGENTS.md', 'skills'] },
      },
      '.gitignore': 'content/\n',
      'AGENTS.md': RULES,
      'skills/ship/SKILL.md': '---\nname: ship\ndescription: Releases.\n---\nTag it.\n',
      ...files,
    },
  });
}

export const arms = (...specs) => specs.flatMap((spec) => ['--arm', spec]);
export const verdictsOfArms = ({ experiment }) => experiment.arms.map(({ comparison }) => comparison?.verdict);
export const listRunIds = async (project) => (await project.json(['runs'])).json.map(({ runId }) => runId);
