/** Letter case, spaces and punctuation do not tell two of NiFi's names apart. */
export function loosely(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}
