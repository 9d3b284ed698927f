import { sqlList } from '../sql.js';
import { ADJECTIVES, ADVERBS, NOUNS, PREPOSITIONS, PUNCTUATION, VERBS } from './vocabulary.js';

/** About 9 MB of prose: enough that comments repeat because their words do, and seldom because their places do. */
const SENTENCES = 200_000;

/** Tuned so that, as in TPC-H, 6M line comments have about 4.6M distinct values and Snappy halves them. */
const WORD_SKEW = 2.5;

const word = (stream: string, choices: readonly string[], skew = WORD_SKEW) =>
  `pick_skewed(id, '${stream}', ${sqlList(choices)}, ${skew})`;

const sometimes = (stream: string, percent: number, phrase: string) =>
  `CASE WHEN uniform(id, 'has ${stream}', 1, 100) <= ${percent} THEN ${phrase} END`;

const nounPhrase = (role: string) => `concat_ws(' ',
  ${sometimes(`${role} adverb`, 30, word(`${role} adverb`, ADVERBS))},
  ${sometimes(`${role} adjective`, 80, word(`${role} adjective`, ADJECTIVES))},
  ${word(`${role} noun`, NOUNS)})`;

const SENTENCE = `concat_ws(' ',
  ${nounPhrase('subject')},
  ${word('verb', VERBS)},
  ${sometimes('manner', 50, word('manner', ADVERBS))},
  ${sometimes('place', 50, `${word('preposition', PREPOSITIONS)} || ' the ' || ${nounPhrase('place')}`)}
) || ${word('stop', PUNCTUATION, 12)}`;

/** SQL macros for text. As in TPC-H, a comment is a random stretch of one long text, cut with no regard for words. */
export const TEXT_MACROS = `
  SET VARIABLE prose = (SELECT string_agg(${SENTENCE}, ' ' ORDER BY id) FROM range(${SENTENCES}) AS sentences(id));

  CREATE MACRO remark(key, stream, shortest, longest) AS substring(
    getvariable('prose'),
    uniform(key, stream || ' start', 1, strlen(getvariable('prose')) - longest),
    uniform(key, stream || ' length', shortest, longest));

  CREATE MACRO numbered(label, number) AS printf('%s#%09d', label, number);

  CREATE MACRO address(key, stream) AS
    left(translate(to_base64(unhex(sha256(stream || key))), '+/', ' ,'), uniform(key, stream, 10, 40));

  CREATE MACRO phone(key, stream, nation) AS printf('%d-%d-%d-%d',
    nation + 10,
    uniform(key, stream || ' area', 100, 999),
    uniform(key, stream || ' exchange', 100, 999),
    uniform(key, stream || ' line', 1000, 9999));
`;
