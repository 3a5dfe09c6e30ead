// Package pretrained holds a pretrained model's frozen weights on a worker, once for all that use them.
package pretrained

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"restyle/libtorch"
	"restyle/pkg/fault"
	"restyle/pkg/hub"
	"restyle/pkg/nn"
	"restyle/pkg/subword"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Base reads each weight from its file when it is first needed, and keeps it only in the forms that are used.
type Base struct {
	*hub.Model
	Tokenizer *subword.Tokenizer
	worker    *libtorch.Worker
	files     []*nn.Safetensors
	tensors   map[string]Tensor
	constants map[constantKey]libtorch.Constant
	err       error
}

type constantKey struct {
	name       string
	grad, int8 bool
	compute    libtorch.DType
}

type byDigest struct{}

// Open gives the worker's copy of a model of one architecture: wherever it was found, if the pin's digest is that of
// one which the worker has.
func Open(ctx context.Context, w *libtorch.Worker, pin hub.Pin, architecture string) (*Base, error) {
	opened := libtorch.Shared(w, byDigest{}, func() map[string]*Base { return map[string]*Base{} })
	if b := opened[pin.Digest]; b != nil {
		return b, nil
	}
	model, err := hub.Open(ctx, pin, architecture)
	if err != nil {
		return nil, err
	} else if b := opened[model.Digest]; b != nil {
		return b, nil
	}
	b := &Base{Model: model, worker: w, tensors: map[string]Tensor{}, constants: map[constantKey]libtorch.Constant{}}
	for _, path := range model.Weights {
		file, err := nn.ReadSafetensors(path)
		if err != nil {
			return nil, fault.Inputf("%w: delete it, and fetch it again", err)
		}
		b.files = append(b.files, file)
	}
	if b.Tokenizer, err = subword.Read(filepath.Join(model.Folder, hub.TokenizerFile)); err != nil {
		return nil, err
	}
	opened[model.Digest] = b
	return b, nil
}

// ReadConfig fills in what config.json has.
func (b *Base) ReadConfig(config any) error { return b.ReadJSON(hub.ConfigFile, config) }

// Worker holds the weights.
func (b *Base) Worker() *libtorch.Worker { return b.worker }

func (b *Base) fileWith(name string) *nn.Safetensors {
	if i := slices.IndexFunc(b.files, func(file *nn.Safetensors) bool { return file.Shape(name) != nil }); i >= 0 {
		return b.files[i]
	}
	return nil
}

// Has reports whether there is a weight of that name.
func (b *Base) Has(name string) bool { return b.fileWith(name) != nil }

// Require returns the name, and has Err fail unless it is that of a weight of that shape.
func (b *Base) Require(name string, shape ...int) string {
	if file := b.fileWith(name); b.err == nil && (file == nil || !slices.Equal(file.Shape(name), shape)) {
		b.err = fault.Inputf("%s has no weight %s of the shape %v, which its %s calls for", b.Name, name, shape, hub.ConfigFile)
	}
	return name
}

// Err is the first failure of Require.
func (b *Base) Err() error { return b.err }

// Read copies a weight from its file, as float32, into the current scope.
func (b *Base) Read(name string) Tensor {
	t, err := b.fileWith(name).Tensor(b.worker, name)
	if err != nil {
		panic(fmt.Errorf("reading the pretrained model: %w", err)) // its header was sound when it was opened
	}
	return t.To(libtorch.Float32)
}

// Tensor is a weight as float32, kept for good.
func (b *Base) Tensor(name string) Tensor {
	if !b.tensors[name].Defined() {
		b.worker.Scope(func() { b.tensors[name] = b.Read(name).Persist() })
	}
	return b.tensors[name]
}

// Stacked reads matrices, and joins their rows.
func (b *Base) Stacked(names ...string) Tensor {
	if len(names) == 1 {
		return b.Read(names[0])
	}
	parts := make([]Tensor, len(names))
	for i, name := range names {
		parts[i] = b.Read(name)
	}
	return libtorch.Cat(0, parts...)
}

// Constant is the Stacked matrices, laid out for the worker's mode and kept for good.
func (b *Base) Constant(names ...string) libtorch.Constant {
	return b.Derive(strings.Join(names, "+"), func() Tensor { return b.Stacked(names...) })
}

// Derive is Constant for any matrix that is made of the weights.
func (b *Base) Derive(name string, matrix func() Tensor) libtorch.Constant {
	mode := b.worker.Mode()
	key := constantKey{name, mode.Grad, mode.Int8, mode.Compute}
	c, known := b.constants[key]
	if !known {
		b.worker.Scope(func() { c = matrix().Constant() })
		b.constants[key] = c
	}
	return c
}
