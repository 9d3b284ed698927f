import type { Batches } from '../../compute/column/column.js';
import { columnReference } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { freshName } from '../../plan/fresh-name.js';
import { type Field, INT64, namesOf, type Schema } from '../../types/data-type.js';
import type { PhysicalOperator } from '../parallel/fragment.js';
import type { Run } from '../run/run.js';
import { Flow } from './flow.js';
import { sortFlow } from './sort.js';

/** A step that puts out its input's rows in any order. `output` may name any of the input's columns. */
type Shuffling = (input: Flow, output: Schema, operators: readonly PhysicalOperator[]) => Batches;

/** The rows of a step that loses their order, put back in it: they are numbered before the step, and sorted after. */
export function inInputOrder(run: Run, input: Flow, output: Schema, step: Shuffling): Flow {
  const name = freshName('place', new Set(namesOf([...input.schema, ...output])));
  const place: Field = { name, type: INT64, nullable: false };
  const ordinal: BoundExpression = { op: 'ordinal', type: INT64, nullable: false };
  const expressions = [...input.schema.map(columnReference), ordinal];
  const numbered = input.through({ op: 'project', expressions }, [...input.schema, place]);
  const schema = [...output, place];
  const shuffled = new Flow(run, schema, (operators) => step(numbered, schema, operators));
  const keys = [{ expression: columnReference(place), descending: false, nullsFirst: false }];
  return sortFlow(run, { keys }, shuffled).through({ op: 'project', expressions: output.map(columnReference) }, output);
}
