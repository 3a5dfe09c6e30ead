package nn

import (
	"cmp"
	"fmt"
	"slices"

	"restyle/pkg/run"
)

// Named lists tensors under the names of the parameters that they belong to, after a prefix.
func Named(prefix string, params []*Param, tensors []Tensor) map[string]Tensor {
	named := make(map[string]Tensor, len(params))
	for i, p := range params {
		named[prefix+p.Name] = tensors[i]
	}
	return named
}

// Save writes the parameters as a safetensors file.
func (ps *Params) Save(path string) error {
	return WriteSafetensors(path, Named("", ps.list, Values(ps.list)), map[string]string{"format": "pt"})
}

// Load reads the parameters from a safetensors file, which must hold exactly them.
func (ps *Params) Load(path string) error {
	file, err := ReadSafetensors(path)
	if err = cmp.Or(run.Verify(path), err); err != nil {
		return err
	}
	return file.AssignTo(Named("", ps.list, Values(ps.list)))
}

// Inherit copies the weights of a model with the same layers. Named rows are matched by name. Rows, and
// parameters with named rows, that the parent lacks keep their initial values.
func (ps *Params) Inherit(parent *Params) error {
	w := ps.worker
	for _, p := range ps.list {
		old := parent.Find(p.Name)
		if old == nil && p.RowNames != nil {
			continue
		} else if old == nil || !slices.Equal(p.sharedShape(), old.sharedShape()) {
			return fmt.Errorf("the parent model has no %s of the shape %v", p.Name, p.value.Shape())
		}
		w.NoGrad(func() {
			value := old.value
			if p.RowNames != nil {
				rows, oldRows := matchNames(p.RowNames, old.RowNames)
				value = p.value.IndexCopy(0, w.Ints(rows), value.IndexSelect(0, w.Ints(oldRows)))
			}
			p.value.Assign(value)
		})
	}
	return nil
}

// sharedShape is the part of the shape that a parent's parameter must have too.
func (p *Param) sharedShape() []int {
	if p.RowNames != nil {
		return p.value.Shape()[1:]
	}
	return p.value.Shape()
}

func matchNames(names, oldNames []string) (rows, oldRows []int) {
	index := make(map[string]int, len(oldNames))
	for row, name := range oldNames {
		index[name] = row
	}
	for row, name := range names {
		if oldRow, known := index[name]; known {
			rows, oldRows = append(rows, row), append(oldRows, oldRow)
		}
	}
	return rows, oldRows
}
