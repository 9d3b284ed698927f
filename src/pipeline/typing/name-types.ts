/** What the compiler knows of names. One that is chosen at run time, as from `'region' | 'team'`, may be any of several. */

/** Those of the names that stand for countless others, such as `string`. */
export type Patterns<Name> = Name extends PropertyKey
  ? Record<never, never> extends Record<Name, 0>
    ? Name
    : never
  : never;

/** The name, unless it is a choice of several. */
export type Single<Name, All = Name> = Name extends unknown ? ([All] extends [Name] ? Name : never) : never;

/** The names of a choice of several, or none for a single name. */
export type Choices<Name> = Exclude<Name, Single<Name>>;

/** The names that a list is sure to hold. */
export type Certain<List, Found = never> = List extends readonly [infer First, ...infer Rest]
  ? Certain<Rest, Found | Single<First>>
  : List extends readonly [...infer Rest, infer Last]
    ? Certain<Rest, Found | Single<Last>>
    : Found;

/** The names that a list may or may not hold. */
export type Uncertain<List extends readonly unknown[], All = List[number]> = List extends unknown
  ? Exclude<All, Certain<List>>
  : never;

/** The names that a list of lists may or may not hold. */
export type UncertainInAll<Lists extends readonly (readonly unknown[])[]> = Exclude<
  Lists[number][number],
  number extends Lists['length']
    ? never
    : { [Index in keyof Lists]: Exclude<Lists[Index][number], Uncertain<Lists[Index]>> }[number]
>;
