import { GIF } from "image-size/types/gif";
import { JPG } from "image-size/types/jpg";
import { PNG } from "image-size/types/png";
import { WEBP } from "image-size/types/webp";

export type ImageFile = { kind: "image"; mediaType: string; width: number; height: number } | { kind: "damaged" };

/** The formats that providers take. A file that was cut short has a good header, and they refuse it. */
const FORMATS = [
  { mediaType: "image/png", header: PNG, isWhole: (file: Buffer) => file.includes("IEND") },
  { mediaType: "image/jpeg", header: JPG, isWhole: (file: Buffer) => file.includes("ffd9", 0, "hex") },
  { mediaType: "image/gif", header: GIF, isWhole: (file: Buffer) => file.includes("003b", 13, "hex") },
  { mediaType: "image/webp", header: WEBP, isWhole: (file: Buffer) => file.length >= file.readUInt32LE(4) + 8 },
];

/** Goes by the content, since a name may be wrong. Null for any other kind of file. */
export function imageIn(file: Buffer): ImageFile | null {
  try {
    const format = FORMATS.find(({ header }) => header.validate(file));
    if (!format) return null;
    const { width, height } = format.header.calculate(file);
    const isSound = width > 0 && height > 0 && format.isWhole(file);
    return isSound ? { kind: "image", mediaType: format.mediaType, width, height } : { kind: "damaged" };
  } catch {
    return { kind: "damaged" };
  }
}
