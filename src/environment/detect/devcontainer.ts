import { z } from "zod";
import { code, type Folder } from "../../ecosystems/folder.js";

const devcontainerSchema = z.object({
  image: z
    .string()
    .regex(/^\w[\w./:@-]*$/)
    .optional(),
  features: z.object({}).loose().default({}),
});

export async function devcontainerImage(root: Folder): Promise<string | undefined> {
  const [path] = [".devcontainer/devcontainer.json", ".devcontainer.json"].filter((file) => root.has(file));
  if (!path) return undefined;
  const { image, features } = await root.parse(path, "json", devcontainerSchema);
  // Features are not installed, so an image that gets its language from one would be unable to run the tests.
  const addsLanguage = Object.keys(features).some((name) => /\/(node|python|go|rust|java)(:|$)/.test(name));
  if (image && !(addsLanguage && /\/base\b|^(ubuntu|debian)\b/.test(image))) return image;
  root.notes.add(`${code(path)} names no ready-made image with the project's language, so a standard image was used.`);
  return undefined;
}
