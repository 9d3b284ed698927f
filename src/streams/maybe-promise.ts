// For steps that seldom have to wait. An async function would cost each of them promises, and takes V8 several times as
// long to compile.

/** A value, or if it had to be waited for, a promise of it. A failure is thrown in the first case. */
export type MaybePromise<Value> = Value | Promise<Value>;

/** Unlike `instanceof`, it knows Node's own promises in a `vm` context, such as a test runner's. */
export function isPending<Value>(value: MaybePromise<Value>): value is Promise<Value> {
  return typeof value === 'object' && value !== null && 'then' in value;
}

/** Calls `next` with the value: at once, if it is there. */
export function andThen<Value, Result>(
  value: MaybePromise<Value>,
  next: (value: Value) => MaybePromise<Result>,
): MaybePromise<Result> {
  return isPending(value) ? value.then(next) : next(value);
}

/** Gives any failure of `step`, thrown or rejected, to `rethrow`. */
export function onFailure<Value>(
  step: () => MaybePromise<Value>,
  rethrow: (error: unknown) => never,
): MaybePromise<Value> {
  try {
    const value = step();
    return isPending(value) ? value.catch(rethrow) : value;
  } catch (error) {
    return rethrow(error);
  }
}
