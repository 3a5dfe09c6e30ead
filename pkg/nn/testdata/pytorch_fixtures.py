"""Writes pytorch.safetensors: PyTorch's own results for the layers and optimizers. Needs torch and safetensors."""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

LENGTHS = [5, 2, 4]
fixtures: dict[str, Tensor] = {}


def record(name: str, layer: nn.Module, x: Tensor, forward: Callable[[Tensor], Tensor]) -> None:
    """Keeps the weights, the input, the output, and the gradients of sum(output * upstream)."""
    for parameter in layer.parameters():
        nn.init.normal_(parameter, std=0.5)
    y = forward(x)
    upstream = torch.randn_like(y) * (y != 0)  # nothing flows back from padding
    (y * upstream).sum().backward()
    fixtures.update({f"{name}/x": x, f"{name}/y": y, f"{name}/upstream": upstream})
    for key, parameter in layer.named_parameters():
        assert parameter.grad is not None
        fixtures.update({f"{name}/weights/{key}": parameter, f"{name}/gradients/{key}": parameter.grad})


def record_optimizer(name: str, make: Callable[[list[dict[str, object]]], torch.optim.Optimizer]) -> None:
    """Three steps on a matrix, which decays, and a vector, which does not."""
    layer = nn.Linear(3, 2)
    optimizer = make([{"params": [layer.weight], "weight_decay": 0.1}, {"params": [layer.bias], "weight_decay": 0}])
    fixtures.update({f"{name}/weights/{key}": p.clone() for key, p in layer.named_parameters()})
    for step in range(3):
        for key, parameter in layer.named_parameters():
            parameter.grad = fixtures[f"{name}/step{step}/{key}"] = torch.randn_like(parameter)
        optimizer.step()
    fixtures.update({f"{name}/after/{key}": p for key, p in layer.named_parameters()})


def main() -> None:
    torch.manual_seed(1)
    x = torch.randn(3, 5, 4)
    for name, layer in {"linear": nn.Linear(4, 6), "layer_norm": nn.LayerNorm(4)}.items():
        record(name, layer, x, layer)
    embedding = nn.Embedding(7, 4)
    record("embedding", embedding, torch.randint(7, (3, 5)), embedding)
    lstm = nn.LSTM(4, 6, num_layers=2, batch_first=True)
    record("lstm", lstm, x, lambda x: lstm(x)[0])
    both = nn.LSTM(4, 3, num_layers=2, batch_first=True, bidirectional=True)
    packed = pack_padded_sequence(x, LENGTHS, batch_first=True, enforce_sorted=False)
    record("bilstm", both, x, lambda _: pad_packed_sequence(both(packed)[0], batch_first=True)[0])
    fixtures["bilstm/final"] = torch.cat(list(both(packed)[1][0][-2:]), dim=1)
    record_optimizer("adamw", lambda groups: torch.optim.AdamW(groups, lr=0.05, betas=(0.9, 0.98)))
    record_optimizer("sgd", lambda groups: torch.optim.SGD(groups, lr=0.05))
    record_optimizer("momentum", lambda groups: torch.optim.SGD(groups, lr=0.05, momentum=0.9))
    tensors = {name: tensor.detach().contiguous().clone() for name, tensor in fixtures.items()}
    save_file(tensors, Path(__file__).with_name("pytorch.safetensors"))


if __name__ == "__main__":
    main()
