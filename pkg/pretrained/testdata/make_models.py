"""Makes tiny models with random weights beside this file, and records what Hugging Face's libraries make of them and of
flan-t5-small. It needs transformers, sentencepiece, protobuf, sentence-transformers and peft."""

import csv
import io
import json
import math
import tempfile
from pathlib import Path
from typing import Any

import peft
import sentencepiece
import tokenizers
import torch
import transformers
from safetensors.torch import save_file
from sentence_transformers import SentenceTransformer
from sentencepiece import sentencepiece_model_pb2

HERE = Path(__file__).parent
REAL, WORDS, WIDTH, SAMPLED = "google/flan-t5-small", 400, 16, 37
with (HERE / "../../../examples/rewrite/pairs.csv").open() as table:
    TEXT = [cell for row in csv.reader(table) for cell in row]
LINES = [
    "The tenant shall remit 950 euros forthwith.",
    "It's 3.14, isn't it? We'll see: a_b@c.org, http://x.y/z?q=1&r=2",
    "  Two  spaces,\ta tab\u00a0and\u200b others \u3000 ",
    "\ufb01ne \u00bd \uff21\uff22 \u2026 cafe\u0301 caf\u00e9 \u0130stanbul STRA\u1e9eE",
    "\u65e5\u672c\u8a9e \u041f\u0440\u0438\u0432\u0435\u0442 \U0001f600\U0001f468\u200d\U0001f469 {x} <b> a\\b ~^`",
    "a</s>b <extra_id_0> [CLS] <|endoftext|> \u2581 end",
    "a" * 150,
    "",
]
PAIRS = [(LINES[0], "The renter must pay at once."), ("Go.", " ".join(TEXT[2:16])), (" ".join(TEXT[20:36]), "No.")]


def unigram() -> Any:
    with tempfile.NamedTemporaryFile("w", suffix=".tsv") as rules:
        rules.write("FB01\t66 69\n2026\t2E 2E 2E\n65 301\tE9\nA0\t20\n9\t20\nFF21\t41\n200B\t20\n")
        rules.flush()
        written, capitals = io.BytesIO(), [line.upper() for line in TEXT[:20]]
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*TEXT, *capitals, "0123456789: é"]),
            model_writer=written,
            vocab_size=WORDS - 4,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_tsv=rules.name,
            pad_id=0,
            eos_id=1,
            unk_id=2,
            bos_id=-1,
            minloglevel=2,
        )
    proto = sentencepiece_model_pb2.ModelProto.FromString(written.getvalue())
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram([(p.piece, p.score) for p in proto.pieces], 2))
    tokenizer.normalizer = tokenizers.normalizers.Sequence(
        [
            tokenizers.normalizers.Precompiled(proto.normalizer_spec.precompiled_charsmap),
            tokenizers.normalizers.Replace(tokenizers.Regex(" {2,}"), " "),
        ]
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.add_special_tokens(["<pad>", "</s>", "<unk>", "<extra_id_0>"])
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    return tokenizer


def save(name: str, model: Any, tokenizer: Any) -> Any:
    for parameter in model.parameters():  # so that no gain is one and no bias zero
        parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(HERE / name)
    (HERE / name / "generation_config.json").unlink(missing_ok=True)
    tokenizer.save(str(HERE / name / "tokenizer.json"), pretty=False)
    return model.eval()


def describe_t5(model: Any, tokenizer: Any) -> dict[str, Any]:
    """Every SAMPLED-th logit of each position, and the targets' log-likelihoods."""
    described: dict[str, Any] = {"ids": [tokenizer.encode(line).ids for line in LINES], "logits": [], "likelihoods": []}
    for source, target in PAIRS:
        labels = torch.tensor([tokenizer.encode(target).ids])
        result = model(input_ids=torch.tensor([tokenizer.encode("plain: " + source).ids]), labels=labels)
        stride = SAMPLED * (result.logits.shape[2] // WORDS)
        described["logits"].append([round(value, 6) for value in result.logits[0, :, ::stride].flatten().tolist()])
        described["likelihoods"].append(-result.loss.item() * labels.numel())
    return described


def make_t5s(expected: dict[str, Any]) -> None:
    tokenizer = unigram()
    sizes = {"vocab_size": WORDS, "d_model": WIDTH, "d_kv": 6, "d_ff": 24, "num_heads": 2, "decoder_start_token_id": 0}
    tied = save("t5-tied", transformers.T5ForConditionalGeneration(transformers.T5Config(num_layers=1, **sizes)), tokenizer)
    expected["t5-tied"] = describe_t5(tied, tokenizer)
    config = transformers.T5Config(num_layers=2, feed_forward_proj="gated-gelu", tie_word_embeddings=False, **sizes)
    model = transformers.T5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(0.3 * torch.randn(WORDS, WIDTH))
    expected["t5"] = describe_t5(save("t5", model, tokenizer), tokenizer)
    modules = ["q", "k", "v", "o", "wi_0", "wi_1", "wo"]
    adapted = peft.get_peft_model(model, peft.LoraConfig(r=2, lora_alpha=3, target_modules=modules, init_lora_weights=False))
    save_file(peft.get_peft_model_state_dict(adapted, save_embedding_layers=False), HERE / "adapter.safetensors")
    expected["adapter"] = describe_t5(adapted.eval(), tokenizer)
    real = transformers.T5ForConditionalGeneration.from_pretrained(REAL).eval()
    expected[REAL] = describe_t5(real, tokenizers.Tokenizer.from_pretrained(REAL))


def make_bert() -> dict[str, Any]:
    tokenizer = tokenizers.implementations.BertWordPieceTokenizer()
    tokenizer.train_from_iterator([*TEXT, *LINES[:4]], WORDS, show_progress=False)
    tokenizer = tokenizers.implementations.BertWordPieceTokenizer(tokenizer.get_vocab())
    config = transformers.BertConfig(
        vocab_size=WORDS,
        hidden_size=WIDTH,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=24,
        max_position_embeddings=48,
    )
    save("bert", transformers.BertModel(config), tokenizer)
    encoder = SentenceTransformer(str(HERE / "bert"))
    encoder.max_seq_length = config.max_position_embeddings
    sources, targets = (encoder.encode(list(side), normalize_embeddings=True) for side in zip(*PAIRS, strict=True))
    return {"ids": [tokenizer.encode(line).ids for line in LINES], "score": 100 * float((sources * targets).sum(1).mean())}


def make_gpt2() -> dict[str, Any]:
    tokenizer = tokenizers.implementations.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator([*TEXT, *LINES], WORDS, show_progress=False, special_tokens=["<|endoftext|>"])
    config = transformers.GPT2Config(vocab_size=WORDS, n_embd=WIDTH, n_layer=2, n_head=2, n_positions=512, bos_token_id=0)
    model, total, count = save("gpt2", transformers.GPT2LMHeadModel(config), tokenizer), 0.0, 0
    for _, target in PAIRS:
        ids = torch.tensor([[0, *tokenizer.encode(target).ids]])
        total, count = total + model(ids, labels=ids).loss.item() * (ids.numel() - 1), count + ids.numel() - 1
    return {"ids": [tokenizer.encode(line).ids for line in LINES], "score": math.exp(total / count)}


def main() -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    expected = {"bert": make_bert(), "gpt2": make_gpt2()}
    make_t5s(expected)
    (HERE / "expected.json").write_text(json.dumps({"lines": LINES, "pairs": PAIRS, "models": expected}) + "\n")


if __name__ == "__main__":
    main()
