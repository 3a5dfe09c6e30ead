// Package config holds restyle's settings, and reads them from presets, files, the environment and flags.
package config

import "time"

// Settings is the whole configuration; configs/default.yaml gives the defaults. Tags name each key and
// bound its value. A key tagged `free` may change while a run is under way, because it does not shape the result.
// The tag `auto` gives the value that stands for the word auto.
type Settings struct {
	Seed      int    `key:"seed" min:"0"`
	Device    string `key:"device" match:"auto|cpu|cuda|cuda:[0-9]+" free:""`
	Precision string `key:"precision" match:"auto|fp32|bf16"`
	Threads   int    `key:"threads" min:"0" max:"1024" auto:"0" free:""`
	Store     string `key:"store" free:""`
	Log       Log    `key:"log" free:""`
	Data      Data   `key:"data"`
	Model     Model  `key:"model"`
	Base      Base   `key:"base"`
	Agents    Agents `key:"agents"`
	Train     Train  `key:"train"`
	Decode    Decode `key:"decode"`
}

// Log says what goes to standard error.
type Log struct {
	Level  string `key:"level" match:"debug|info|warn|error"`
	Format string `key:"format" match:"text|json"`
}

// Data says how corpora become tasks.
type Data struct {
	Source    string   `key:"source"`
	Targets   []string `key:"targets"`
	DevShare  float64  `key:"dev_share" min:"0" max:"0.4"`
	TestShare float64  `key:"test_share" min:"0" max:"0.4"`
	Reserve   float64  `key:"reserve" min:"0" max:"0.5"`
	Sample    int      `key:"sample" min:"0"`
	MaxTokens int      `key:"max_tokens" min:"1" max:"1024"`
}

// Model is an agent's architecture.
type Model struct {
	Kind       string  `key:"kind" json:"kind" match:"copy|atts2s"`
	Width      int     `key:"width" json:"width" min:"2" max:"4096" even:""`
	Layers     int     `key:"layers" json:"layers" min:"1" max:"8"`
	Dropout    float64 `key:"dropout" json:"dropout" min:"0" max:"0.9"`
	Vocabulary int     `key:"vocabulary" json:"vocabulary" min:"10" max:"1000000"`
}

// Base is the stage that trains one model on every task.
type Base struct {
	Method string `key:"method" match:"joint|none"`
}

// Agents is the stage that trains one model for each task.
type Agents struct {
	Enabled  bool    `key:"enabled"`
	FineTune float64 `key:"fine_tune" min:"0.001" max:"1"`
}

// Train drives the trainer loop. What is auto follows the size of the data.
type Train struct {
	Optimizer      string        `key:"optimizer" match:"adamw|sgd"`
	LearningRate   float64       `key:"learning_rate" min:"1e-9" max:"100"`
	Schedule       string        `key:"schedule" match:"linear|cosine|inverse_sqrt|constant"`
	Warmup         float64       `key:"warmup" min:"0" max:"1"`
	WeightDecay    float64       `key:"weight_decay" min:"0" max:"10" auto:"-1"`
	Momentum       float64       `key:"momentum" min:"0" max:"0.999"`
	Clip           float64       `key:"clip" min:"0"`
	BatchTokens    int           `key:"batch_tokens" min:"0" max:"1000000" auto:"0"`
	BatchSentences int           `key:"batch_sentences" min:"0" max:"100000"`
	Accumulate     int           `key:"accumulate" min:"1" max:"4096"`
	Steps          int           `key:"steps" min:"0" max:"1e9" auto:"0"`
	MaxSteps       int           `key:"max_steps" min:"0" max:"1e9"`
	ValidateEvery  int           `key:"validate_every" min:"0" auto:"0"`
	Patience       int           `key:"patience" min:"0"`
	Average        float64       `key:"average" min:"0" max:"1"`
	MaxTime        time.Duration `key:"max_time" min:"0"`
	SaveEvery      time.Duration `key:"save_every" min:"0" free:""`
}

// Decode is how a run searches for outputs, unless a call says otherwise.
type Decode struct {
	Beam            int     `key:"beam" min:"1" max:"64"`
	LengthPenalty   float64 `key:"length_penalty" min:"0" max:"4"`
	DeletionPenalty float64 `key:"deletion_penalty" min:"0" max:"10"`
	KeepUnseen      bool    `key:"keep_unseen"`
}
