package nn

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"restyle/libtorch"
)

// A safetensors file is the length of a JSON header, the header, and the tensors' bytes.
const (
	lengthBytes = 8
	metadataKey = "__metadata__"
)

var dtypeNames = map[libtorch.DType]string{
	libtorch.Float32: "F32", libtorch.Float64: "F64", libtorch.BFloat16: "BF16", libtorch.Float16: "F16", libtorch.Int64: "I64", libtorch.Bool: "BOOL",
}

type storedTensor struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// WriteSafetensors replaces the file at path whole, or not at all.
func WriteSafetensors(path string, tensors map[string]Tensor, metadata map[string]string) error {
	names := slices.Sorted(maps.Keys(tensors))
	entries, offset := map[string]any{metadataKey: metadata}, 0
	for _, name := range names {
		t := tensors[name]
		end := offset + t.Len()*t.DType().Size()
		entries[name], offset = storedTensor{dtypeNames[t.DType()], append([]int{}, t.Shape()...), [2]int{offset, end}}, end
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	for len(header)%lengthBytes != 0 {
		header = append(header, ' ')
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, name := range names {
		if _, err := file.Write(tensors[name].Bytes()); err != nil {
			return err
		}
	}
	return file.CloseAtomicallyReplace()
}

// Safetensors is a file whose header has been read.
type Safetensors struct {
	Metadata map[string]string
	path     string
	tensors  map[string]storedTensor
	start    int64 // of the tensors' bytes
}

// ReadSafetensors reads a file's header, and checks that the file holds all that it lists.
func ReadSafetensors(path string) (*Safetensors, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	f := &Safetensors{path: path, tensors: map[string]storedTensor{}}
	if err := f.parse(file, info.Size()); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return f, nil
}

func (f *Safetensors) parse(file io.Reader, size int64) error {
	var length uint64
	if err := binary.Read(file, binary.LittleEndian, &length); err != nil || length > uint64(size-lengthBytes) {
		return errors.New("it ends inside its header")
	}
	f.start = lengthBytes + int64(length)
	var entries map[string]json.RawMessage
	if err := json.NewDecoder(io.LimitReader(file, int64(length))).Decode(&entries); err != nil {
		return err
	}
	for name, entry := range entries {
		if name == metadataKey {
			if err := json.Unmarshal(entry, &f.Metadata); err != nil {
				return err
			}
			continue
		}
		var t storedTensor
		if err := json.Unmarshal(entry, &t); err != nil {
			return err
		}
		if t.Offsets[0] < 0 || t.Offsets[0] > t.Offsets[1] || int64(t.Offsets[1]) > size-f.start {
			return fmt.Errorf("it ends before %s does", name)
		}
		f.tensors[name] = t
	}
	return nil
}

// Tensor copies one tensor to the worker's device.
func (f *Safetensors) Tensor(w *libtorch.Worker, name string) (Tensor, error) {
	stored, found := f.tensors[name]
	if !found {
		return Tensor{}, fmt.Errorf("%s has no tensor %s", f.path, name)
	}
	for dtype, dtypeName := range dtypeNames {
		if dtypeName == stored.DType {
			return f.read(w, stored, dtype)
		}
	}
	return Tensor{}, fmt.Errorf("%s: %s has the unsupported type %s", f.path, name, stored.DType)
}

func (f *Safetensors) read(w *libtorch.Worker, stored storedTensor, dtype libtorch.DType) (Tensor, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return Tensor{}, err
	}
	defer file.Close()
	t, err := w.Read(io.NewSectionReader(file, f.start+int64(stored.Offsets[0]), int64(stored.Offsets[1]-stored.Offsets[0])), dtype, stored.Shape...)
	if err != nil {
		return Tensor{}, fmt.Errorf("%s is damaged: %w", f.path, err)
	}
	return t, nil
}

// Shape is that of a tensor in the file, or nil if it has none of that name.
func (f *Safetensors) Shape(name string) []int { return f.tensors[name].Shape }

// AssignTo copies the file into tensors that must have exactly its names and shapes.
func (f *Safetensors) AssignTo(targets map[string]Tensor) (err error) {
	for name, stored := range f.tensors {
		if target, wanted := targets[name]; !wanted || !slices.Equal(target.Shape(), stored.Shape) {
			return fmt.Errorf("%s has a tensor %s %v that the model lacks", f.path, name, stored.Shape)
		}
	}
	for name, target := range targets {
		w := target.Worker()
		w.Scope(func() {
			var value Tensor
			if value, err = f.Tensor(w, name); err == nil {
				w.NoGrad(func() { target.Assign(value) })
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
