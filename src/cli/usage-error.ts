/** A mistake on the command line. Its message speaks of flags already. */
export class UsageError extends Error {}
