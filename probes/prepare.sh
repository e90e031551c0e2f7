# Puts the launcher in front of the programs that this sandbox has, and marks the time at which reports become fresh.
set -e
probes=${0%/*}
mkdir "$probes/bin" "$probes/reports"
for program in node python python3 pytest py.test coverage mypy uv poetry pdm go cargo mvn; do
  if command -v "$program" >/dev/null; then
    printf '#!/usr/bin/env bash\nexec bash %q %s "$@"\n' "$probes/launch.sh" "$program" >"$probes/bin/$program"
  fi
done
find "$probes/bin" -type f -exec chmod +x {} +
# With a file in its place, Python keeps no bytecode of the probes that a test could replace.
: >"$probes/python/__pycache__"
: >"$probes/started"
# File times move in ticks of up to 10 ms, and a report must be strictly newer than the mark.
sleep 0.01
