import { FIXED_PATHS } from "./channel-sandbox.js";

/** The user that commands run as. Few images have this id already. */
export const USER_ID = 10001;

/** The user's lines in /etc/passwd and /etc/group, without which PostgreSQL's initdb and others refuse to run. */
export const ACCOUNT_LINES = {
  passwd: `sandbox:x:${USER_ID}:${USER_ID}:sandbox:${FIXED_PATHS.home}:/bin/bash\n`,
  group: `sandbox:x:${USER_ID}:\n`,
};
