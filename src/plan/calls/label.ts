/** Gives the text at a position in a fixed list, as `unpivot` needs for its names. No method calls it. */
export type LabelFunction = 'label';

/** What a call of `label` is given. */
export interface LabelCallOptions {
  /** One for each position that its argument can hold. */
  readonly labels?: readonly string[];
}
