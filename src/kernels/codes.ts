// Numbers that TypeScript and the kernels must agree on. Both compile this file.

/** How a column's values are stored. */
export enum StorageType {
  Bit,
  I32,
  I64,
  I128,
  F64,
  Bytes,
  List,
  Struct,
}

/** The type codes of Thrift's compact protocol. */
export enum Wire {
  Stop,
  True,
  False,
  Byte,
  I16,
  I32,
  I64,
  Double,
  Binary,
  List,
  Set,
  Map,
  Struct,
  Uuid,
}

export enum BitOp {
  And,
  Or,
  AndNot,
  Xor,
}

export enum MathOp {
  Add,
  Sub,
  Mul,
  Div,
  Mod,
}

/** The little-endian number formats of files and of Arrow that are not storage types themselves. */
export enum Packed {
  I8,
  U8,
  I16,
  U16,
  I32,
  U32,
  U64,
  F16,
  F32,
}

/** The UTF-16 units of text that a cell in Excel holds. */
export const MAX_CELL_LENGTH = 32767;

/** The primitive types of the Variant encoding, by their ids, and then the kinds of value that have no such id. */
export enum VariantType {
  Null,
  True,
  False,
  Int8,
  Int16,
  Int32,
  Int64,
  Double,
  Decimal4,
  Decimal8,
  Decimal16,
  Date,
  Timestamp,
  LocalTimestamp,
  Float,
  Binary,
  String,
  Time,
  TimestampNanos,
  LocalTimestampNanos,
  Uuid,
  Object,
  Array,
  /** Where values are grouped by type, a decimal of any width counts as this plus its scale. */
  Scaled,
}

/** What a kernel found wrong with a variant. One that returns a size returns its fault negated. */
export enum VariantFault {
  None,
  Metadata,
  Value,
  Key,
  RepeatedKey,
  Overlap,
  Text,
  Depth,
  Conflict,
  NotObject,
  Range,
}

/** Objects and arrays within each other. It bounds recursion, in kernels and in JavaScript. */
export const MAX_VARIANT_DEPTH = 128;

/** Objects and arrays within each other in JSON text, whether or not they are read. It bounds recursion in kernels. */
export const MAX_JSON_DEPTH = 512;

/** What a JSON token is. shared/json/tokens.ts draws the layout of a token. */
export enum JsonKind {
  Absent,
  Null,
  Bool,
  Number,
  String,
  /** A string that has a backslash. */
  Escaped,
  Array,
  Object,
}

export const JSON_KIND_BITS = 3;

/** What a kernel found wrong with JSON. */
export enum JsonFault {
  None,
  Syntax,
  Depth,
  UnknownKey,
  /** A list has more items than there is room for. */
  Full,
  Surrogate,
  /** A number has digits that a double would lose. */
  Digits,
}

/** The words in which a kernel says where it stopped reading JSON, and why. */
export enum JsonStop {
  Fault,
  /** The address of the byte or the key that is at fault. */
  FaultAt,
  /** Where the last value that was read ends. */
  End,
  /** Where the row after that starts and ends, if it is at fault. */
  RowStart,
  RowEnd,
  Words,
}

/** How the parser treats the values at one path. */
export enum JsonForm {
  /** Notes where each is, and does not look inside. */
  Leaf,
  Struct,
  List,
  Map,
}

/** The words of a node, which tells the parser what to do with the values at one path. */
export enum JsonNode {
  Form,
  /** The address of a token for each value. */
  Tokens,
  /** The bytes from one token to the next. It is 0 if the values are not needed, so that all share one token. */
  Stride,
  /** What last followed this node's value: the next field, and the address and length of the text up to its value. */
  Next,
  NextText,
  NextLength,
  /** In a struct, the same for what last came first, from the brace on. */
  First,
  FirstText,
  FirstLength,
  /** A list's item; a map's key and value; or a struct's fields by name, and then nodes for its other keys. */
  Children,
  /** In a struct, the sorted spans of the fields' names, their number, and whether other keys are a fault. */
  Names,
  NameCount,
  IsClosed,
  /**
   * In a list or a map, how many items there are, how many have room, and how many there were if that is more. In a
   * struct, `Capacity` is the number of nodes for other keys.
   */
  Count,
  Capacity,
  Wanted,
  Words,
}

/** Which JSON values are rewritten as `0` or `1` on their way to a cast from text. */
export enum JsonDigits {
  None,
  Bools,
  Numbers,
}

/** The words of a path in a sample of JSON. The first path is that of the rows, and a path follows its parent. */
export enum JsonPath {
  Parent,
  /** The address and the length of the key as it is written, with its quotes. Both are 0 for the items of arrays. */
  Key,
  KeyLength,
  /** `JsonSeen` flags. */
  Seen,
  FieldCount,
  /** The most digits that a number has had before its point, and after it. */
  WholeDigits,
  Scale,
  TextBytes,
  Words,
}

/** Flags for what the values at a path have been. */
export enum JsonSeen {
  Bool = 1,
  Number = 2,
  Array = 4,
  Object = 8,
  /** A string that is none of the three kinds after this. */
  Text = 16,
  NotFinite = 32,
  Date = 64,
  Clock = 128,
  Zone = 256,
  Nanoseconds = 512,
  /** A time that 64 bits of nanoseconds, or of microseconds, do not reach. */
  PastNanoseconds = 1024,
  PastMicroseconds = 2048,
  /** A number that only a float can be: it has a point or an exponent, or is -0. */
  Fraction = 4096,
  /** An integer past 2^53, or past 64 bits. */
  Unsafe = 8192,
  Wide = 16384,
  /** Objects that have too many keys or lie too deep to be structs. */
  Irregular = 32768,
}

/** Four times as many as a spreadsheet has columns. */
export const MAX_CSV_FIELDS = 65_536;

/** Why the splitting of CSV stopped. */
export enum SplitStop {
  /** The bytes are used up, but for an unfinished record. */
  Starved,
  Full,
  TextAfterQuote,
  OpenQuote,
}

/** Flags for how CSV is split. */
export enum SplitMode {
  /** No bytes follow these. */
  Last = 1,
  Trim = 2,
  /** Passes over lines of nothing but spaces. */
  SkipBlank = 4,
  /** Passes over records whose fields are all empty. */
  SkipEmpty = 8,
  /** With `SkipEmpty`, keeps those that lie between two rows of the split. */
  KeepInner = 16,
}

/** Flags for what a number or a date in a text file shows besides its value. Each reader forbids some. */
export enum Trait {
  Malformed = 1,
  /** As likely to be a code as a value, like `007` or `+15550100`. */
  Doubtful = 2,
  /** It has digits that the type would drop. */
  TooFine = 4,
  /** It has a point, an exponent or a time of day, if only of zeros. */
  Fraction = 8,
  Zone = 16,
  ShortYear = 32,
}

/** Which comes first in a date such as 01/02/2026. */
export enum DateOrder {
  Unknown,
  DayFirst,
  MonthFirst,
}

/** The wildcards of a compiled `like` pattern: one character, and any number. UTF-8 never uses these bytes. */
export enum LikeMark {
  One = 0xfe,
  Any = 0xff,
}

export enum Rounding {
  HalfAway,
  Down,
  Up,
  TowardZero,
}

export enum FloatFunction {
  Sqrt,
  Ln,
  Exp,
  Log10,
}

/** The units of time, longest first, and then the parts of a date that are no unit. */
export enum TimePart {
  Year,
  Quarter,
  Month,
  Week,
  Day,
  Hour,
  Minute,
  Second,
  Millisecond,
  Weekday,
  Date,
  IsoYear,
  IsoWeek,
  DayOfYear,
}

/** A zone's table covers spans of `2 ** ZONE_SPAN_BITS` seconds, a little over a year, from 1840 to past 2500. */
export const ZONE_SPAN_BITS = 25;
export const ZONE_SPANS = 621;
/** What a kernel writes in a table's directory when it misses a span. */
export const ZONE_SPAN_WANTED = -1;

/** The ways of aggregating a window's frame. */
export enum Monoid {
  Count,
  FloatSum,
  ExactSum,
  Moments,
  /** Finds the earliest row with the least byte string. */
  Least,
}

/** What the kernel that slides over frames has stopped for. */
export enum SlideNeed {
  /** The chunk that the next row to enter is in. */
  Rows,
  /** Moving rows of several chunks from the back stack to the front. */
  Flip,
  /** The part of the front stack that the frame starts in. */
  Front,
}

export enum Ranking {
  RowNumber,
  Rank,
  DenseRank,
  PercentRank,
  CumeDist,
  Ntile,
}

/** The first states of a regular expression's automaton. The verdicts lie below a power of two, which is the start. */
export enum AutomatonState {
  Failed,
  Matched,
  /** The text has a character beyond ASCII that the automaton cannot judge. */
  Undecided,
  Start = 4,
}

/** What an automaton reads at the end of a text. No UTF-8 has this byte. */
export const AUTOMATON_END = 0xff;
