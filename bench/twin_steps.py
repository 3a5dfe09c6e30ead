"""The twin's side of cmd/gpucheck: checks the loss and the gradients, and then times a training step on request.

Usage: twin_steps.py DEVICE FOLDER      as gpucheck wrote it. Each line read is a precision, perhaps with "compiled", or "flops".
"""

import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode
from twins import TWINS, Batch, Controller, Twin, read_weights

Forward = Callable[[dict[str, Tensor], Batch], list[Tensor]]


def differentiate(twin: Twin, query: Forward, batch: Batch, tokens: int, reduced: bool = False) -> Tensor:
    """Sets each group's gradients, of the batch's loss a token or of that after one inner step. Returns the losses' sum."""
    groups, fast = twin.groups(), {}
    autocast = torch.autocast(batch["from" if "from" in batch else "source"].device.type, torch.bfloat16, enabled=reduced)
    if twin.settings["base.method"] == "maml":
        with autocast, torch.backends.cudnn.flags(enabled=False):  # cuDNN's LSTM has no second derivative
            support = twin(batch)  # nor has compiled code
        for group, loss in zip(groups, support, strict=True):
            gradients = torch.autograd.grad(loss / tokens, list(group.values()), create_graph=True)
            for (name, p), gradient in zip(group.items(), gradients, strict=True):
                fast[name] = torch.add(p, gradient, alpha=-twin.settings["meta.inner_rate"])
    with autocast:
        losses = query(fast, batch)
    for group, loss in zip(groups, losses, strict=True):
        (loss / tokens).backward(inputs=list(group.values()), retain_graph=group is not groups[-1])
    return torch.stack(losses).detach().sum()


def seconds(step: Callable[[], None], device: torch.device) -> float:
    """As cmd/gpucheck does it: after a warm-up, steps for a second, and at least two."""

    def now() -> float:
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return time.perf_counter()

    for _ in range(10 if device.type == "cuda" else 1):
        step()
    began, count = now(), 0
    while count < 2 or time.perf_counter() - began < 1:
        step()
        count += 1
    return (now() - began) / count


def main() -> None:
    device, folder = torch.device(sys.argv[1]), Path(sys.argv[2])
    record = json.loads((folder / "record.json").read_text())
    settings, tokens = record["settings"], record["tokens"]
    batch = {name: torch.tensor(values) for name, values in record["batch"].items()}
    twin: Twin

    def eager(fast: dict[str, Tensor], batch: Batch) -> list[Tensor]:
        return torch.func.functional_call(twin, fast, (batch,)) if fast else twin(batch)

    if (folder / "controller").exists():
        twin = controller = Controller(read_weights(folder / "controller" / "weights.safetensors"), settings)
        batch = controller.batch_like(batch)
    else:
        twin = TWINS[settings["model.kind"]](read_weights(folder / "weights.safetensors"), settings).eval()
        loss = differentiate(twin, eager, batch, tokens).item()
        norm = tokens * math.sqrt(sum(float(p.grad.double().square().sum()) for p in twin.parameters() if p.grad is not None))
        errors = abs(loss / record["loss"] - 1), abs(norm / record["gradient_norm"] - 1)
        print(
            f"{folder.name} against PyTorch: loss differs by {errors[0]:.1e}, the gradient's norm by {errors[1]:.1e}",
            file=sys.stderr,
        )
        if not max(errors) < 1e-4:
            sys.exit("the model does not agree with its twin")

    twin.to(device).train()
    batch = {name: tensor if name.endswith("lengths") else tensor.to(device) for name, tensor in batch.items()}
    make = torch.optim.AdamW if settings["train.optimizer"] == "adamw" else torch.optim.SGD
    optimizer, compiled = make(twin.parameters(), lr=1e-3, fused=True), None
    print("ready", flush=True)
    for request in map(str.split, sys.stdin):
        if "compiled" in request and compiled is None:
            torch._functorch.config.donated_buffer = False  # or a second group's loss cannot be differentiated
            compiled = torch.compile(eager)

        def step(query: Forward | None = compiled if "compiled" in request else None, reduced: bool = "bf16" in request) -> None:
            optimizer.zero_grad()
            differentiate(twin, query or eager, batch, tokens, reduced)
            nn.utils.clip_grad_norm_(twin.parameters(), 1.0)
            optimizer.step()

        if request == ["flops"]:
            with (
                torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
                FlopCounterMode(display=False) as counter,
            ):  # which hides LSTMs' products
                step()
            print(counter.get_total_flops(), flush=True)
        else:
            print(seconds(step, device), flush=True)


if __name__ == "__main__":
    main()
