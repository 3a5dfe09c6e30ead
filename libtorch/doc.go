// Package libtorch is a thin binding to PyTorch's C++ library, for CPUs and CUDA.
//
// All tensor work happens inside [Worker.Do], on the worker's own OS thread. A tensor lives until the
// scope that made it closes. Operators panic with an [*Error], which Do returns; everything else
// returns errors.
package libtorch

// #cgo CXXFLAGS: -std=c++23 -O2 -g0
// #cgo LDFLAGS: -ldl
import "C"
