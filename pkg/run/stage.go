package run

// Stage describes one step of a pipeline completely: any process that has it and the store can run it.
type Stage struct {
	ID       string            `json:"id"`
	Kind     string            `json:"kind"`
	Name     string            `json:"name"`
	Settings map[string]any    `json:"settings,omitempty"` // those that it reads, by key
	Labels   map[string]string `json:"labels,omitempty"`
	Inputs   []Input           `json:"inputs,omitempty"`
}

// Input is something that a stage reads from an earlier one.
type Input struct {
	Role   string            `json:"role"`
	Labels map[string]string `json:"labels,omitempty"`
	Stage  string            `json:"stage"`
	// File and Digest narrow the input to one file, which counts by its content wherever it lies.
	File   string `json:"file,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// Sealed returns the stage with its ID, which digests only what the stage reads.
func (s Stage) Sealed() Stage {
	essence := s
	essence.ID, essence.Inputs = "", nil
	for _, input := range s.Inputs {
		if input.Digest != "" {
			input.Stage, input.File = "", ""
		}
		essence.Inputs = append(essence.Inputs, input)
	}
	s.ID = FileName(s.Name, Digest([]any{Format, essence}))
	return s
}

// Reads lists the inputs that have a role.
func (s Stage) Reads(role string) (inputs []Input) {
	for _, input := range s.Inputs {
		if input.Role == role {
			inputs = append(inputs, input)
		}
	}
	return inputs
}
