#!/usr/bin/env bash
# Builds the plug-in for CUDA graphs. It needs CUDA's headers, and neither nvcc nor a GPU.
#
#   graphs.sh FLAGS.go FOLDER      for the libtorch that scripts/libtorch.sh chose
set -euo pipefail
shopt -s nullglob

source=$(cd "$(dirname "$0")/.." && pwd)/libtorch/graphs/graphs.cc
torch=$(sed -n 's|^// Root: ||p' "$1")
plugin=$2/librestyle_graphs.so
[ "$plugin" -nt "$source" ] && [ "$plugin" -nt "$1" ] && exit
rm -f "$plugin"
[ -f "$torch/lib/libtorch_cuda.so" ] || exit 0

# Those that came with this libtorch, by pip or conda, and then the machine's own. Triton has a few that pip's CUDA lacks.
includes=("-I$torch/include")
for folder in "$torch"/../nvidia/{cu13,cuda_runtime}/include "$torch"/targets/*/include "${CUDA_HOME:-/usr/local/cuda}/include" \
  "$torch/../triton/backends/nvidia/include"; do
  includes+=("-I$folder")
done
mkdir -p "$2"
if ! "${CXX:-c++}" -std=c++23 -O1 -shared -fPIC "${includes[@]}" "$source" -o "$plugin" \
  "-L$torch/lib" -ltorch_cuda -lc10_cuda -ltorch_cpu -lc10 2>"$plugin.log"; then
  echo "graphs: going on without CUDA graphs, which need CUDA's headers: see $plugin.log, and set CUDA_HOME" >&2
else
  rm "$plugin.log"
fi
