import { mkdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type Docker from "dockerode";
import { sha256 } from "../../core/hash.js";
import type { SnapshotInfo } from "../../core/ports/sandbox.js";
import { OWNER_LABEL } from "./docker-container.js";
import { ignoring } from "./docker-engine.js";
import { checkSnapshotName, missingSnapshot } from "./snapshot-name.js";

const BASE_BYTES_LABEL = "fix-me.base-bytes";

/** Snapshots as images, tagged in a repository that belongs to one data folder. */
export class DockerSnapshots {
  private readonly owner: string;
  private readonly repository: string;
  /** An empty file for each snapshot, whose time says when it was last used: an image cannot be changed. */
  private readonly stamps: string;

  constructor(
    private readonly docker: Docker,
    dataDir: string,
  ) {
    this.owner = sha256(dataDir).slice(0, 12);
    this.repository = `fix-me-snapshot-${this.owner}`;
    this.stamps = join(dataDir, "sandboxes", "docker");
  }

  /** For a container of `image`. Its snapshots inherit them, and so know how much of their size is the image's. */
  async labelsOver(image: Docker.ImageInspectInfo): Promise<Record<string, string>> {
    // As the list counts it, which is where snapshots' sizes come from. With containerd's store, inspecting gives less.
    const listed = (await this.docker.listImages()).find(({ Id }) => Id === image.Id);
    return { [OWNER_LABEL]: this.owner, [BASE_BYTES_LABEL]: String((listed ?? image).Size) };
  }

  async save(name: string, container: Docker.Container): Promise<void> {
    const replaced = await this.inspect(name);
    await container.commit({ repo: this.repository, tag: `s-${name}` });
    await this.stamp(name);
    if (replaced) await this.docker.getImage(replaced.Id).remove().catch(ignoring(404, 409));
  }

  /** The reference to start a container from. */
  async use(name: string): Promise<string> {
    if (!(await this.inspect(name))) throw missingSnapshot(name);
    await this.stamp(name);
    return this.reference(name);
  }

  async list(): Promise<SnapshotInfo[]> {
    const images = await this.docker.listImages({ filters: { label: [`${OWNER_LABEL}=${this.owner}`] } });
    const prefix = `${this.repository}:s-`;
    const describe = async (image: Docker.ImageInfo, name: string): Promise<SnapshotInfo> => {
      const stamp = await stat(join(this.stamps, name)).catch(() => undefined);
      const bytes = image.Size - Number(image.Labels[BASE_BYTES_LABEL]);
      return { name, bytes, usedAt: Math.round(stamp?.mtimeMs ?? image.Created * 1000) };
    };
    const tags = (image: Docker.ImageInfo): string[] => (image.RepoTags ?? []).filter((tag) => tag.startsWith(prefix));
    return Promise.all(images.flatMap((image) => tags(image).map((tag) => describe(image, tag.slice(prefix.length)))));
  }

  async remove(name: string): Promise<void> {
    // The engine answers 409 while a container uses the image.
    const removed = await this.docker.getImage(this.reference(name)).remove().catch(ignoring(404, 409));
    if (removed) await rm(join(this.stamps, name), { force: true });
  }

  /** Removes snapshots that were replaced while in use. The age spares one that is being saved, and has no tag yet. */
  async removeReplaced(): Promise<void> {
    const filters = { label: [`${OWNER_LABEL}=${this.owner}`], dangling: ["true"], until: ["1h"] };
    await this.docker.pruneImages({ filters }).catch(ignoring(409));
  }

  private inspect(name: string): Promise<Docker.ImageInspectInfo | undefined> {
    return this.docker.getImage(this.reference(name)).inspect().catch(ignoring(404));
  }

  /** A tag cannot begin with a dash, and a name can. */
  private reference(name: string): string {
    return `${this.repository}:s-${checkSnapshotName(name)}`;
  }

  private async stamp(name: string): Promise<void> {
    await mkdir(this.stamps, { recursive: true });
    await writeFile(join(this.stamps, name), "");
  }
}
