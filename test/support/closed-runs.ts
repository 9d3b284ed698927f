import { Run } from '../../src/exec/run/run.js';

/** The runs that have closed since the list was last emptied. */
export const closedRuns: WeakRef<Run>[] = [];

const { close } = Run.prototype;
Run.prototype.close = function (succeeded) {
  closedRuns.push(new WeakRef(this));
  return close.call(this, succeeded);
};
