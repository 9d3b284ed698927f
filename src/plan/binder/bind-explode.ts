import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { childFields, type DataType, type Field, INTEGER, NULL, namesOf } from '../../types/data-type.js';
import { constant } from '../bound/expressions.js';
import type { BoundPlan } from '../bound/plan.js';
import { passThrough, project } from '../bound/projections.js';
import type { LogicalStep } from '../logical/plan.js';
import { wrongOperand } from '../typing/operands.js';
import { rowScope } from './expressions/scope.js';

const TO_LIST: Partial<Record<DataType['kind'], string>> = {
  string: "Make a list of it in derive() first, with .split(separator), or with .parseJson(['variant']) if it is JSON.",
  variant: "Make a list of it in derive() first, with .toJson().parseJson(['variant']).",
};
const LIST_OF_NULLS: DataType = { kind: 'list', item: { type: NULL, nullable: true } };

/** Binds `explode`, and a projection above it that puts the item where its list was. */
export function bindExplode(input: BoundPlan, step: Extract<LogicalStep, { op: 'explode' }>): BoundPlan {
  const { name, outer, position } = step;
  const list = rowScope(input.schema).column(name);
  if (list.type.kind === 'null') {
    const columns = new Map(passThrough(input.schema)).set(name, constant(null, LIST_OF_NULLS));
    return bindExplode(project(input, [...columns]), step);
  }
  if (list.type.kind !== 'list' && list.type.kind !== 'map') {
    throw wrongOperand('explode', 'a list or a map', list, TO_LIST[list.type.kind]);
  }
  if (position !== undefined && namesOf(input.schema).has(position))
    throw invalidPlan(`There is already a column ${quote(position)}. Give explode() another name for the position.`);

  const { type, nullable } = childFields(list.type)[0]!;
  const item: Field = { name, type, nullable: nullable || outer };
  const place: Field[] = position === undefined ? [] : [{ name: position, type: INTEGER, nullable: outer }];
  const schema = [...input.schema.filter((field) => field.name !== name), item, ...place];
  return project(
    { op: 'explode', input, column: name, outer, position: position !== undefined, schema },
    passThrough([...input.schema.map((field) => (field.name === name ? item : field)), ...place]),
  );
}
