/**
 * What a sandbox starts. The program itself arrives on standard input, as each command does, so that no
 * `pkill -f WORD` finds its word in the arguments of the shell that runs it.
 */
export const BOOT_COMMAND = ["bash", "--norc", "-c", 'IFS= read -r -d "" _boot; eval "$_boot"'];

/**
 * The far end of a channel. A request is a NUL-terminated line of shell, perhaps followed by data, and the next is
 * sent only once it is answered. An answer is raw bytes, then the request's random mark and a three-digit status.
 */
export const CHANNEL_PROGRAM = `
answer() { printf '%s%03d' "$1" "$2"; }

# Job control gives the command a process group. The mark goes down the command's own pipe, behind all that it printed.
supervise() {
  set -m
  local take='IFS= read -r -d "" _prelude; IFS= read -r -d "" _command; exec </dev/null >&4 2>&4 4>&-; echo $$'
  "$BASH" --norc -c "$take"'; eval "$_prelude"; eval "$_command"' bash <&0 4>&1 >/dev/null 2>&1 &
  wait $!
  answer "$1" $?
}

# The shell may wait long for its command. If it is killed meanwhile, that command must not be taken for a request.
begin_command() {
  exec 3< <(supervise "$1" 2>/dev/null)
  read -r group <&3 || { read -r -d ""; read -r -d ""; printf %s "$group"; }
  cat <&3 &
  relay=$!
}

kill_command() { kill -KILL -- "-$group" 2>/dev/null; }

# What the command left running may print for ever, and would block or die if nobody read it.
end_command() {
  { kill -KILL "$relay"; wait "$relay"; } 2>/dev/null
  cat <&3 >/dev/null 2>&1 &
  exec 3<&-
  answer "$1" 0
}

send_file() {
  answer "$1" 0
  if [ -f "$2" ]; then head -c "$3" "$2" 2>/dev/null; answer "$1" $?; else answer "$1" 404; fi
}

create_file() {
  if [ -e "$2" ] && [ ! -f "$2" ]; then echo "Not a regular file"; false
  else { [ -d "$3" ] || mkdir -p "$3"; } && true >"$2"; fi 2>&1
  answer "$1" $?
}

# Data that cannot be written is read all the same, or it would be taken for requests.
append_file() {
  head -c "$3" | { cat >>"$2" || { cat >/dev/null; false; }; } 2>&1
  answer "$1" $?
}

while IFS= read -r -d "" request; do eval "$request"; done
`;
