const listenersOf = new WeakMap<AbortSignal, Set<() => void>>();

function notify(this: AbortSignal): void {
  for (const listener of listenersOf.get(this)!) listener();
}

/**
 * Calls `listener` when a caller's signal aborts, or at once if it has, until the returned function is called. All
 * share one listener on the signal, because Node warns of a leak when more than ten runs each add their own.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  if (!signal || signal.aborted) return () => {};
  const listeners = listenersOf.get(signal) ?? new Set();
  listenersOf.set(signal, listeners.add(listener));
  if (listeners.size === 1) signal.addEventListener('abort', notify);
  return () => {
    if (listeners.delete(listener) && listeners.size === 0) signal.removeEventListener('abort', notify);
  };
}
