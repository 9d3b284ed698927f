/**
 * What a step of a compiled strftime pattern reads or writes. A step is two bytes: its field, and then a detail. For a
 * number, the detail is how many digits it is padded to.
 */
export enum PatternField {
  /** The detail is the byte itself. */
  Byte,
  Year,
  ShortYear,
  IsoYear,
  Quarter,
  Month,
  /** The detail is how many letters are written, or 0 for all. */
  MonthName,
  Day,
  /** A day that is padded with a space. */
  SpacedDay,
  DayOfYear,
  IsoWeek,
  /** The week of the year, where week 1 starts on its first Sunday. */
  SundayWeek,
  /** The week of the year, where week 1 starts on its first Monday. */
  MondayWeek,
  /** From 1 for Monday to 7. */
  Weekday,
  /** From 0 for Sunday to 6. */
  SundayWeekday,
  /** The detail is as for `MonthName`. */
  WeekdayName,
  Hour,
  Hour12,
  Meridiem,
  Minute,
  Second,
  Fraction,
  /** The detail is 1 if a colon follows the hours. */
  Offset,
  /** It is only read. A pattern that is written has the name's bytes instead. */
  ZoneName,
}

/** The day, a Monday, from which `truncate` counts buckets of several weeks or shorter units: 2000-01-03. */
export const BUCKET_ORIGIN_DAY = 10959;
