/** How long items that have trickled in wait for others to share a batch with. */
export const LINGER_MS = 20;

/** As `LINGER_MS`, for the items that fix a schema. They wait longer, since more of them make a better one. */
export const SAMPLE_LINGER_MS = 200;

/** Slow calls cut a sample short after this long, or the first row could take minutes to come out. */
export const SLOW_SAMPLE_MS = 1000;
