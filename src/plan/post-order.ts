/** Every node below the roots, once, and after all of its children. A chain may be far longer than the stack is deep. */
export function postOrder<Node>(roots: readonly Node[], childrenOf: (node: Node) => readonly Node[]): Node[] {
  const entered = new Set<Node>();
  const finished = new Set<Node>();
  const pending = roots.toReversed();
  while (pending.length > 0) {
    const node = pending.at(-1)!;
    if (entered.has(node)) {
      finished.add(pending.pop()!);
      continue;
    }
    entered.add(node);
    for (const child of childrenOf(node).toReversed()) if (!entered.has(child)) pending.push(child);
  }
  return [...finished];
}
