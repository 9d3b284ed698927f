/** Runs work that yields wherever it may pause, and gives what it returns. A pause that throws ends the work. */
export async function runWithPauses<Result>(
  steps: Generator<unknown, Result>,
  pause: () => Promise<void> | undefined,
): Promise<Result> {
  try {
    for (let step = steps.next(); ; step = steps.next()) {
      if (step.done) return step.value;
      await pause();
    }
  } finally {
    steps.return(undefined as Result);
  }
}
