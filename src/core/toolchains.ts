/** What a sandbox with no image must be shown of the operator's machine for one language's tools to work. */
export interface Toolchain {
  /** Variables that name its folder, with where under the operator's home that is when they are unset. */
  homes?: Record<string, string | null>;
  /** Variables that choose among its installed versions. */
  versionVariables?: string[];
  /** Variables that name a bundle of certificates for it. */
  certificateVariables?: string[];
  /** Its settings under /etc that hold no secret. */
  systemFiles?: string[];
}

const GENERAL_CERTIFICATES = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"];

/** Every variable that names a file of certificates. */
export function certificateVariables(toolchains: Toolchain[]): string[] {
  return [...GENERAL_CERTIFICATES, ...toolchains.flatMap((toolchain) => toolchain.certificateVariables ?? [])];
}
