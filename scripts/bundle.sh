#!/usr/bin/env bash
# Builds restyle into a folder, with the libraries that it needs beyond glibc and NVIDIA's driver. The folder can be moved.
#
#   bundle.sh FOLDER       after scripts/libtorch.sh has chosen a libtorch
set -euo pipefail
shopt -s nullglob

mkdir -p "$1"
folder=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
flags=libtorch/link_flags.go
torch=$(sed -n 's|^// Root: ||p' $flags)/lib
libraries=$folder/lib/restyle
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# An RPATH, unlike a RUNPATH, also serves the libraries, and comes before LD_LIBRARY_PATH.
sed 's|"-Wl,-rpath,[^"]*"|-Wl,--disable-new-dtags -Wl,-rpath,$ORIGIN/../lib/restyle|' $flags >"$scratch/flags.go"
echo "{\"Replace\": {\"$flags\": \"$scratch/flags.go\"}}" >"$scratch/overlay.json"
go build -overlay "$scratch/overlay.json" -ldflags '-s -w' -o "$scratch/restyle" ./cmd/restyle

# needed FILE... lists the libraries that the files link to.
needed() {
  env -u LD_LIBRARY_PATH ldd "$@" | sed -n 's|^\s.* => \(/.*\) (0x[0-9a-f]*)$|\1|p' |
    { grep -vE '/(lib(c|m|dl|rt|pthread|util|resolv|cuda|nvidia-[a-z]*)|ld-linux[^/]*)\.so[^/]*$' || true; }
}

# The libraries that libtorch, MKL, cuDNN and NVRTC load by name, which no linker knows of. A wheel that was fetched
# for a CPU has libtorch's CUDA half, but not what that needs.
wanted=("$torch/libtorch_cpu.so")
plugin=()
if [ -f "$torch/libtorch_cuda.so" ] && [[ $(ldd "$torch/libtorch_cuda.so") != *libcublas.so.??' => not found'* ]]; then
  wanted+=("$torch"/lib{torch_cuda,torch_cuda_linalg,caffe2_nvrtc}.s[o])
  plugin=(.cache/lib/librestyle_graphs.s[o])
fi
mapfile -t linked < <(needed "${wanted[@]}")
for library in "${linked[@]}"; do
  case ${library##*/} in
    libmkl_core.*) wanted+=("${library%/*}"/libmkl_{,vml_}{def,mc3,avx2,avx512,avx10,cmpt}.so.?) ;;
    libcudnn.*) wanted+=("${library%/*}"/libcudnn_*.so.?) ;;
    libnvrtc.*) wanted+=("${library%/*}"/libnvrtc-builtins.so.*) ;;
  esac
done
mapfile -t linked < <(needed "${wanted[@]}" | sort -u)

# A running restyle keeps the files that it has open, so old ones are removed and not overwritten.
rm -rf "$libraries"
mkdir -p "$libraries" "$folder/bin"
for library in "${wanted[@]}" "${linked[@]}" "${plugin[@]}"; do
  [ -e "$libraries/${library##*/}" ] || install -m 755 "$library" "$libraries"
done
# ldd lists a file once, though it may be asked for by two names: conda's libgomp is a link to its libomp.
for alias in "$torch"/lib*omp*.so*; do
  for library in "${linked[@]}"; do
    if [ "$alias" -ef "$library" ] && [ ! -e "$libraries/${alias##*/}" ]; then ln -s "${library##*/}" "$libraries/${alias##*/}"; fi
  done
done
install -m 755 "$scratch/restyle" "$folder/bin"
if outside=$(needed "$folder/bin/restyle" | grep -vF "$folder/"); then
  echo "bundle: these are still found outside $folder: $outside" >&2
  exit 1
fi

complete() { "$folder/bin/restyle" completion "$1" | install -D -m 644 /dev/stdin "$folder/share/$2"; }
complete bash bash-completion/completions/restyle
complete zsh zsh/site-functions/_restyle
complete fish fish/vendor_completions.d/restyle.fish
mkdir -p "$folder/share/doc/restyle/examples/rewrite"
cp -r README.md CHANGELOG.md docs "$folder/share/doc/restyle"
cp -r examples/sweeps "$folder/share/doc/restyle/examples"
cp examples/rewrite/pairs.csv "$folder/share/doc/restyle/examples/rewrite"
