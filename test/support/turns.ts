/** The result of some work, and how often the event loop turned during it. */
export async function withTurns<Result>(work: () => Promise<Result>): Promise<[Result, number]> {
  let turns = 0;
  let next = setImmediate(function turn() {
    turns++;
    next = setImmediate(turn);
  });
  return [await work().finally(() => clearImmediate(next)), turns];
}
