/** One repository's store of results that can be computed again. An entry may vanish at any time. */
export interface Cache {
  get(key: string): Promise<Uint8Array | null>;
  put(key: string, value: Uint8Array): Promise<void>;
}
