import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { JsonFault } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import { formatExpression, remembered } from '../../../plan/bound/expressions.js';
import type { BoundCall } from '../../../plan/bound/plan.js';
import { ANY_JSON } from '../../../plan/calls/nested.js';
import type { Column } from '../../column/column.js';
import type { Checked } from '../../column/operand.js';
import { compactStrings } from '../../column/strings.js';
import { slice } from '../../column/take.js';
import { TOO_DEEP } from '../../json/misfit.js';
import { JsonParser } from '../../json/parser.js';
import { explainSyntax } from '../../json/syntax-fault.js';
import { jsonTarget } from '../../json/target.js';
import { formatJson } from '../../text/format.js';
import type { Invocation } from '../implementation.js';

const OR_TRY = 'tryParseJson to get null instead.';

/** A parser learns how many items to make room for, so each call keeps its own. */
const parserOf = remembered((node) => {
  const { into = ANY_JSON } = (node as BoundCall).options;
  return new JsonParser(jsonTarget(into, { declared: into.type, isOpen: true }));
});

function read({ arena, node, args }: Invocation): Checked {
  const [text] = args;
  return parserOf(node).readAllStrings(arena, text.dictionary ? compactStrings(arena, text) : text);
}

export function parseJson(invocation: Invocation): Checked {
  const { arena, node, args } = invocation;
  return {
    ...read(invocation),
    failure: (shown, row) => {
      const problem = problemOf(arena, parserOf(node), compactStrings(arena, slice(arena, args[0], row, 1)));
      return new SpillwayError('INVALID_VALUE', `parseJson(${formatExpression(node.args[0]!)}): ${shown}${problem}`);
    },
  };
}

export function tryParseJson(invocation: Invocation): Column {
  return read(invocation).column;
}

export function toJson({ arena, node, args }: Invocation): Column {
  return formatJson(arena, args[0], node.args[0]!.type);
}

/** What a message says after the text of one row that has failed. */
function problemOf(arena: Arena, parser: JsonParser, text: Column): string {
  const { misfit, unparsed } = parser.readStrings(arena, text);
  if (unparsed?.fault === JsonFault.Depth) return `: ${TOO_DEEP} Use ${OR_TRY}`;
  if (unparsed)
    return [' is not valid JSON.', explainSyntax(arena.heap, unparsed), 'Use', OR_TRY].filter(Boolean).join(' ');
  const { path, problem, advice } = misfit!;
  const steps = path.map((step) => (typeof step === 'number' ? `, item ${step}` : `, field ${quote(step)}`));
  return `${steps.join('')}: ${problem} ${advice ? 'Pass parseJson a type that holds it, or use' : 'Use'} ${OR_TRY}`;
}
