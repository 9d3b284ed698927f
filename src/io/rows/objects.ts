export type Row = Record<string, unknown>;

/** Makes `length` plain objects, asking for the values of one property after another. */
export type ObjectMaker = (length: number, valuesAt: (index: number) => ArrayLike<unknown>) => Row[];

/**
 * All objects are copies of one, so that they have one shape and every name is an own property before it is assigned,
 * `__proto__` too. `JSON.parse` makes room for the properties inside the object, which halves a copy's cost.
 */
export function objectMaker(fields: readonly { readonly name: string }[]): ObjectMaker {
  const blank: Row = JSON.parse(`{${fields.map(({ name }) => `${JSON.stringify(name)}:null`).join()}}`);
  return (length, valuesAt) => {
    const objects = new Array<Row>(length);
    for (let row = 0; row < length; row++) objects[row] = { ...blank };
    for (const [index, { name }] of fields.entries()) assign(objects, name, valuesAt(index));
    return objects;
  };
}

function assign(objects: readonly Row[], name: string, values: ArrayLike<unknown>): void {
  for (let row = 0; row < objects.length; row++) objects[row]![name] = values[row];
}
