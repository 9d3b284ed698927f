export enum DigestAlgorithm {
  Md5,
  Sha256,
}

/** The parts of a URL, in the order in which it has them. */
export enum UrlPartCode {
  Scheme,
  Host,
  Port,
  Path,
  Query,
  Fragment,
}

/** An instruction of a regular expression's program. Each has one operand. */
export enum RegExpOp {
  /** Takes one character of the set at the operand. */
  Character,
  /** Takes as many as there are, and gives them back one by one. */
  Run,
  /** Goes on, and jumps to the operand if that fails. */
  TryNext,
  /** Jumps to the operand, and goes on if that fails. */
  TryJump,
  Jump,
  /** Notes the position in the slot with that number. A group has one slot for its start, and the next for its end. */
  Save,
  Clear,
  TextStart,
  TextEnd,
  LineStart,
  LineEnd,
  Boundary,
  NoBoundary,
  Match,
}

/** Whether the characters that start with some byte are in a set. */
export enum InSet {
  No,
  Yes,
  Unknown,
}

/** What is made of the matches in a text. */
export enum MatchUse {
  Extract,
  Replace,
  ExtractAll,
  Split,
}

/** A part of what is written for each match. */
export enum MatchPart {
  Text,
  Group,
  Before,
  After,
}
