/** Null as soon as more than `limit` bytes have come. `onChunk` lets a caller tell a slow sender from a silent one. */
export async function boundedBody(
  source: AsyncIterable<Uint8Array> | null,
  limit: number,
  onChunk?: (chunk: Uint8Array) => void,
): Promise<Buffer | null> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of source ?? []) {
    bytes += chunk.length;
    if (bytes > limit) return null;
    chunks.push(chunk);
    onChunk?.(chunk);
  }
  return Buffer.concat(chunks);
}
