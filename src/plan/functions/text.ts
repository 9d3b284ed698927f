import { canCast } from '../../types/casts.js';
import { BOOL, type DataType, INTEGER, STRING } from '../../types/data-type.js';
import { constant } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import { convert, isAlwaysNull, typed, type UntypedOperand, wrongOperand } from '../typing/operands.js';
import { compileLike } from './like-pattern.js';
import { type Request, requireWhole, type Signature, type Typing } from './signature.js';

const TEXTS: DataType = { kind: 'list', item: { type: STRING, nullable: false } };

export function requireText(name: string, operand: UntypedOperand): BoundExpression {
  const argument = typed(operand);
  if (argument.type.kind === 'string' || isAlwaysNull(argument)) return convert(argument, STRING);
  throw wrongOperand(name, 'text', operand, canCast(argument.type, STRING) ? "Convert it with .cast('string')." : '');
}

/** The signature of a function whose arguments are all text. */
function ofTexts(type: DataType): (request: Request) => Typing {
  return ({ name, operands, options }) => ({
    args: operands.map((operand) => requireText(name, operand)),
    type,
    options,
  });
}

/** The same for one that gives null where the text lacks what it looks for. */
function findsText(request: Request): Typing {
  return { ...ofTexts(STRING)(request), addsNulls: true };
}

/** The signature of a function of the bytes of text or of binary values. */
function ofBytes(type: DataType): Signature {
  return ({ name, operands: [operand] }) => {
    const argument = typed(operand);
    return { args: [argument.type.kind === 'binary' ? argument : requireText(name, operand)], type };
  };
}

function like(request: Request): Typing {
  const typing = ofTexts(BOOL)(request);
  const pattern = typing.args[1]!;
  const escapeCharacter = request.options.escape;
  if (pattern.op === 'literal') compileLike(String(pattern.value ?? ''), escapeCharacter, request.name);
  else if (escapeCharacter !== undefined)
    throw wrongOperand(request.name, 'a plain pattern to go with an escape', pattern);
  return typing;
}

function slice({ name, operands: [text, ...positions] }: Request): Typing {
  const args = [requireText(name, text), ...positions.map((position) => requireWhole(name, 'a position', position))];
  return { args, type: STRING };
}

function indexOf({ name, operands: [text, search, from] }: Request): Typing {
  const args = [requireText(name, text), requireText(name, search!)];
  return { args: from ? [...args, requireWhole(name, 'a position', from)] : args, type: INTEGER };
}

function pad({ name, operands: [text, length, fill] }: Request): Typing {
  const args = [requireText(name, text), requireWhole(name, 'a length', length!), requireText(name, fill!)];
  return { args, type: STRING };
}

function concat({ name, operands }: Request): Typing | BoundExpression {
  const args = operands
    .map((operand) => typed(operand))
    .filter((part) => !isAlwaysNull(part) && !(part.op === 'literal' && part.value === null))
    .map((part) => {
      if (!canCast(part.type, STRING)) throw wrongOperand(name, 'values that can be cast to text', part);
      return convert(part, STRING);
    });
  return args.length === 0 ? constant('', STRING) : { args, type: STRING, skipsNulls: true };
}

/** The functions that are conditions. */
export const TEXT_TESTS = {
  startsWith: ofTexts(BOOL),
  endsWith: ofTexts(BOOL),
  contains: ofTexts(BOOL),
  like,
  ilike: like,
  matches: ofTexts(BOOL),
} satisfies Record<string, Signature>;

export const TEXT_FUNCTIONS = {
  concat,
  lower: ofTexts(STRING),
  upper: ofTexts(STRING),
  trim: ofTexts(STRING),
  trimStart: ofTexts(STRING),
  trimEnd: ofTexts(STRING),
  padStart: pad,
  padEnd: pad,
  length: ofTexts(INTEGER),
  byteLength: ofBytes(INTEGER),
  indexOf,
  slice,
  replace: ofTexts(STRING),
  split: ofTexts(TEXTS),
  extract: findsText,
  extractAll: ofTexts(TEXTS),
  md5: ofBytes(STRING),
  sha256: ofBytes(STRING),
  urlPart: findsText,
  urlParam: findsText,
  urlDecode: ofTexts(STRING),
} satisfies Record<string, Signature>;
