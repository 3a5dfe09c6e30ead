package train

import (
	"cmp"
	"math"

	"restyle/pkg/config"
)

// RateFactor is the share of the learning rate that a step uses. Steps count from zero.
func RateFactor(s config.Train, step int) float64 {
	warmup, done := math.Ceil(s.Warmup*float64(s.Steps)), float64(step)
	if done < warmup {
		return (done + 1) / warmup
	}
	progress := (done - warmup) / (float64(s.Steps) - warmup)
	switch s.Schedule {
	case "linear":
		return 1 - progress
	case "cosine":
		return (1 + math.Cos(math.Pi*progress)) / 2
	case "inverse_sqrt":
		return math.Sqrt(max(warmup, 1) / (done + 1))
	default:
		return 1
	}
}

// averageShare is how far the average moves toward the weights after some steps. Early on it moves
// faster, so that it forgets the initial weights.
func averageShare(s config.Train, steps int) float64 {
	return min(1, max(1/(s.Average*float64(s.Steps)), 9/float64(steps+8)))
}

// The automatic sizes are set for this many tokens, about 10,000 sentence pairs, and scale from there.
const (
	referenceTokens = 300_000
	referenceBatch  = 1500
	referenceEpochs = 10
	validations     = 8
)

// Plan groups examples of the given lengths into batches, and resolves the settings that are automatic.
// More data gets larger batches and more steps, but fewer passes.
func Plan(s config.Train, lengths []int, seed uint64) (config.Train, *Batches) {
	tokens := 0
	for _, length := range lengths {
		tokens += length
	}
	// Less effort takes smaller batches and fewer of them, in equal measure.
	scale, effort := float64(tokens)/referenceTokens, cmp.Or(s.Effort, 1)
	if s.BatchTokens == 0 && s.BatchSentences == 0 {
		s.BatchTokens = int(clamp(referenceBatch*math.Sqrt(scale*effort), 250, 8000))
	}
	batches := NewBatches(lengths, s.BatchTokens, s.BatchSentences, seed)
	const leastSteps = 300
	epochs := effort * clamp(referenceEpochs*math.Pow(scale, -0.2), 4, 14)
	stepsPerEpoch := float64(batches.PerEpoch()) / float64(s.Accumulate)
	s.Steps = cmp.Or(s.Steps, max(leastSteps, int(epochs*stepsPerEpoch)))
	if s.WeightDecay < 0 && s.Optimizer == "sgd" {
		s.WeightDecay = 0
	} else if s.WeightDecay < 0 {
		// AdamW forgets over 1/(rate·decay) steps. At about one pass, what a single example teaches fades before it recurs.
		const mostDecay = 2
		s.WeightDecay = min(mostDecay, 1.1/(s.LearningRate*stepsPerEpoch))
	}
	if s.MaxSteps > 0 {
		s.Steps = min(s.Steps, s.MaxSteps)
	}
	times := int(math.Ceil(validations * math.Sqrt(effort)))
	s.ValidateEvery = cmp.Or(s.ValidateEvery, (s.Steps+times-1)/times)
	return s, batches
}

func clamp(x, least, most float64) float64 { return min(max(x, least), most) }

// Stretch multiplies the length of a planned schedule.
func Stretch(s config.Train, factor float64) config.Train {
	scale := func(n int) int { return int(math.Ceil(float64(n) * factor)) }
	s.Steps, s.ValidateEvery = scale(s.Steps), scale(s.ValidateEvery)
	return s
}

// Shorten scales planned settings down for fine-tuning: a share of the steps, at that share of the rate.
func Shorten(s config.Train, share float64) config.Train {
	s.LearningRate *= share
	return Stretch(s, share)
}
