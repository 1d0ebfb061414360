#!/bin/sh
# Repeats the experiments of docs/rising-value.md, and draws the panels of the paper's Figure 3.
#
#   examples/rising/reproduce.sh [FOLDER [OPTION...]]
#
# The options go to every train, eval and sweep: `--set learner.episodes=50 --set evaluation.episodes=10` gives a
# quick look. SHOAL names the program.
set -eu

here=$(dirname "$0")
shoal=${SHOAL:-$here/../../build/shoal}
out=${1:-rising-results}
[ $# -eq 0 ] || shift
mkdir -p "$out"

for form in rep share; do
  experiment=$here/$form.toml
  for seed in 1 2 3 4 5; do
    run=$out/$form-$seed
    "$shoal" train "$experiment" --seed $seed -o "$run.json" --format csv "$@" >"$run-training.csv"
    "$shoal" eval "$experiment" --policy "$run.json" --format csv "$@" >"$run-eval.csv"
    awk -F, -v seed=$seed '$1 == "policy" && $2 == "total" { print $4, seed }' "$run-eval.csv"
  done >"$out/$form-errors.txt"
  median=$(LC_ALL=C sort -n "$out/$form-errors.txt" | awk 'NR == 3 { print $2 }')

  printf '\nThe %s form. Of five trainings, that with the seed %s has the median error.\n' $form "$median"
  run=$out/$form-$median
  "$shoal" eval "$experiment" --policy "$run.json" --curves "$out/$form-curves.csv" "$@"
  "$shoal" plot "$run-training.csv" --x episode --y score --y-label error --panels scenario \
    --title "Error while training, $form form" -o "$out/$form-episodes.svg"
  # The start is left out, since its errors dwarf the rest. The true distance becomes a line of its own.
  awk -F, -v OFS=, '$1 == "crf" && $3 == "truth" { $1 = "truth"; $3 = "distance" } NR == 1 || $4 >= 30' \
    "$out/$form-curves.csv" >"$out/$form-rise.csv"
  for metric in error distance; do
    "$shoal" plot "$out/$form-rise.csv" --where metric=$metric --x time --y value --by contender --panels scenario \
      --mark 35 --x-label "time (s)" --y-label "mean $metric (m)" --title "Mean $metric, $form form" \
      -o "$out/$form-$metric.svg"
  done
done

printf '\nThe search, in the rep form.\n'
"$here/search.sh" "$out" "$@"
printf '\nThe figures are %s/*.svg\n' "$out"
