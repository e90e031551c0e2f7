/** Where a repository keeps its settings. The first that exists counts. */
export const CONFIG_PATHS = [".github/fix-me.yml", ".github/fix-me.yaml"];
