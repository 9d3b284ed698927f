/** A name like `stem` that is not yet taken, and now is. */
export function freshName(stem: string, taken: Set<string>): string {
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}_${number}`;
  taken.add(name);
  return name;
}
