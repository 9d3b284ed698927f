import { afterEach, expect, it, vi } from 'vitest';
import { yieldIfDue } from '../../src/streams/time-slice.js';

afterEach(() => void vi.restoreAllMocks());

it('lets a timer into a loop that awaits nothing else', async () => {
  const timer = vi.fn();
  setTimeout(timer);
  const deadline = Date.now() + 30_000;
  while (timer.mock.calls.length === 0 && Date.now() < deadline) await yieldIfDue();
  expect(timer).toHaveBeenCalled();
});

it('gives all work on the thread one turn for each slice, and costs nothing within it', async () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(1e9);
  const turn = yieldIfDue();
  expect(turn).toBeInstanceOf(Promise);
  expect(yieldIfDue()).toBe(turn);
  await turn;
  clock.mockReturnValue(1e9 + 1);
  expect(yieldIfDue()).toBeUndefined();
  clock.mockReturnValue(1e9 + 50);
  expect(yieldIfDue()).toBeInstanceOf(Promise);
});
