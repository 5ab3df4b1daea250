export const MOST_COLUMNS = 16_384;

/** Names the unnamed after their position, and numbers the repeats. A name that is given once never changes. */
export function distinctNames(given: string[]): string[] {
  const taken = new Set(given);
  const uses = new Map<string, number>();
  return given.map((name, index) => {
    let number = (uses.get(name) ?? 0) + 1;
    uses.set(name, number);
    if (name !== '' && number === 1) return name;
    const stem = name || `column${index + 1}`;
    let chosen = stem;
    for (number = Math.max(2, number); taken.has(chosen); number++) chosen = `${stem}_${number}`;
    taken.add(chosen);
    return chosen;
  });
}
