"""A tiny random language model, in the files that Hugging Face's hub would give."""

import json

import numpy as np
import safetensors.numpy
import tokenizers

WORDS = "<s> <unk> we have has a an the old dog dogs and it like likes park . ,".split()
CONFIG = {
    "model_type": "llama",
    "bos_token_id": 0,
    "vocab_size": len(WORDS),
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100.0,
    "tie_word_embeddings": True,
}
_LAYER = {
    "input_layernorm": (16,),
    "post_attention_layernorm": (16,),
    "self_attn.q_proj": (16, 16),
    "self_attn.k_proj": (8, 16),
    "self_attn.v_proj": (8, 16),
    "self_attn.o_proj": (16, 16),
    "mlp.gate_proj": (24, 16),
    "mlp.up_proj": (24, 16),
    "mlp.down_proj": (16, 24),
}


def write(folder):
    shapes = {"embed_tokens": (len(WORDS), 16), "norm": (16,)}
    shapes |= {f"layers.{n}.{name}": shape for n in range(2) for name, shape in _LAYER.items()}
    random = np.random.RandomState(0)
    weights = {f"model.{k}.weight": random.normal(0, 0.6, x).astype("f") for k, x in shapes.items()}
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    numbered = {word: number for number, word in enumerate(WORDS)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(numbered, "<unk>"))
    tokenizer.normalizer = tokenizers.normalizers.Lowercase()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps(CONFIG))
    return str(folder)
