#!/usr/bin/env bash
# Runs the bundle of make gpu-bench for up to nine minutes. Run it again until it prints the report.
#
#   run.sh [DEVICE [SIZE]]    cuda and full by default; cpu smoke tries the bundle itself
#
# It needs Python with PyTorch 2.11. STATE names the folder that keeps finished parts and checkpoints.
set -uo pipefail
cd "$(dirname "$0")" || exit 1
device=${1:-cuda} size=${2:-full}
python=${PYTHON:-python3}
state=${STATE:-$PWD/state}/$device-$size
limit=${LIMIT:-540}
mkdir -p "$state"

libraries=$("$python" -c 'import torch; print(torch.__path__[0])')/lib || exit 1
export LD_LIBRARY_PATH=$PWD:$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} RESTYLE_DEVICE=$device RESTYLE=$PWD/restyle

# part NAME COMMAND... adds up its seconds over all its starts. Training goes on from its checkpoints.
part() {
  local file=$state/$1 began=$SECONDS status=124
  [ -f "$file.txt" ] && return
  if [ $SECONDS -lt "$limit" ]; then
    timeout -k 40 $((limit - SECONDS)) "${@:2}" >"$file.partial"
    status=$?
    echo $((SECONDS - began)) >>"$file.seconds"
  fi
  case $status in
    0) mv "$file.partial" "$file.txt" ;;
    124 | 137) echo "Stopped in $1. Run this again to go on." && exit 3 ;;
    *) echo "$1 failed." && exit 1 ;;
  esac
}

report() { printf '\n## %s: %d s in %d starts\n\n' "$2" "$(($(paste -sd+ "$state/$1.seconds")))" "$(wc -l <"$state/$1.seconds")" && cat "$state/$1.txt"; }

subjects=(atts2s quick crossalign vae st2-crossalign st2-vae controller) presets=()
[ "$size" = full ] || subjects=(controller) presets=(-c "$size")
for subject in "${subjects[@]}"; do part "step-$subject" "$python" steps.py "$device" corpus "$subject"; done
part default ./restyle train --data corpus "${presets[@]}" -o "$state/default"
part table1 "$python" mast_table1.py corpus "$state/table1" "$size"

{
  ./restyle doctor
  for subject in "${subjects[@]}"; do report "step-$subject" "A step of $subject"; done
  report default "The default run, whose target on an H100 is 120 s"
  report table1 "Table 1, whose target at full size on an H100 is 600 s"
} | tee "${OUT:-$state}/gpu-bench.txt"
