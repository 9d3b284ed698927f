// Patterns such as `YYYY-MM-DD`, as Day.js, Java, PostgreSQL and spreadsheets write them. They serve only for advice.

/** The letters that have one meaning in all of those, whatever their case. */
const DIRECTIVES: Readonly<Record<string, string>> = {
  yyyy: '%Y',
  yy: '%y',
  q: '%q',
  mmmm: '%B',
  month: '%B',
  mmm: '%b',
  mon: '%b',
  dd: '%d',
  d: '%-d',
  dddd: '%A',
  eeee: '%A',
  eee: '%a',
  hh24: '%H',
  hh12: '%I',
  mi: '%M',
  ss: '%S',
  sss: '%g',
  ssssss: '%f',
  sssssssss: '%n',
  a: '%p',
  am: '%p',
  tt: '%p',
  zz: '%z',
  xx: '%z',
  xxx: '%:z',
};

/** Quoted text, a word of PostgreSQL's, or a run of one letter. */
const TOKEN = /'[^']*'|\[[^\]]*\]|[Hh]{2}(?:24|12)|MI|mi|M(?:ONTH|onth|ON|on)|mon(?:th)?|AM|am|([A-Za-z])\1*/g;

/** The strftime pattern that means the same, unless the pattern has letters whose meaning is in doubt. */
export function asStrftime(pattern: string): string | undefined {
  const tokens = pattern.match(TOKEN) ?? [];
  const directives = tokens.map((_, index) => directiveOf(tokens, index));
  if (directives.includes(undefined) || !directives.some((directive) => directive!.startsWith('%'))) return undefined;
  let next = 0;
  return pattern.replace(TOKEN, () => directives[next++]!);
}

function directiveOf(tokens: readonly string[], index: number): string | undefined {
  const token = tokens[index]!;
  const letters = token.toLowerCase();
  if (/^['[]/.test(token)) return token.slice(1, -1);
  if (token === 'T') return token;
  if (token === 'Z') return '%:z';
  if (token === 'ddd') return '%a';
  const padding = token.length === 1 ? '-' : '';
  if (letters === 'mm' || letters === 'm') {
    const isMinute = /^h/i.test(tokens[index - 1] ?? '') || /^s/i.test(tokens[index + 1] ?? '');
    return `%${padding}${isMinute ? 'M' : 'm'}`;
  }
  if (letters === 'hh' || letters === 'h') {
    const hasMeridiem = tokens.some((other) => DIRECTIVES[other.toLowerCase()] === '%p');
    return `%${padding}${hasMeridiem ? 'I' : 'H'}`;
  }
  return DIRECTIVES[letters];
}
