import { type FileHandle, open } from "node:fs/promises";
import { getFloat16 } from "@petamoriken/float16";
import { z } from "zod";
import { parseJson } from "../../core/json.js";

export interface Tensor {
  shape: number[];
  /** Row by row. */
  values: Float32Array;
}

/** The message completes the sentence "The file …". */
export class WrongFile extends Error {}

interface NumberFormat {
  bytes: number;
  read(view: DataView, offset: number): number;
}

const LENGTH_BYTES = 8;
/** The format's own limit. */
const LONGEST_HEADER = 100_000_000;
const MOST_NUMBERS = 2 ** 27;

const single = new DataView(new ArrayBuffer(4));
const FORMATS = new Map<string, NumberFormat>([
  ["F32", { bytes: 4, read: (view, offset) => view.getFloat32(offset, true) }],
  ["F16", { bytes: 2, read: (view, offset) => getFloat16(view, offset, true) }],
  ["BF16", { bytes: 2, read: readBfloat }],
]);

const size = z.int().min(0);
const headerSchema = z.record(z.string(), z.unknown());
const entrySchema = z.object({ dtype: z.string(), shape: z.array(size), data_offsets: z.tuple([size, size]) });

/** Lends `use` a reader of tensors by name. The rest of the file, which may be gigabytes, is never read. */
export async function withSafetensors<Result>(
  path: string,
  use: (tensor: (name: string) => Promise<Tensor>) => Promise<Result>,
): Promise<Result> {
  const file = await open(path);
  try {
    const length = Number((await bytesAt(file, 0, LENGTH_BYTES)).getBigUint64(0, true));
    if (length > LONGEST_HEADER) throw new WrongFile("is not in the safetensors format");
    const header = headerSchema.safeParse(
      parseJson(new TextDecoder().decode(await bytesAt(file, LENGTH_BYTES, length))),
    ).data;
    if (!header) throw new WrongFile("is not in the safetensors format");
    return await use((name) => readTensor(file, LENGTH_BYTES + length, name, header[name]));
  } finally {
    await file.close();
  }
}

async function readTensor(file: FileHandle, dataStart: number, name: string, listed: unknown): Promise<Tensor> {
  const entry = entrySchema.safeParse(listed).data;
  if (!entry) throw new WrongFile(`has no tensor ${name}`);
  const format = FORMATS.get(entry.dtype);
  if (!format) throw new WrongFile(`holds ${name} as ${entry.dtype}, not as F32, F16 or BF16`);
  const count = entry.shape.reduce((product, each) => product * each, 1);
  if (count > MOST_NUMBERS) throw new WrongFile(`holds more than ${MOST_NUMBERS} numbers in ${name}`);
  const [start, end] = entry.data_offsets;
  if (end - start !== count * format.bytes) throw new WrongFile(`gives ${name} a size that does not fit its shape`);

  const view = await bytesAt(file, dataStart + start, end - start);
  const values = new Float32Array(count);
  for (let at = 0; at < count; at++) {
    const value = format.read(view, at * format.bytes);
    if (!Number.isFinite(value)) throw new WrongFile(`holds ${value} in ${name}`);
    values[at] = value;
  }
  return { shape: entry.shape, values };
}

async function bytesAt(file: FileHandle, position: number, length: number): Promise<DataView> {
  const view = new DataView(new ArrayBuffer(length));
  const { bytesRead } = await file.read(view, 0, length, position);
  if (bytesRead < length) throw new WrongFile("is cut short");
  return view;
}

/** A bfloat16 is the upper half of a float32. */
function readBfloat(view: DataView, offset: number): number {
  single.setUint16(0, view.getUint16(offset, true));
  return single.getFloat32(0);
}
