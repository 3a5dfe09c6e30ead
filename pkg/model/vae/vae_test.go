package vae_test

import (
	"math"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/model/latent"
	"restyle/pkg/model/vae"
)

// With every weight zero, each prediction is uniform: over two styles, or over five words with the three reserved.
func TestLossesByHand(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		settings, pairs := config.Default().Model, []model.Pair{model.NewPair(model.Within(1), "a b a b", "a b a b")}
		settings.Width = 4
		settings.VAE = config.VAE{StyleWidth: 2, KL: 0.5, Anneal: 0.5, StyleMultitask: 7, StyleAdversary: 2, ContentMultitask: 3, ContentAdversary: 0.25}
		m := vae.New(w, settings, latent.NewVocabulary(pairs, settings))
		for _, p := range m.Params().All() {
			p.Tensor().Fill(0)
		}
		own, adversaries := m.Prepare(pairs, model.Layout{Progress: 0.1}).(model.GameBatch).Losses()
		styles, words, kl := math.Log(2), math.Log(5), (2+4)*(math.Exp(-4)+4-1)/2
		want := 5*words + 0.5*0.2*kl + (7-2)*styles + (3-0.25)*words
		torchtest.Close(t, "the losses", []float64{own.Item(), adversaries.Item()}, []float64{want, styles + words}, 1e-5)
	})
}
