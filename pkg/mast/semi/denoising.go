package semi

import (
	"math/rand/v2"

	"restyle/pkg/agent"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

// denoiser is the denoising route, with the second encoder that reads the target style.
type denoiser struct {
	forward *agent.Agent
	encoder []*nn.Param
	noise   float64
}

func newDenoiser(forward *agent.Agent, noise float64) denoiser {
	second := nn.NewParams(forward.Model.Params().Worker())
	for _, p := range forward.Model.Encoder() {
		second.Root().Sub("denoiser").Add(p.Name, p.Tensor().Detach().Clone())
	}
	return denoiser{forward, second.All(), noise}
}

func (d denoiser) prepare(pairs []model.Pair, random *rand.Rand) Batch {
	batch := d.forward.LayOut(noised(pairs, d.noise, random), random)
	return func() (loss train.Loss) {
		nn.With(d.forward.Model.Encoder(), nn.Values(d.encoder), func() { loss = batch.Loss() })
		return loss
	}
}

// noised corrupts the pairs' sources in place.
func noised(pairs []model.Pair, share float64, random *rand.Rand) []model.Pair {
	for i := range pairs {
		pairs[i].Source = text.Corrupt(pairs[i].Source, share, random)
	}
	return pairs
}
