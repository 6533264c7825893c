/** Not part of a longer word, though a colour code or a written-out `\n` may come before. */
const START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]|\[[\d;]{0,12}m))`;

/** Random text has a digit; a long hyphenated name seldom does. */
const HAS_DIGIT = String.raw`(?=[\w-]{0,80}\d)`;

/** Well-known credentials. Every repetition is bounded, so that no input can stall the search. */
const SHAPES = [
  String.raw`sk-ant-[\w-]{16,2000}`,
  String.raw`${START}sk-(?:(?:proj|svcacct|admin|or-v1)-${HAS_DIGIT}[\w-]{20,2000}|[A-Za-z0-9]{20,200}[\w-]{0,200})`,
  `${START}[sr]k_(?:live|test)_[A-Za-z0-9]{16,200}`,
  'gh[pousr]_[A-Za-z0-9]{30,255}',
  String.raw`github_pat_\w{22,255}`,
  String.raw`glpat-[\w-]{20,200}`,
  `${START}(?:npm_|hf_|gsk_|xai-|pplx-)[A-Za-z0-9]{32,200}`,
  String.raw`pypi-AgE[\w-]{50,2000}`,
  `${START}(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])`,
  String.raw`${START}AIza[\w-]{35}`,
  String.raw`ya29\.[\w.-]{20,4000}`,
  String.raw`xox[abeprs]-${HAS_DIGIT}[\w-]{10,255}`,
  String.raw`SG\.[\w-]{22}\.[\w-]{43}`,
  String.raw`${START}eyJ[\w-]{8,1000}\.eyJ[\w-]{8,8000}\.[\w-]{8,2000}`,
  // To its end line, or as far as it looks like a key if that line was cut off.
  String.raw`-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----)[^]){40,16000}-----END [A-Z ]{0,30}-----|(?:\s{1,20}[A-Za-z0-9+/=]{40,80}){1,200})`,
];

/** Values that only the words before them give away. Those words are kept. */
const LABELLED = [
  `(?:aws_secret_access_key|AWS_SECRET_ACCESS_KEY|SecretAccessKey)["' ]{0,3}[:=]["' ]{0,3}(?=[A-Za-z0-9+/]{40})`,
  String.raw`[Aa]uthorization["' ]{0,3}:["' ]{0,3}(?:Bearer|Basic) ${HAS_DIGIT}(?=[\w.+/=-]{20})`,
  String.raw`hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/`,
  '(?:AccountKey|SharedAccessKey)=(?=[A-Za-z0-9+/]{40})',
];

const SHAPE = new RegExp(SHAPES.join('|'), 'g');
const LABEL = new RegExp(String.raw`(${LABELLED.join('|')})[\w.+/=-]{20,4000}`, 'g');

/** A cheap first look, since the lookbehinds above keep the engine from skipping ahead. */
const HINT =
  /sk-|k_live|k_test|gh[pousr]_|github_pat_|glpat-|npm_|hf_|gsk_|xai-|pplx-|pypi-A|AKIA|ASIA|AIza|ya29|xox|SG\.|eyJ|PRIVATE KEY/;

export function replaceKeyShapes(text: string, replace: (key: string) => string): string {
  const shaped = HINT.test(text) ? text.replace(SHAPE, replace) : text;
  return shaped.replace(LABEL, (whole, label: string) => label + replace(whole.slice(label.length)));
}
