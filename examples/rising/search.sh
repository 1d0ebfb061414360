#!/bin/sh
# The paper's search of 180 settings, and its box plots. A second run goes on where the first was stopped.
#
#   examples/rising/search.sh [FOLDER [OPTION...]]
#
# The options go to sweep and eval. SHOAL names the program.
set -eu

here=$(dirname "$0")
shoal=${SHOAL:-$here/../../build/shoal}
out=${1:-rising-results}
[ $# -eq 0 ] || shift

"$shoal" sweep "$here/rep.toml" -o "$out/search" --set evaluation.episodes=40 "$@"
buckets=$(sed -n 's/.*"buckets": \([0-9]*\).*/\1/p' "$out/search/best.json")
"$shoal" eval "$here/rep.toml" --policy "$out/search/best.json" --set "params.buckets=$buckets" "$@"

# A row for each setting and axis of the search, so that each axis gets a panel.
awk -F, '
  function cell(name) { return $column[name] }
  function put(axis, value) { print axis "," value "," cell("mean") }
  NR == 1 {
    for (i = 1; i <= NF; i++) column[$i] = i
    print "axis,value,error"
  }
  cell("scenario") == "total" {
    put("γ", cell("learner.gamma"))
    put("buckets", cell("params.buckets"))
    put("ε₀ / θ", cell("learner.epsilon.start") " / " cell("learner.epsilon.decay"))
    put("α / β", cell("learner.alpha") " / " cell("learner.beta"))
  }' "$out/search/results.csv" >"$out/search-axes.csv"
"$shoal" plot "$out/search-axes.csv" --box --panels axis --x value --y error --title "Error of the settings" \
  -o "$out/search.svg"
