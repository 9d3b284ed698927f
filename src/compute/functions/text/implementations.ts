import type { BoundCall } from '../../../plan/bound/plan.js';
import type { TextFunction } from '../../../plan/calls/text.js';
import type { Implementation, ResultSize } from '../implementation.js';
import { DIGEST_DIGITS, digestOf } from './digests.js';
import { changeCase } from './letter-case.js';
import { extract, extractAll, matcherOf, matches, replaceMatches, replacementOf, splitAtMatches } from './regexps.js';
import { contains, hasAffix, indexOf, like } from './search.js';
import { concat, countBytes, countCharacters, pad, replace, slice, split, trim } from './text.js';
import { urlDecode, urlParam, urlPart } from './urls.js';

const isPlain = (call: BoundCall): boolean => call.options.source === undefined;

export const TEXT_IMPLEMENTATIONS: Readonly<Record<TextFunction, Implementation>> = {
  startsWith: hasAffix('start'),
  endsWith: hasAffix('end'),
  contains,
  like,
  ilike: like,
  matches,
  concat,
  lower: ({ arena, args }) => changeCase(arena, args[0], 'lower'),
  upper: ({ arena, args }) => changeCase(arena, args[0], 'upper'),
  trim: trim('both'),
  trimStart: trim('start'),
  trimEnd: trim('end'),
  padStart: pad('start'),
  padEnd: pad('end'),
  length: countCharacters,
  byteLength: countBytes,
  indexOf,
  slice,
  replace: (invocation) => (isPlain(invocation.node) ? replace : replaceMatches)(invocation),
  split: (invocation) => (isPlain(invocation.node) ? split : splitAtMatches)(invocation),
  extract,
  extractAll,
  md5: digestOf('md5'),
  sha256: digestOf('sha256'),
  urlPart,
  urlParam,
  urlDecode,
};

/** What the offset of a piece of text takes. */
const OFFSET_BYTES = 4;
const MOST_CHARACTER_BYTES = 4;
/** A length to pad to that differs by row is not known beforehand. Few are longer, and a batch has room to spare. */
const ASSUMED_LENGTH = 1024;

const paddedBytes: ResultSize = ([text = 0, , fill = 0], { args: [, length] }) => {
  const characters = length!.op === 'literal' ? Math.max(0, Number(length!.value)) : ASSUMED_LENGTH;
  return text + characters * Math.min(fill, MOST_CHARACTER_BYTES);
};

function mostMatches(text: number, call: BoundCall): number {
  const { regExp, leastLength } = matcherOf(call);
  return regExp.global ? (text + 1) / Math.max(1, leastLength) : 1;
}

const replacedMatchesBytes: ResultSize = ([text = 0, substitute = 0], call) => {
  // A replacement that differs by row is taken to have one group.
  const kinds = replacementOf(call)?.map(({ kind }) => kind) ?? ['group'];
  const [groups, sides] = [
    kinds.filter((kind) => kind === 'group').length,
    kinds.filter((kind) => kind === 'side').length,
  ];
  return text * (1 + groups) + mostMatches(text, call) * (substitute + sides * text);
};

const replacedBytes: ResultSize = ([text = 0, needle = 0, substitute = 0]) =>
  text * Math.max(1, substitute / Math.max(1, needle));

const matchListBytes: ResultSize = ([text = 0], call) => {
  const piecesPerMatch = call.fn === 'split' ? 1 + matcherOf(call).groups.count : 1;
  return text + OFFSET_BYTES * piecesPerMatch * mostMatches(text, call);
};

const piecesBytes: ResultSize = ([text = 0, separator = 0]) => text + (OFFSET_BYTES * text) / Math.max(1, separator);

export const TEXT_GROWTH: Partial<Record<TextFunction, ResultSize>> = {
  concat: (parts) => parts.reduce((sum, size) => sum + size),
  padStart: paddedBytes,
  padEnd: paddedBytes,
  replace: (sizes, call) => (isPlain(call) ? replacedBytes : replacedMatchesBytes)(sizes, call),
  split: (sizes, call) => (isPlain(call) ? piecesBytes : matchListBytes)(sizes, call),
  extractAll: matchListBytes,
  md5: () => DIGEST_DIGITS.md5,
  sha256: () => DIGEST_DIGITS.sha256,
};
