import type { TextFunction } from '../../../plan/calls/text.js';
import type { Implementation, ResultSize } from '../implementation.js';
import { changeCase } from './letter-case.js';
import { contains, hasAffix, like, matches } from './search.js';
import { concat, countCharacters, replace, slice, split, trim } from './text.js';

export const TEXT_IMPLEMENTATIONS: Readonly<Record<TextFunction, Implementation>> = {
  startsWith: hasAffix('start'),
  endsWith: hasAffix('end'),
  contains,
  like,
  matches,
  concat,
  lower: changeCase('lower'),
  upper: changeCase('upper'),
  trim,
  length: countCharacters,
  slice,
  replace,
  split,
};

/** What the offset of a piece of text takes. */
const OFFSET_BYTES = 4;

export const TEXT_GROWTH: Partial<Record<TextFunction, ResultSize>> = {
  concat: (parts) => parts.reduce((sum, size) => sum + size),
  replace: ([text = 0, needle = 0, substitute = 0]) => text * Math.max(1, substitute / Math.max(1, needle)),
  split: ([text = 0, separator = 0]) => text + (OFFSET_BYTES * text) / Math.max(1, separator),
};
