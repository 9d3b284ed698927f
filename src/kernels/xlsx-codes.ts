// Constants of workbooks that kernels and TypeScript share.

/** A spreadsheet keeps this many digits of a number. */
export const SPREADSHEET_DIGITS = 15;
