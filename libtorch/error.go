package libtorch

// #include <stdlib.h>
import "C"

import (
	"fmt"
	"runtime/debug"
	"strings"
	"unsafe"
)

// Kind says what sort of failure an Error is.
type Kind int

// The kinds of failure.
const (
	Failed Kind = iota
	OutOfMemory
	UseAfterFree
)

// Error is a failed operator, or any other panic on a worker.
type Error struct {
	Operator string
	Shapes   [][]int // of the tensor arguments
	Kind     Kind
	Message  string
	Stack    []byte
}

func (e *Error) Error() string {
	if len(e.Shapes) == 0 {
		return fmt.Sprintf("%s: %s", e.Operator, e.Message)
	}
	return fmt.Sprintf("%s on %v: %s", e.Operator, e.Shapes, e.Message)
}

func newError(operator, message string, shapes ...[]int) *Error {
	kind := Failed
	if strings.Contains(message, "out of memory") {
		kind = OutOfMemory
	}
	firstLine, _, _ := strings.Cut(message, "\n")
	return &Error{Operator: operator, Shapes: shapes, Kind: kind, Message: firstLine, Stack: debug.Stack()}
}

// asError turns a recovered panic into an Error. Call it while the stack is still the panic's.
func asError(recovered any) *Error {
	if err, ok := recovered.(*Error); ok {
		return err
	}
	return newError("internal error", fmt.Sprint(recovered))
}

// takeString converts and frees a string that the shim allocated.
func takeString(text *C.char) string {
	defer C.free(unsafe.Pointer(text))
	return C.GoString(text)
}

// check panics if the shim returned an exception's text.
func check(operator string, failure *C.char) {
	if failure != nil {
		panic(newError(operator, takeString(failure)))
	}
}
