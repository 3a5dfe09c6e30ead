// Package config holds restyle's settings, and reads them from presets, files, the environment and flags.
package config

import (
	"time"

	"restyle/pkg/hub"
	"restyle/pkg/protect"
)

// Settings is the whole configuration; configs/default.yaml gives the defaults. Tags name each key and
// bound its value. A key tagged `free` may change while a run is under way, because it does not shape the result.
// The tag `auto` gives the value that stands for the word auto.
type Settings struct {
	Seed               int        `key:"seed" min:"0"`
	Device             string     `key:"device" match:"auto|cpu|cuda|cuda:[0-9]+" free:""`
	Precision          string     `key:"precision" match:"auto|fp32|bf16"`
	Threads            int        `key:"threads" min:"0" max:"1024" auto:"0" free:""`
	CUDAGraphs         bool       `key:"cuda_graphs" free:""`
	Parallel           int        `key:"parallel" min:"0" max:"1024" auto:"0" free:""`
	Store              string     `key:"store" free:""`
	Executor           string     `key:"executor" match:"local|slurm|kubernetes" free:""`
	Cluster            Cluster    `key:"cluster" free:""`
	Slurm              Slurm      `key:"slurm" free:""`
	Kubernetes         Kubernetes `key:"kubernetes" free:""`
	Pretrained         string     `key:"pretrained"`
	PretrainedRevision string     `key:"pretrained_revision"`
	PretrainedDigest   string     `key:"pretrained_digest"`
	Log                Log        `key:"log" free:""`
	Tracking           Tracking   `key:"tracking" free:""`
	Data               Data       `key:"data"`
	Model              Model      `key:"model"`
	Base               Base       `key:"base"`
	Agents             Agents     `key:"agents"`
	Semi               Semi       `key:"semi"`
	SOS                SOS        `key:"sos"`
	MAT                MAT        `key:"mat"`
	Partner            Partner    `key:"partner"`
	Unpaired           Unpaired   `key:"unpaired"`
	Meta               Meta       `key:"meta"`
	Judge              Judge      `key:"judge"`
	Train              Train      `key:"train"`
	Decode             Decode     `key:"decode"`
}

// Log says what goes to standard error.
type Log struct {
	Level  string `key:"level" match:"debug|info|warn|error"`
	Format string `key:"format" match:"text|json"`
}

// Tracking says where a run's progress is copied to.
type Tracking struct {
	TensorBoard bool   `key:"tensorboard"`
	MLflow      string `key:"mlflow"`
	Experiment  string `key:"experiment"`
	Name        string `key:"name"`
}

// Data says how corpora become tasks.
type Data struct {
	Source    string   `key:"source"`
	Targets   []string `key:"targets"`
	DevShare  float64  `key:"dev_share" min:"0" max:"0.4"`
	TestShare float64  `key:"test_share" min:"0" max:"0.4"`
	Reserve   float64  `key:"reserve" min:"0" max:"0.5" auto:"-1"`
	Unit      string   `key:"unit" match:"auto|sentence|paragraph"`
	Sample    int      `key:"sample" min:"0"`
	MaxTokens int      `key:"max_tokens" min:"1" max:"1024"`
}

// The units of text that an agent can learn and rewrite.
const (
	Sentence  = "sentence"
	Paragraph = "paragraph"
)

// Model is an agent's architecture.
type Model struct {
	Kind       string     `key:"kind" json:"kind" match:"copy|t5|atts2s|sttbt|crossalign|vae|template|deleteretrieve"`
	Width      int        `key:"width" json:"width" min:"2" max:"4096" even:""`
	Layers     int        `key:"layers" json:"layers" min:"1" max:"8"`
	Dropout    float64    `key:"dropout" json:"dropout" min:"0" max:"0.9"`
	Vocabulary int        `key:"vocabulary" json:"vocabulary" min:"10" max:"1000000"`
	Outputs    string     `key:"outputs" json:"outputs" match:"shared|separate"`
	Salience   float64    `key:"salience" json:"salience" min:"1"`
	CrossAlign CrossAlign `key:"crossalign" json:"crossalign"`
	VAE        VAE        `key:"vae" json:"vae"`
	T5         T5         `key:"t5" json:"t5,omitzero"`
	STTBT      STTBT      `key:"sttbt" json:"sttbt,omitzero"`
	Pretrained hub.Pin    `json:"pretrained,omitzero"` // set by Resolved, as Unit is
	Unit       string     `json:"unit,omitempty"`
}

// LearnsPairs is false for the kinds of model that learn only by rebuilding sentences of each style.
func (m Model) LearnsPairs() bool { return m.Kind == "copy" || m.Kind == "atts2s" || m.IsT5() }

// IsT5 holds for the kind that starts from a pretrained model.
func (m Model) IsT5() bool { return m.Kind == "t5" }

// NeedsPretrained also holds for the kind that has one translate for it.
func (m Model) NeedsPretrained() bool { return m.IsT5() || m.Kind == "sttbt" }

// T5 is how a pretrained model is fine-tuned.
type T5 struct {
	Size   string  `key:"size" json:"-" match:"small|base|large|xl|xxl"`
	Method string  `key:"method" json:"method" match:"lora|full"`
	Rank   int     `key:"rank" json:"rank" min:"1" max:"1024"`
	Alpha  float64 `key:"alpha" json:"alpha" min:"0.001" max:"10000"`
	Effort float64 `key:"effort" json:"-" min:"0.001" max:"100"`
}

// STTBT is the weight of that model's classifier.
type STTBT struct {
	Classifier float64 `key:"classifier" json:"classifier" min:"0" max:"1000"`
}

// CrossAlign is the game between that model's decoder and its discriminators.
type CrossAlign struct {
	Adversary   float64 `key:"adversary" json:"adversary" min:"0" max:"1000"`
	Temperature float64 `key:"temperature" json:"temperature" min:"0.001" max:"10"`
}

// VAE is the width of that model's style space, and the weights of its losses.
type VAE struct {
	StyleWidth       int     `key:"style_width" json:"style_width" min:"1" max:"4096"`
	KL               float64 `key:"kl" json:"kl" min:"0" max:"1000"`
	Anneal           float64 `key:"anneal" json:"anneal" min:"0.001" max:"1"`
	StyleMultitask   float64 `key:"style_multitask" json:"style_multitask" min:"0" max:"1000"`
	StyleAdversary   float64 `key:"style_adversary" json:"style_adversary" min:"0" max:"1000"`
	ContentMultitask float64 `key:"content_multitask" json:"content_multitask" min:"0" max:"1000"`
	ContentAdversary float64 `key:"content_adversary" json:"content_adversary" min:"0" max:"1000"`
}

// Base is the stage that trains one model on every task.
type Base struct {
	Pretrain string `key:"pretrain" match:"none|reconstruction|joint"`
	Method   string `key:"method" match:"joint|maml|none"`
}

// Agents is the stage that trains one model for each task.
type Agents struct {
	Enabled  string  `key:"enabled" match:"auto|true|false"`
	FineTune float64 `key:"fine_tune" min:"0.001" max:"1"`
}

// Semi is how agents learn from unpaired text. The first four are the weights with which a batch's route is drawn.
type Semi struct {
	Pairs           float64 `key:"pairs" min:"0.001"`
	Denoising       float64 `key:"denoising" min:"0"`
	RoundTrip       float64 `key:"round_trip" min:"0"`
	BackTranslation float64 `key:"back_translation" min:"0"`
	Lines           int     `key:"lines" min:"1"`
	Stretch         float64 `key:"stretch" min:"0.01" max:"100"`
	Noise           float64 `key:"noise" min:"0" max:"0.9"`
	Reward          float64 `key:"reward" min:"0" max:"100"`
	Fluency         float64 `key:"fluency" min:"0" max:"1"`
	Temperature     float64 `key:"temperature" min:"0" max:"2"`
}

// SOS is how each task's neighbours are chosen.
type SOS struct {
	Method     string  `key:"method" match:"sos|random"`
	K          int     `key:"k" min:"1"`
	Alpha      float64 `key:"alpha" min:"0" max:"1"`
	Classifier Network `key:"classifier"`
}

// MAT is the stage that learns to mix each task's agent with others.
type MAT struct {
	Enabled    bool    `key:"enabled"`
	Method     string  `key:"method" match:"reserved|paper"`
	Seed       int     `key:"seed" min:"0"`
	Controller Network `key:"controller"`
}

// Partner is the copy-aware agents that are trained beside those of T5, and combined with them.
type Partner struct {
	Enabled bool `key:"enabled"`
}

// Unpaired is how a task with no pairs is learnt.
type Unpaired struct {
	Method string `key:"method" match:"back-translation|dualrl|none"`
	Rounds int    `key:"rounds" min:"0" max:"100"`
	Lines  int    `key:"lines" min:"1"`
}

// Guided reports whether such a task is learnt by back-translation, and rewritten with a critic's guidance.
func (s Settings) Guided() bool {
	return s.Model.LearnsPairs() && s.Unpaired.Method == "back-translation"
}

// Meta is MAML.
type Meta struct {
	Steps       int     `key:"steps" min:"1" max:"1e9"`
	Tasks       int     `key:"tasks" min:"1" max:"4096"`
	Batch       int     `key:"batch" min:"1" max:"100000"`
	InnerSteps  int     `key:"inner_steps" min:"1" max:"100"`
	InnerRate   float64 `key:"inner_rate" min:"1e-9" max:"100"`
	QueryShare  float64 `key:"query_share" min:"0.01" max:"0.99"`
	SecondOrder bool    `key:"second_order"`
}

// Judge is the classifier and the language models that measure style and fluency.
type Judge struct {
	Share  float64 `key:"share" min:"0" max:"0.5"`
	Order  int     `key:"order" min:"1" max:"4"`
	Width  int     `key:"width" min:"2" max:"4096"`
	Passes int     `key:"passes" min:"1" max:"1000"`
}

// Network is the size and training of a recurrent network that serves the agents.
type Network struct {
	Width        int     `key:"width" json:"width" min:"2" max:"4096" even:""`
	Layers       int     `key:"layers" json:"layers" min:"1" max:"8"`
	Dropout      float64 `key:"dropout" json:"dropout" min:"0" max:"0.9"`
	Optimizer    string  `key:"optimizer" json:"-" match:"adamw|sgd"`
	LearningRate float64 `key:"learning_rate" json:"-" min:"1e-9" max:"100"`
	Batch        int     `key:"batch" json:"-" min:"1" max:"100000"`
	Steps        int     `key:"steps" json:"-" min:"1" max:"1e9"`
}

// Train is the trainer's settings for the network. SGD is plain, as MAST's is; AdamW warms up and decays.
func (n Network) Train(saveEvery time.Duration) Train {
	const validations = 5
	t := Train{
		Optimizer: n.Optimizer, LearningRate: n.LearningRate, Schedule: "constant", Clip: 1, BatchSentences: n.Batch,
		Accumulate: 1, Steps: n.Steps, ValidateEvery: (n.Steps + validations - 1) / validations, SaveEvery: saveEvery,
	}
	if n.Optimizer == "adamw" {
		t.Schedule, t.Warmup, t.Momentum = "linear", 0.05, 0.9
	}
	return t
}

// Train drives the trainer loop. What is auto follows the size of the data.
type Train struct {
	Optimizer      string        `key:"optimizer" match:"adamw|sgd"`
	LearningRate   float64       `key:"learning_rate" min:"1e-9" max:"100" auto:"0"`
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
	Effort         float64       // if set, by Resolved, the share of the automatic amount of training
}

// Decode is how a run searches for outputs, unless a call says otherwise.
type Decode struct {
	Beam            int      `key:"beam" min:"1" max:"64"`
	LengthPenalty   float64  `key:"length_penalty" min:"0" max:"4"`
	DeletionPenalty float64  `key:"deletion_penalty" min:"0" max:"10"`
	Strength        float64  `key:"strength" min:"0" max:"10"`
	Release         []string `key:"release"`
	Keep            []string `key:"keep"`
	KeepUnseen      bool     `key:"keep_unseen"`
	Precision       string   `key:"precision" match:"fp32|int8"`
	Drafts          bool     `key:"drafts" free:""`
}

// Rules say what a rewrite must keep.
func (d Decode) Rules() (rules protect.Rules, err error) {
	if rules, err = rules.Releasing(d.Release); err != nil {
		return rules, err
	}
	return rules.Keeping(d.Keep)
}
