import { type Field, namesOf, type Schema } from './data-type.js';

/** A declaration of all the columns gives their order too. One of some leaves them where they were found. */
export function withDeclared(found: Schema, declared: Schema): Schema {
  const names = namesOf(declared);
  if (found.every(({ name }) => names.has(name))) return declared;
  return [...byName([...found, ...declared]).values()];
}

/** Of two fields with one name, the later takes the earlier's place. */
export function byName(fields: Schema): Map<string, Field> {
  return new Map(fields.map((field) => [field.name, field]));
}
