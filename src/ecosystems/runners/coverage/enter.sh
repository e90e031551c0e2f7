# Sourced at the repository's root before a test command, to record which lines of some files run.
# `wanted` lists those files. Each probe writes "FILE LINE" into `ran/`, where FILE is a place in that list, from 0.
export FIX_ME_COVERAGE=${BASH_SOURCE[0]%/*}
mkdir -p "$FIX_ME_COVERAGE"/{ran,bin}
pwd -P >"$FIX_ME_COVERAGE/root"
export NODE_OPTIONS="--require \"$FIX_ME_COVERAGE/node.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}"
export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$FIX_ME_COVERAGE/python"
if grep -q '\.go$' "$FIX_ME_COVERAGE/wanted"; then
  install "$FIX_ME_COVERAGE/go.sh" "$FIX_ME_COVERAGE/bin/go"
  export PATH="$FIX_ME_COVERAGE/bin:$PATH"
fi
