#!/usr/bin/env bash
# Runs the bundle of make gpu-check. It needs Python with PyTorch 2.11, and neither Go nor a network.
#
#   run.sh [DEVICE]    cuda by default; cpu tries the bundle itself
#
# Every check runs, whatever fails before it, one to each two cores. If OUT names a folder, the report is kept there too.
set -uo pipefail
cd "$(dirname "$0")" || exit 1
device=${1:-cuda}
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
exec > >(tee "${OUT:-$work}/gpu-check.txt") 2>&1

libraries=$("$python" -c 'import torch; print(torch.__path__[0])')/lib || exit 1
export LD_LIBRARY_PATH=$PWD:$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} RESTYLE_DEVICE=$device RESTYLE=$PWD/restyle ROUNDS=1
at_once=$((($(nproc) + 1) / 2)) # first, as nproc heeds OMP_NUM_THREADS
export RESTYLE_THREADS=2 OMP_NUM_THREADS=2
export HF_HUB_OFFLINE=1 RESTYLE_PRETRAINED=${RESTYLE_PRETRAINED:-$PWD/pretrained/t5}

# check NAME COMMAND... starts a check, which prints its part of the report when it ends.
check() {
  while [ "$(jobs -rp | wc -l)" -ge $at_once ]; do sleep 0.1; done
  {
    local began=$SECONDS report
    report=$("${@:2}" 2>&1) || echo "$1" >>"$work/failed"
    flock "$work" printf '\n== %s (%d s)\n%s\n' "$1" $((SECONDS - began)) "${report:0:100000}"
  } &
  started+=($!)
}

# Rewrites with the device and with the CPU. They may differ only where two words tie.
transfer() {
  local input=corpus/asv-to-web/test.asv.txt
  ./restyle transfer "$work/$1" --to web "${@:2}" $input >"$work/$1-device.txt" &&
    ./restyle transfer "$work/$1" --to web "${@:2}" --device cpu $input >"$work/$1-cpu.txt" || return 1
  head -n 3 "$work/$1-device.txt"
  local differing
  differing=$(diff "$work/$1-device.txt" "$work/$1-cpu.txt" | grep -c '^<')
  echo "$differing of $(wc -l <$input) lines differ from the CPU's"
  [ "$(wc -l <"$work/$1-device.txt")" = "$(wc -l <$input)" ] && [ "$differing" -le 10 ]
}

default() {
  ./restyle train --data corpus --set train.steps=500 -o "$work/default" | tee "$work/table.txt" &&
    ! grep -q 'does not beat' "$work/table.txt" && transfer default && transfer default --system mat &&
    ./restyle transfer "$work/default" --to web --sample --top-k 5 --n-best 2 <(head -n 1 corpus/asv-to-web/test.asv.txt) &&
    ./restyle eval "$work/default"
}

atts2s() { ./restyle train --data corpus -c atts2s -c small --set train.steps=200 -o "$work/atts2s" && transfer atts2s --beam 3; }

unpaired() {
  mkdir "$work/text" && cp corpus/asv.txt corpus/web.txt "$work/text" &&
    ./restyle train --data "$work/text" -c small --set data.sample=500 --set train.steps=150 -o "$work/unpaired" &&
    transfer unpaired
}

# Its timings mean nothing beside other checks.
twin() { "$python" steps.py "$device" corpus "$1" >/dev/null; }

resumes() {
  local train=(./restyle train --data corpus -c quick -c small --set train.steps=300 -o "$work/resumed")
  "${train[@]}" >/dev/null &
  while kill -0 $! 2>/dev/null && ! grep -qs progress "$work"/resumed/stages/base*/events.jsonl; do sleep 0.05; done
  kill -TERM $!
  wait $!
  "${train[@]}" 2>&1 | grep 'going on from the checkpoint'
}

check doctor ./restyle doctor
[ "$device" = cpu ] || check "the plug-in" grep 'with CUDA graphs' <(./restyle doctor)
check "the default: train, transfer, sample and evaluate" default
check "AttS2S: train and transfer" atts2s
check "no pairs: train and transfer" unpaired
check "train MAST" ./restyle train --data corpus -c mast -c smoke -o "$work/mast"
check "train ST²" ./restyle train --data corpus -c st2-crossalign -c smoke -o "$work/st2"
check "train T5" ./restyle train --data corpus -c t5 -c smoke --set data.sample=24 -o "$work/t5"
check "stop and go on" resumes
check "derivatives" ./libtorch.test
check "layers against PyTorch" ./nn.test
check "search" ./search.test
check "trainer" ./train.test
check "Semi" ./semi.test
check "SOS" ./sos.test
check "MAT" ./mat.test
check "MAML" ./meta.test
check "meta-gradients" ./agent.test -test.run 'Meta|InnerSteps'
check "T5 against Transformers" ./t5.test
check "pretrained judges" ./judge.test
check "replayed steps" ./agent.test -test.run Replay
check "T5 against the CPU" ./gpucheck "$device" corpus "$work/t5-check" t5 32 </dev/null
for subject in st2-crossalign st2-vae quick atts2s crossalign vae deleteretrieve sttbt controller; do
  check "$subject against the CPU and PyTorch" twin $subject
done
wait "${started[@]}"

if [ -f "$work/failed" ]; then
  printf '\nFAILED on %s: %s\n' "$device" "$(paste -sd';' "$work/failed")"
  exit 1
fi
printf '\nAll checks passed on %s in %d s.\n' "$device" $SECONDS
