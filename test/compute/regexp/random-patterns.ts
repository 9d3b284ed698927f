import fc from 'fast-check';

const CHARACTERS = [...'aaabbkKsA01_ -.\n\r\té\u212a\u017f\u00a0\u2028\u1680\u3000\ufeff日я😀{]\\'];
const ATOMS =
  String.raw`a a b b ab ba k s A 0 - _ é 😀 . \. \\ \- \d \D \w \W \s \S \n \x61 \u0062 \u00e9 \u{61} \p{L} \P{Ll} \cJ \0
  \1 \12 \k<n> \a \ud83d\ude00 [ab] [^a] [a-k] [\w-] [^\W] [\s\d] [é] [^é] [\]a] [\b] [] [^] [😀] [\x00-\xff] { } ] a{,2}`.split(
    /\s+/,
  );
const QUANTIFIERS = ['', '', '', '', '*', '+', '?', '*?', '+?', '{2}', '{0}', '{1,2}', '{2,}', '{0,3}?'];
const GROUPS = ['(', '(', '(?:', '(?:', '(?:', '(?<n>', '(?=', '(?!', '(?<=', '(?<!'];

function sourceOf(depth: number): fc.Arbitrary<string> {
  const simple = fc.constantFrom(...ATOMS);
  const group = () =>
    fc.tuple(fc.constantFrom(...GROUPS), sourceOf(depth - 1)).map(([open, inner]) => `${open}${inner})`);
  const atom = depth === 0 ? simple : fc.oneof(simple, simple, simple, group());
  const term = fc.tuple(atom, fc.constantFrom(...QUANTIFIERS)).map((parts) => parts.join(''));
  const part = fc.oneof({ weight: 5, arbitrary: term }, fc.constantFrom('^', '$', '\\b', '\\B', '|', 'a', 'b'));
  return fc.array(part, { maxLength: 4 }).map((parts) => parts.join(''));
}

const seed = Number(process.env.ORACLE_SEED ?? 3);
export const patterns = fc
  .sample(
    fc.tuple(
      fc.constantFrom('', '', '^'),
      sourceOf(2),
      fc.constantFrom('', '', '$'),
      fc.subarray([...'gimsuy'], { maxLength: 3 }),
    ),
    { seed, numRuns: 700 },
  )
  .flatMap(([start, source, end, flags]) => {
    try {
      return new RegExp(start + source + end, flags.join(''));
    } catch {
      return [];
    }
  });
const textsOf = (characters: string[]) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 7 });
export const texts = fc.sample(
  fc.option(fc.oneof(textsOf(CHARACTERS), textsOf([...'ab']), textsOf([...'ab0 é'])), { freq: 30 }),
  {
    seed,
    numRuns: 201,
  },
);
