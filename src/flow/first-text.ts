/** The first characters of a stream of UTF-8, for an attribute. The rest is read and let go. */
export async function firstText(chunks: AsyncIterable<Buffer>, most: number): Promise<string> {
  const decoder = new TextDecoder();
  let text = '';
  for await (const chunk of chunks) if (text.length < most) text += decoder.decode(chunk, { stream: true });
  return text.slice(0, most).replace(/\p{Surrogate}$/u, '');
}
