package track

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"restyle/pkg/run"
	"restyle/pkg/train"
)

// The fields of TensorBoard's Event, of its Summary and of that one's Value, and of its SessionLog.
const (
	wallTimeField, stepField, versionField, summaryField, sessionField = 1, 2, 3, 5, 7
	valueField, tagField, simpleValueField                             = 1, 1, 2
	statusField, started                                               = 1, 1
)

// TensorBoard writes each stage as a run of its own, in a folder under its path.
type TensorBoard struct {
	Path  string
	files map[string]string // by stage
}

// Observe starts a file when a stage begins. One that goes on from a checkpoint has TensorBoard drop the steps after it.
func (t *TensorBoard) Observe(stage string, event train.Event) error {
	var records []byte
	if event.Kind == train.Began {
		if t.files == nil {
			t.files = map[string]string{}
		}
		t.files[stage] = filepath.Join(t.Path, run.SafeName(stage), fmt.Sprintf("events.out.tfevents.%d.restyle", event.Time.UnixNano()))
		records = appendEvent(nil, event.Time, 0, versionField, []byte("brain.Event:2"))
		records = appendEvent(records, event.Time, event.Step+1, sessionField, protowire.AppendVarint(protowire.AppendTag(nil, statusField, protowire.VarintType), started))
	}
	for _, s := range Scalars(stage, event) {
		value := protowire.AppendTag(appendBytes(nil, tagField, []byte(s.Name)), simpleValueField, protowire.Fixed32Type)
		records = appendEvent(records, s.Time, s.Step, summaryField, appendBytes(nil, valueField, protowire.AppendFixed32(value, math.Float32bits(float32(s.Value)))))
	}
	if records == nil {
		return nil
	} else if err := os.MkdirAll(filepath.Dir(t.files[stage]), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(t.files[stage], os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(records)
	return errors.Join(err, file.Close())
}

func appendBytes(message []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), value)
}

// appendEvent adds a TFRecord: a length and an Event, each followed by its checksum.
func appendEvent(records []byte, when time.Time, step int, field protowire.Number, content []byte) []byte {
	event := protowire.AppendFixed64(protowire.AppendTag(nil, wallTimeField, protowire.Fixed64Type), math.Float64bits(float64(when.UnixNano())/1e9))
	event = appendBytes(protowire.AppendVarint(protowire.AppendTag(event, stepField, protowire.VarintType), uint64(step)), field, content)
	for _, part := range [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(len(event))), event} {
		const rotation, mask = -15, 0xa282ead8
		sum := bits.RotateLeft32(crc32.Checksum(part, crc32.MakeTable(crc32.Castagnoli)), rotation) + mask
		records = binary.LittleEndian.AppendUint32(append(records, part...), sum)
	}
	return records
}
