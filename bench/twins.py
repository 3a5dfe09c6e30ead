"""Each model again in plain PyTorch: an outside check of its loss and gradients, and a peer for its speed."""

import json
import math
import re
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

IMPOSSIBLE = -1e4
Batch = dict[str, Tensor]


def read_weights(path: Path) -> dict[str, Tensor]:
    """Reads float32 safetensors, on a machine that may have nothing but PyTorch."""
    data = bytearray(path.read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    entries = {name: entry for name, entry in json.loads(data[8:start]).items() if name != "__metadata__"}
    return {
        name: torch.frombuffer(
            data, dtype=torch.float32, count=math.prod(entry["shape"]), offset=start + entry["data_offsets"][0]
        ).view(entry["shape"])
        for name, entry in entries.items()
    }


class Twin(nn.Module):
    """Holds the weights under restyle's names, with the LSTMs as PyTorch's own modules."""

    adversaries: tuple[str, ...] = ()

    def __init__(self, weights: dict[str, Tensor], settings: dict[str, Any]) -> None:
        super().__init__()
        self.settings = settings
        self.width, layers = settings["model.width"], settings["model.layers"]
        self.drop = nn.Dropout(settings["model.dropout"])
        between = settings["model.dropout"] if layers > 1 else 0
        for name in ("encoder", "marker_encoder"):
            if f"{name}.weight_ih_l0" in weights:
                self.add_module(name, nn.LSTM(self.width, self.width // 2, layers, True, True, between, bidirectional=True))
        weights = {re.sub(r"decoders\.(\d)\.lstm", r"decoder\1", name): weight for name, weight in weights.items()}
        for name in ("decoder", "decoder0", "decoder1"):
            if (first := weights.get(f"{name}.weight_ih_l0")) is not None:
                self.add_module(name, nn.LSTM(first.shape[1], self.width, layers, batch_first=True, dropout=between))
        others = self.load_state_dict(weights, strict=False).unexpected_keys
        self.weights = nn.ParameterDict({name.replace(".", "/"): weights[name] for name in others})

    def groups(self) -> list[dict[str, Tensor]]:
        """The parameters that descend each of forward's losses."""
        named = {name: p for name, p in self.named_parameters() if name != "weights.style_means"}
        theirs = {name: p for name, p in named.items() if name.removeprefix("weights.").startswith(self.adversaries)}
        own = {name: p for name, p in named.items() if name not in theirs}
        return [own, theirs] if theirs else [own]

    def linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, self.weights[f"{name}/weight"], self.weights.get(f"{name}/bias"))

    def embed(self, name: str, ids: Tensor) -> Tensor:
        return F.embedding(ids, self.weights[f"{name}/weight"])

    def norm(self, name: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, (self.width,), self.weights[f"{name}/weight"], self.weights[f"{name}/bias"])

    def text_cnn(self, name: str, states: Tensor, mask: Tensor) -> Tensor:
        x, responses = (states * mask).mT, list[Tensor]()
        while (filters := f"{name}/filters/{(width := len(responses) + 1)}") + "/bias" in self.weights:
            weight = self.weights[f"{filters}/weight"]
            kernel = weight.view(len(weight), width, -1).mT
            responses.append(F.conv1d(F.pad(x, (0, width - 1)), kernel, self.weights[f"{filters}/bias"]))
        pooled = (torch.cat(responses, 1).relu() * mask.mT).max(2).values
        return self.linear(f"{name}/output", self.drop(pooled)).float()

    def encode(self, x: Tensor, lengths: Tensor, by: str = "encoder") -> tuple[Tensor, Tensor, Tensor]:
        """Returns the states, the last layer's final ones, and the padding's bias [batch, 1, source]."""
        packed, (final, _) = getattr(self, by)(pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False))
        states = pad_packed_sequence(packed, batch_first=True, total_length=x.shape[1])[0]
        padding = (torch.arange(x.shape[1]) >= lengths[:, None]).to(x.device) * IMPOSSIBLE
        return states, torch.cat([final[-2], final[-1]], 1), padding[:, None]


class AttS2S(Twin):
    def forward(self, b: Batch) -> list[Tensor]:
        size = len(b["lengths"])
        values, final, padding = self.encode(self.drop(self.embed("source", b["source"].view(size, -1))), b["lengths"])
        keys, first = self.linear("key", values).mT, self.linear("bridge", final).tanh()
        state = (first.repeat(self.decoder.num_layers, 1, 1),) * 2
        attentional = [torch.zeros_like(first)[:, None]]
        for token in self.drop(self.embed("target", b["read"].view(-1, size, 1))):
            h, state = self.decoder(torch.cat([token, attentional[-1]], 2), state)
            context = (h @ keys + padding).softmax(2) @ values
            attentional.append(self.linear("mix", self.drop(torch.cat([h, context], 2))).tanh())
        logits = self.linear("output", torch.cat(attentional[1:])[b["positions"], 0])
        return [F.cross_entropy(logits, b["written"], reduction="sum")]


class Copier(Twin):
    def tokens(self, b: Batch, side: str) -> Tensor:
        word, shape, ending = (self.embed(part, b[f"{side}_{part}s"]) for part in ("word", "shape", "ending"))
        return word + shape + ending

    def forward(self, b: Batch) -> list[Tensor]:
        size, width, scale = len(b["lengths"]), self.width, math.sqrt(self.width)
        style = self.embed("from_style", b["from"]) + self.embed("to_style", b["to"])
        x = (self.drop(self.tokens(b, "source")).view(size, -1, width) + style[:, None]) * scale
        recurrent, _, padding = self.encode(x, b["lengths"])
        states = self.norm("encoder_norm", x + 2 * self.drop(recurrent))
        casing = self.linear("casing", states).mT + b["case_prior"].view(size, 3, -1)

        x = (self.drop(self.tokens(b, "previous")) + self.embed("stall", b["stalls"])).view(size, -1, width)
        at_cursor = self.drop(F.embedding(b["next"].view(size, -1), self.linear("at_cursor", states).flatten(0, 1)))
        x = at_cursor + (x + self.embed("voice", b["to"])[:, None]) * scale
        x = x + 2 * self.drop(self.decoder(x)[0])
        relations = b["relations"].view(size, x.shape[1], -1)

        def score(query: Tensor) -> Tensor:
            return query[..., :width] @ states.mT / scale + query[..., width:].gather(2, relations)

        context = (score(self.linear("query", self.norm("query_norm", x))) + padding).softmax(2) @ states
        x = x + self.drop(self.linear("context", context))
        inner = self.linear("feed_forward/expand", self.norm("feed_forward/norm", x)).relu()
        h = self.norm("output_norm", x + self.drop(self.linear("feed_forward/reduce", inner)))
        pointer = self.linear("pointer", h)
        spellings = score(pointer[..., :-4])[:, :, None] + pointer[..., -4:-1, None] + casing[:, None]
        choice = torch.cat([spellings.flatten(2), pointer[..., -1:]], 2).float().softmax(2).flatten(0, 1)

        h = self.drop(self.linear("generator", F.embedding(b["generated_at"], h.flatten(0, 1))))
        logits = F.linear(h, self.tokens(b, "output"), self.weights["output_bias"])
        generated = F.pad((-F.cross_entropy(logits, b["generated"], reduction="none")).exp(), (1, 0))
        copied = (choice[:, :-1] * b["copies"].view(len(choice), -1)).sum(1)
        return [-(copied + choice[:, -1] * generated[b["generated_row"]] + b["floor"]).log().sum()]


class Latent(Twin):
    def words(self, b: Batch, name: str) -> Tensor:
        return self.drop(self.embed("word", b[name].view(len(b["lengths"]), -1)))

    def teach(self, b: Batch, latent: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the decoder's states, and the loss of rebuilding the targets."""
        x = self.words(b, "read")
        states = self.decoder(torch.cat([x, latent[:, None].expand(-1, x.shape[1], -1)], 2))[0]
        logits = self.linear("output", self.drop(states.flatten(0, 1)[b["positions"]]))
        return states, F.cross_entropy(logits, b["target"][b["positions"]], reduction="sum")


class DeleteRetrieve(Latent):
    def forward(self, b: Batch) -> list[Tensor]:
        content = self.encode(self.words(b, "source"), b["lengths"])[1]
        markers = self.encode(self.words(b, "markers"), b["marker_lengths"], "marker_encoder")[1]
        return [self.teach(b, torch.cat([content, markers], 1))[1]]


class CrossAlign(Latent):
    adversaries = ("discriminators",)

    def forward(self, b: Batch) -> list[Tensor]:
        style = b["from"]
        _, final, padding = self.encode(self.words(b, "source") + self.embed("label", style)[:, None], b["lengths"])
        content, mask = final[:, self.width // 4 :], (padding == 0).mT
        taught, own = self.teach(b, torch.cat([self.embed("voice", style), content], 1))
        latent = torch.cat([self.embed("voice", 1 - style), content], 1)[:, None]
        x, state = self.embed("word", b["read"][:1]).expand(len(style), 1, -1), None
        steps: list[Tensor] = []
        for _ in range(taught.shape[1]):
            if steps:
                guess = (self.linear("output", steps[-1]) / self.settings["model.crossalign.temperature"]).softmax(2)
                x = guess @ self.weights["word/weight"]
            h, state = self.decoder(torch.cat([self.drop(x), latent], 2), state)
            steps.append(h)
        transferred, theirs = torch.cat(steps, 1), torch.zeros_like(own)
        for slot in (0, 1):
            rows = (style == slot).nonzero()[:, 0]
            genuine = self.text_cnn(f"discriminators/{slot}", taught[rows], mask[rows])
            forged = self.text_cnn(f"discriminators/{1 - slot}", transferred[rows], mask[rows])
            own = own + self.settings["model.crossalign.adversary"] * F.softplus(-forged).sum()
            theirs = theirs + F.softplus(-genuine).sum() + F.softplus(forged).sum()
        return [own, theirs]


class VAE(Latent):
    adversaries = ("style_adversary", "content_adversary")

    def posterior(self, name: str, final: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_variance = self.linear(name, final).chunk(2, 1)
        log_variance = log_variance - 4
        sample = mean + (log_variance / 2).exp() * torch.randn_like(mean) if self.training else mean
        return sample, (mean.float().square() + log_variance.float().exp() - log_variance.float() - 1).sum() / 2

    def forward(self, b: Batch) -> list[Tensor]:
        final, words = self.encode(self.words(b, "source"), b["lengths"])[1], b["source"].view(len(b["from"]), -1)
        (style, style_kl), (content, content_kl) = self.posterior("style", final), self.posterior("content", final)
        counts = b["lengths"][:, None] - 1
        shares = ((torch.arange(words.shape[1]) < counts) / counts).to(words.device)
        inputs = {"style_multitask": style, "style_adversary": content, "content_multitask": content, "content_adversary": style}
        own = self.teach(b, torch.cat([style, content], 1))[1] + self.settings["model.vae.kl"] * (style_kl + content_kl)
        theirs = torch.zeros_like(own)
        for name, x in inputs.items():
            y, weight = self.linear(name, x).float().log_softmax(1), self.settings[f"model.vae.{name}"]
            missed = F.nll_loss(y, b["from"], reduction="sum") if "style" in name else -(y.gather(1, words) * shares).sum()
            if "multitask" in name:
                own = own + weight * missed
            else:
                own, theirs = own + weight * (y.exp() * y).sum(), theirs + missed
        return [own, theirs]


class STTBT(Twin):
    adversaries = ("classifier",)

    def missed(self, words: Tensor, mask: Tensor, style: int) -> Tensor:
        return -self.text_cnn("classifier", words, mask).log_softmax(1)[:, style].sum()

    def forward(self, b: Batch) -> list[Tensor]:
        size = len(b["lengths"])
        states, final, padding = self.encode(self.drop(self.embed("french", b["source"].view(size, -1))), b["lengths"])
        target, own, theirs = b["target"].view(size, -1), [], []
        mask = (torch.arange(target.shape[1]) < b["target_lengths"][:, None]).to(target.device)
        for style in (0, 1):
            rows, name = (b["to"] == style).nonzero()[:, 0], f"decoders/{style}"
            x = self.drop(self.embed("word", F.pad(target[rows, :-1], (1, 0), value=1)))
            h = getattr(self, f"decoder{style}")(torch.cat([x, final[rows, None].expand(-1, x.shape[1], -1)], 2))[0]
            context = (h @ states[rows].mT / math.sqrt(self.width) + padding[rows]).softmax(2) @ states[rows]
            logits = self.linear(f"{name}/output", self.drop(self.linear(f"{name}/mix", torch.cat([h, context], 2)).tanh()))
            guided = self.missed(logits.softmax(2) @ self.weights["classifier/word/weight"], mask[rows, :, None], style)
            rebuilt = F.cross_entropy(logits[mask[rows]], target[rows][mask[rows]], reduction="sum")
            own.append(rebuilt + self.settings["model.sttbt.classifier"] * guided)
            theirs.append(self.missed(self.embed("classifier/word", target[rows]), mask[rows, :, None], style))
        return [torch.stack(own).sum(), torch.stack(theirs).sum()]


class Controller(Twin):
    """Only timed: the members' probabilities and opinions are drawn at random."""

    def __init__(self, weights: dict[str, Tensor], settings: dict[str, Any]) -> None:
        super().__init__(
            weights, settings | {f"model.{key}": settings[f"mat.controller.{key}"] for key in ("width", "layers", "dropout")}
        )

    def batch_like(self, copier: Batch) -> Batch:
        size, words, members = len(copier["lengths"]), len(self.weights["word/weight"]), len(self.weights["output/bias"])
        source, read = (copier[name].view(size, -1) % words for name in ("source_words", "previous_words"))
        drawn = {"probabilities": torch.rand(*read.shape, members), "opinions": torch.rand(*read.shape, 3 * members)}
        return {"source": source, "lengths": copier["lengths"], "read": read, **drawn}

    def forward(self, b: Batch) -> list[Tensor]:
        states, _, padding = self.encode(self.drop(self.embed("word", b["source"])), b["lengths"])
        h = self.decoder(self.drop(self.embed("word", b["read"])))[0]
        context = (h @ states.mT / math.sqrt(self.width) + padding).softmax(2) @ states
        attended = self.drop(self.linear("mix", torch.cat([h, context], 2))) + self.linear("listen", b["opinions"])
        weights = self.linear("output", attended.tanh()).float().softmax(2)
        return [-((weights * b["probabilities"]).sum(2) + 0.02).log().sum()]


TWINS = {"copy": Copier, "atts2s": AttS2S, "crossalign": CrossAlign, "vae": VAE, "deleteretrieve": DeleteRetrieve, "sttbt": STTBT}
