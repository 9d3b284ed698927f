// The rules for the names in a header, which CSV and worksheets share.

/** Gives each column of one header a name that no other has. A repeated name gets `_2`. */
export class UniqueNames {
  readonly #taken: Set<string>;
  readonly #claimed = new Set<string>();
  /** The number of the last copy of each name, so that many repeats take linear time. */
  readonly #copies = new Map<string, number>();

  /** No name that is made up will be one of those that are `written`. */
  constructor(written: Iterable<string>) {
    this.#taken = new Set(written);
  }

  /** The name of the next column that has this one written. */
  claim(name: string): string {
    if (this.#claimed.has(name)) return this.makeUp(name);
    this.#claimed.add(name);
    return name;
  }

  makeUp(stem: string): string {
    let [name, copy] = [stem, this.#copies.get(stem) ?? 1];
    while (this.#taken.has(name)) name = `${stem}_${++copy}`;
    this.#copies.set(stem, copy);
    this.#taken.add(name);
    return name;
  }
}

/** A file's names as the table spells them, in the same order. Letter case counts only where it tells two apart. */
export function asKnown<Name extends string | undefined>(
  names: readonly Name[],
  known: ReadonlySet<string>,
): (Name | string)[] {
  const written = new Set<string | undefined>(names);
  const unclaimed = new Map([...known].filter((name) => !written.has(name)).map((name) => [name.toLowerCase(), name]));
  return names.map((name) => {
    if (name === undefined || known.has(name)) return name;
    const alike = unclaimed.get(name.toLowerCase());
    unclaimed.delete(name.toLowerCase());
    return alike ?? name;
  });
}
