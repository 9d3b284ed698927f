import { canCast } from '../../types/casts.js';
import { BOOL, type DataType, INTEGER, STRING } from '../../types/data-type.js';
import { constant } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import { convert, isAlwaysNull, typed, type UntypedOperand, wrongOperand } from '../typing/operands.js';
import { compileLike } from './like-pattern.js';
import { type Request, requireWhole, type Signature, type Typing } from './signature.js';

function requireText(name: string, operand: UntypedOperand): BoundExpression {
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

function like(request: Request): Typing {
  const typing = ofTexts(BOOL)(request);
  const pattern = typing.args[1]!;
  const escapeCharacter = request.options.escape;
  if (pattern.op === 'literal') compileLike(String(pattern.value ?? ''), escapeCharacter);
  else if (escapeCharacter !== undefined) throw wrongOperand('like', 'a plain pattern to go with an escape', pattern);
  return typing;
}

function slice({ name, operands: [text, ...positions] }: Request): Typing {
  const args = [requireText(name, text), ...positions.map((position) => requireWhole(name, 'a position', position))];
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
  matches: ofTexts(BOOL),
} satisfies Record<string, Signature>;

export const TEXT_FUNCTIONS = {
  concat,
  lower: ofTexts(STRING),
  upper: ofTexts(STRING),
  trim: ofTexts(STRING),
  length: ofTexts(INTEGER),
  slice,
  replace: ofTexts(STRING),
  split: ofTexts({ kind: 'list', item: { type: STRING, nullable: false } }),
} satisfies Record<string, Signature>;
