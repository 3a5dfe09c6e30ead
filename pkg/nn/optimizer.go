package nn

import (
	"maps"

	"restyle/libtorch"
)

// Update is one step's input to an optimizer. Its scalars are float32 and stay on the device.
type Update struct {
	Gradients []Tensor
	Rate      Tensor
	Divisor   Tensor // the gradients are divided by it first
	Skip      Tensor // 1 leaves the weights as they are; else 0
}

// Optimizer updates parameters in place, with one fused kernel for many of them.
type Optimizer interface {
	Step(Update)
	// State names the tensors that a checkpoint must hold.
	State() map[string]Tensor
}

// Zeros makes, for each parameter, a tensor of its shape that lasts until the current scope closes.
func Zeros(params []*Param) []Tensor {
	zeros := Values(params)
	for i, value := range zeros {
		zeros[i] = value.Worker().Zeros(value.DType(), value.Shape()...)
	}
	return zeros
}

// byDecay calls update for the matrices, with the weight decay, and for the vectors, with none. pick
// selects the matching tensors from a list with one for each parameter.
func byDecay(params []*Param, decay float64, update func(decay float64, pick func([]Tensor) []Tensor)) {
	for _, matrices := range []bool{true, false} {
		pick := func(all []Tensor) (picked []Tensor) {
			for i, t := range all {
				if params[i].value.Rank() > 1 == matrices {
					picked = append(picked, t)
				}
			}
			return picked
		}
		if len(pick(Values(params))) > 0 {
			update(decay, pick)
		}
		decay = 0
	}
}

// AdamW is Adam with decoupled weight decay.
type AdamW struct {
	params        []*Param
	beta1, decay  float64
	first, second []Tensor
	step          Tensor
}

const (
	adamBeta2   = 0.98
	adamEpsilon = 1e-8
)

// NewAdamW starts with moments of zero.
func NewAdamW(params []*Param, beta1, decay float64) *AdamW {
	return &AdamW{params, beta1, decay, Zeros(params), Zeros(params), params[0].value.Worker().Zeros(libtorch.Float32)}
}

// Step implements Optimizer.
func (a *AdamW) Step(u Update) {
	a.step.Accumulate(u.Skip.Neg().Shift(1)) // the kernel does not count steps
	steps := make([]Tensor, len(a.params))
	for i := range steps {
		steps[i] = a.step
	}
	byDecay(a.params, a.decay, func(decay float64, pick func([]Tensor) []Tensor) {
		const amsgrad, maximize = false, false
		a.step.Worker().Call("_fused_adamw_.tensor_lr", pick(Values(a.params)), pick(u.Gradients), pick(a.first), pick(a.second), []Tensor{},
			pick(steps), u.Rate, a.beta1, adamBeta2, decay, adamEpsilon, amsgrad, maximize, u.Divisor, u.Skip)
	})
}

// State implements Optimizer.
func (a *AdamW) State() map[string]Tensor {
	state := Named("exp_avg.", a.params, a.first)
	maps.Copy(state, Named("exp_avg_sq.", a.params, a.second))
	state["step"] = a.step
	return state
}

// SGD is stochastic gradient descent, with momentum if asked.
type SGD struct {
	params          []*Param
	momentum, decay float64
	velocity        []Tensor
}

// NewSGD starts at rest.
func NewSGD(params []*Param, momentum, decay float64) *SGD {
	s := &SGD{params: params, momentum: momentum, decay: decay}
	if momentum > 0 {
		s.velocity = Zeros(params)
	}
	return s
}

// Step implements Optimizer.
func (s *SGD) Step(u Update) {
	byDecay(s.params, s.decay, func(decay float64, pick func([]Tensor) []Tensor) {
		const dampening, nesterov, maximize, firstStep = 0.0, false, false, false
		u.Rate.Worker().Call("_fused_sgd_.tensor_lr", pick(Values(s.params)), pick(u.Gradients), pick(s.velocity),
			decay, s.momentum, u.Rate, dampening, nesterov, maximize, firstStep, u.Divisor, u.Skip)
	})
}

// State implements Optimizer.
func (s *SGD) State() map[string]Tensor {
	if s.velocity == nil {
		return nil
	}
	return Named("momentum_buffer.", s.params, s.velocity)
}
