# Prints a checksum of the names and change times of the probes' files. No program can set a change time back.
seal() {
  local precisely=-T
  ls --full-time "$probes/started" &>/dev/null && precisely=--full-time
  find "${probes%/*}" -path "$probes/reports" -prune -o ! -type d ! -name gathered -exec ls -lnc "$precisely" {} + |
    sort | cksum
}
