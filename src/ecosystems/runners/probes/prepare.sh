# Puts the launcher in front of those of the given programs that this sandbox has, and marks the time at which reports become fresh.
set -e
probes=${0%/*}/probes
mkdir "$probes/bin" "$probes/reports"
for program in "$@"; do
  if command -v "$program" >/dev/null; then
    printf '#!/usr/bin/env bash\nexec bash %q %s "$@"\n' "$probes/launch.sh" "$program" >"$probes/bin/$program"
  fi
done
find "$probes/bin" -type f -exec chmod +x {} +
# With a file in its place, Python keeps no bytecode of the probes that a test could replace.
for module in "$probes"/python/*.py "$probes"/../*/*.py; do : >"${module%/*}/__pycache__"; done
: >"$probes/started"
# File times move in ticks of up to 10 ms, and a report must be strictly newer than the mark.
sleep 0.01
