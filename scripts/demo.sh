#!/usr/bin/env bash
# Trains on the demo's corpus, then prints test scores and a few rewrites. Usage: demo.sh CORPUS RUN
set -euo pipefail
corpus=$1 run=$2

bin/restyle train --data "$corpus" -c scripts/demo.yaml -o "$run"
printf '\nTest scores, beside copying the input:\n\n'
bin/restyle eval "$run"

printf '\nThe first short test verses, rewritten:\n'
verses=$(awk 'length < 110 && shown++ < 3' "$corpus/asv-to-web/test.asv.txt")
mapfile -t lines < <(
  echo "$verses"
  for style in bbe web ylt; do bin/restyle transfer "$run" --to $style <<<"$verses"; done
)
for i in 0 1 2; do
  printf '\n  asv  %s\n  bbe  %s\n  web  %s\n  ylt  %s\n' "${lines[i]}" "${lines[i + 3]}" "${lines[i + 6]}" "${lines[i + 9]}"
done
printf '\nThe same as word diffs, from the mixture. A word that another agent supplied has its name or colour:\n\n'
bin/restyle transfer "$run" --to web --system mat --explain <<<"$verses"
printf '\nThe report is %s/report.html\n' "$run"
printf 'Try your own:  echo "Whither goest thou?" | bin/restyle transfer %s --to web\n' "$run"
