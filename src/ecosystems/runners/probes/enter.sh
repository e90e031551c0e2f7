# Sourced before a test command, with the programs that the command names by path as arguments.
# The probes are switched on by their place in these variables, and each runner's probe takes them out again.
fix_me_probes=${BASH_SOURCE[0]%/*}
export PATH="$fix_me_probes/bin:$PATH"
export NODE_OPTIONS="--require \"$fix_me_probes/node/preload.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}"
export PYTHONPATH="$fix_me_probes/python${PYTHONPATH:+:$PYTHONPATH}"
# Ruby splits its variable at every space, and knows no quotes.
[[ $fix_me_probes == *[[:space:]]* ]] || export RUBYOPT="-r$fix_me_probes/ruby/preload.rb${RUBYOPT:+ $RUBYOPT}"

# A function still finds the launcher when the program is named by path, or the command changes PATH first.
for fix_me_program in "$fix_me_probes"/bin/* "$@"; do
  fix_me_program=${fix_me_program#"$fix_me_probes"/bin/}
  [[ $fix_me_program == '*' ]] ||
    eval "function $fix_me_program { bash \"\$fix_me_probes/launch.sh\" $fix_me_program \"\$@\"; }"
done
set --

unset UPDATE_SNAPSHOT UPDATE_SNAPSHOTS UPDATE_EXPECT
