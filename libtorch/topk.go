package libtorch

// TopK reads the k largest elements of each row of a matrix, largest first, and their columns.
func (t Tensor) TopK(k int) (values []float32, columns []int) {
	if t.w.device.IsCUDA() || k > maxScannedK {
		top := t.w.Call("topk", t, k)
		return ReadTogether(top[0], top[1])
	}
	rows, width := t.Size(0), t.Size(1)
	values, columns = make([]float32, rows*k), make([]int, rows*k)
	view(t, Float32, rows*width, func(all []float32) {
		for row := range rows {
			scanTop(all[row*width:][:width], values[row*k:][:k], columns[row*k:][:k])
		}
	})
	return values, columns
}

// For a small k, one scan is ten times faster than libtorch's CPU topk, which copies and sorts each row.
const maxScannedK = 32

func scanTop(row, values []float32, columns []int) {
	k := len(values)
	insert := func(at, column int) {
		for ; at > 0 && row[column] > values[at-1]; at-- {
			values[at], columns[at] = values[at-1], columns[at-1]
		}
		values[at], columns[at] = row[column], column
	}
	for column := range k {
		insert(column, column)
	}
	least := values[k-1]
	for column := k; column < len(row); column++ {
		for ; column+8 < len(row); column += 8 { // nearly all are passed over, and eight at a time is twice as fast
			if next := (*[8]float32)(row[column:]); next[0] > least || next[1] > least || next[2] > least || next[3] > least ||
				next[4] > least || next[5] > least || next[6] > least || next[7] > least {
				break
			}
		}
		if row[column] > least {
			insert(k-1, column)
			least = values[k-1]
		}
	}
}
