#!/usr/bin/env bash
# Runs the bundle of make gpu-check. It needs Python with PyTorch 2.11, and neither Go nor a network.
#
#   run.sh [DEVICE]    cuda by default; cpu tries the bundle itself
#
# Every check runs, whatever fails before it. If OUT names a folder, the report is kept there too.
set -uo pipefail
cd "$(dirname "$0")" || exit 1
device=${1:-cuda}
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
exec > >(tee "${OUT:-$work}/gpu-check.txt") 2>&1

libraries=$("$python" -c 'import torch; print(torch.__path__[0])')/lib || exit 1
export LD_LIBRARY_PATH=$PWD:$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} RESTYLE_DEVICE=$device RESTYLE=$PWD/restyle ROUNDS=1
export HF_HUB_OFFLINE=1 RESTYLE_PRETRAINED=${RESTYLE_PRETRAINED:-$PWD/pretrained/t5}
failed=()

check() {
  printf '\n== %s (at %d s)\n' "$1" $SECONDS
  "${@:2}" || failed+=("$1")
}

# Rewrites with the device and with the CPU. They may differ only where two words tie.
transfer() {
  local input=corpus/asv-to-web/test.asv.txt
  ./restyle transfer "$work/$1" --to web "${@:2}" $input >"$work/device.txt" &&
    ./restyle transfer "$work/$1" --to web "${@:2}" --device cpu $input >"$work/cpu.txt" || return 1
  head -n 3 "$work/device.txt"
  local differing
  differing=$(diff "$work/device.txt" "$work/cpu.txt" | grep -c '^<')
  echo "$differing of $(wc -l <$input) lines differ from the CPU's"
  [ "$(wc -l <"$work/device.txt")" = "$(wc -l <$input)" ] && [ "$differing" -le 10 ]
}

beats_copying() { ./restyle train "$@" | tee "$work/table.txt" && ! grep -q 'does not beat' "$work/table.txt"; }

unpaired() {
  mkdir "$work/text" && cp corpus/asv.txt corpus/web.txt "$work/text" &&
    ./restyle train --data "$work/text" -c small --set data.sample=500 --set train.steps=150 -o "$work/unpaired"
}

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
for subject in quick atts2s crossalign vae deleteretrieve sttbt st2-crossalign st2-vae controller; do
  check "$subject against the CPU and PyTorch" "$python" steps.py "$device" corpus $subject
done
check "train the default" beats_copying --data corpus --set train.steps=500 -o "$work/default"
check "transfer with the default" transfer default
check "transfer with a mixture" transfer default --system mat
check "sample" ./restyle transfer "$work/default" --to web --sample --top-k 5 --n-best 2 <(head -n 1 corpus/asv-to-web/test.asv.txt)
check "evaluate" ./restyle eval "$work/default"
check "train AttS2S" ./restyle train --data corpus -c atts2s -c small --set train.steps=200 -o "$work/atts2s"
check "transfer with AttS2S" transfer atts2s --beam 3
check "train MAST" ./restyle train --data corpus -c mast -c smoke -o "$work/mast"
check "train ST²" ./restyle train --data corpus -c st2-crossalign -c smoke -o "$work/st2"
check "train T5" ./restyle train --data corpus -c t5 -c smoke --set data.sample=24 -o "$work/t5"
check "train with no pairs" unpaired
check "transfer with no pairs" transfer unpaired
check "stop and go on" resumes

if [ ${#failed[@]} -gt 0 ]; then
  printf '\nFAILED on %s: %s\n' "$device" "$(IFS=';' && echo "${failed[*]}")"
  exit 1
fi
printf '\nAll checks passed on %s in %d s.\n' "$device" $SECONDS
