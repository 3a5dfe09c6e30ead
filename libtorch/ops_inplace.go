package libtorch

// These operators overwrite their receiver. They are for tensors outside the graph.

// Assign copies source's values into t.
func (t Tensor) Assign(source Tensor) { t.w.call("copy_", t, source) }

// AssignSum writes a + b into t.
func (t Tensor) AssignSum(a, b Tensor) { t.w.call("add.out", a, b, nil, t) }

// AssignAddProduct writes a + b·c into t.
func (t Tensor) AssignAddProduct(a, b, c Tensor) { t.w.call("addcmul.out", a, b, c, nil, t) }

// AssignCat writes the Cat of some tensors into t.
func (t Tensor) AssignCat(axis int, parts ...Tensor) { t.w.call("cat.out", parts, axis, t) }

// Fill sets every element.
func (t Tensor) Fill(value float64) { t.w.call("fill_.Scalar", t, value) }

// Accumulate adds other to t.
func (t Tensor) Accumulate(other Tensor) { t.w.call("add_.Tensor", t, other) }

// RaiseTwo replaces t with 2ᵗ. On AMD processors that is several times as fast as Exp, which goes to MKL.
func (t Tensor) RaiseTwo() { t.w.call("exp2_", t) }

// Normalise replaces t, which is contiguous, with its Softmax.
func (t Tensor) Normalise() { t.w.call("_softmax.out", t, -1, false, t) }

// AddAt adds source at index, along an axis.
func (t Tensor) AddAt(axis int, index, source Tensor) {
	t.w.call("scatter_add_", t, axis, index, source)
}

// Put writes source at index, along an axis.
func (t Tensor) Put(axis int, index, source Tensor) { t.w.call("scatter_.src", t, axis, index, source) }

// PutInRows writes one element of source [rows, 1] into each row of a contiguous matrix, at index [rows, 1]. In
// bfloat16, Put would first copy the whole matrix.
func (t Tensor) PutInRows(index, source Tensor) {
	t.w.call("put_", t, t.w.multiples(t.Size(1), t.Size(0)).Add(index.Reshape(-1)), source)
}

// PutFlat writes value at the listed row-major positions.
func (t Tensor) PutFlat(index Tensor, value float64) {
	t.w.call("index_fill_.int_Scalar", t.w.call("view", t, []int{-1}), 0, index, value)
}

// AssignAll copies each source into its target, in one launch on a GPU.
func AssignAll(targets, sources []Tensor) { targets[0].w.Call("_foreach_copy_", targets, sources) }

// AccumulateAll adds each source to its target.
func AccumulateAll(targets, sources []Tensor) {
	targets[0].w.Call("_foreach_add_.List", targets, sources)
}

// MoveAllToward moves each tensor a share of the way to its goal.
func MoveAllToward(tensors, goals []Tensor, share float64) {
	tensors[0].w.Call("_foreach_lerp_.Scalar", tensors, goals, share)
}
