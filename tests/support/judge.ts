/**
 * A command host that judges by rule, as the file `judge.mjs`. A criterion `says <words>` is true when the evidence has
 * those words, which it quotes. It keeps each prompt in `asked/`. `replies.json` may list what to print in the first calls.
 */
export const JUDGE = String.raw`
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
const here = (name) => import.meta.dirname + '/' + name;
const prompt = readFileSync(0, 'utf8');
mkdirSync(here('asked'), { recursive: true });
const call = readdirSync(here('asked')).length;
writeFileSync(here('asked/' + String(call).padStart(3, '0') + '-' + process.pid), prompt);
if (existsSync(here('down'))) { console.error('the judge is down'); process.exit(1); }
appendFileSync(process.env.TRIALBOOK_TRANSCRIPT, '{"type":"usage","input":90,"output":10,"cost":0.25}\n');
const planned = existsSync(here('replies.json')) && JSON.parse(readFileSync(here('replies.json'), 'utf8'))[call];
console.log(typeof planned === 'string' ? planned : JSON.stringify(planned || (${judgeByRule})(prompt)));
`;

export function judgeByRule(prompt) {
  const at = prompt.lastIndexOf('The criteria:');
  const evidence = prompt.slice(prompt.indexOf(' END'), at);
  const verdicts = [...prompt.slice(at).matchAll(/^\d+\. .*?says (?:that )?(.+?)\.?$/gm)].map(([, words]) =>
    evidence.includes(words)
      ? { reason: 'It has those words.', quotes: [words], verdict: 'pass' }
      : { reason: 'It lacks those words.', quotes: [], verdict: 'fail' },
  );
  return { verdicts };
}

export const vote = (verdict, ...quotes) => ({ reason: `A ${verdict}, I think.`, quotes, verdict });
export const reply = (...verdicts) => ({ verdicts });
