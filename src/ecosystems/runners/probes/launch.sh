# Usage: launch.sh PROGRAM ARGUMENT...
# Records the runners that have no plug-in interface, and restores the probes of those that have one,
# which a command such as `PYTHONPATH=src pytest` has just overwritten.
probes=${0%/*}
program=$1
name=${program##*/}
shift
preload="--require \"$probes/node/preload.cjs\""

# Version managers search PATH again, and would come back here for ever.
PATH=":$PATH:"
while [[ $PATH == *":$probes/bin:"* ]]; do PATH=${PATH/":$probes/bin:"/:}; done
PATH=${PATH:1:-1}

# Starts $report, whose first line is the folder, and hides the probes from the runner's own tests.
claim() {
  report=$(mktemp "$probes/reports/$1.log.XXXXXX")
  pwd -P >"$report"
  NODE_OPTIONS=${NODE_OPTIONS/"$preload"/}
  PYTHONPATH=${PYTHONPATH/"$probes/python"/}
  PYTHONPATH=${PYTHONPATH#:}
  RUBYOPT=${RUBYOPT/"-r$probes/ruby/preload.rb"/}
  [[ $RUBYOPT ]] || unset RUBYOPT
  [[ $NODE_OPTIONS ]] || unset NODE_OPTIONS
  [[ $PYTHONPATH ]] || unset PYTHONPATH
}

# Passes its input on and adds it to $report. What the report should then hold is summed where no test can reach it.
record() {
  local sum
  { sum=$({ cat "$report" && tee -a "$report" /dev/fd/4; } | cksum); } 4>&1
  echo "$sum" >"$probes/reports/.${report##*/}"
}

# Sets $kept to the arguments after the first that do not match it, a regular expression.
drop() {
  local unwanted="^($1)\$" argument
  kept=()
  for argument in "${@:2}"; do [[ $argument =~ $unwanted ]] || kept+=("$argument"); done
}

# Like `drop`, for options that take a value, after a space or an equals sign.
drop_with_value() {
  local unwanted="^($1)(=.*)?\$"
  kept=()
  shift
  while (($#)); do
    if [[ ! $1 =~ $unwanted ]]; then kept+=("$1"); elif [[ $1 != *=* ]]; then shift; fi
    shift
  done
}

# The runner whose call this is does not return.
for launcher in "$probes"/../*/launch.sh; do
  [[ $launcher == */probes/launch.sh ]] || source "$launcher"
done

case $name in
  node)
    [[ $NODE_OPTIONS == *"$preload"* ]] || export NODE_OPTIONS="$preload${NODE_OPTIONS:+ $NODE_OPTIONS}"
    drop --test-update-snapshots "$@"
    set -- "${kept[@]}"
    ;;
  python* | py.test | pytest | coverage | mypy | uv | poetry | pdm)
    [[ $PYTHONPATH == "$probes/python"* ]] || export PYTHONPATH="$probes/python${PYTHONPATH:+:$PYTHONPATH}"
    ;;
esac
exec "$program" "$@"
