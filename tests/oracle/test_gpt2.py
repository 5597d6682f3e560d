"""examples/gpt2 and its SavedModel, against NumPy and, with --full, against transformers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

HERE = Path(__file__).parent
LAYERS, HEADS, WIDTH, VOCABULARY, CONTEXT = 2, 3, 12, 50, 24


def tiny_weights():
    shapes = {"wte.weight": (VOCABULARY, WIDTH), "wpe.weight": (CONTEXT, WIDTH)}
    layers = {"ln_f": (WIDTH,)}
    for i in range(LAYERS):
        layers |= {
            f"h.{i}.ln_1": (WIDTH,),
            f"h.{i}.attn.c_attn": (WIDTH, 3 * WIDTH),
            f"h.{i}.attn.c_proj": (WIDTH, WIDTH),
            f"h.{i}.ln_2": (WIDTH,),
            f"h.{i}.mlp.c_fc": (WIDTH, 4 * WIDTH),
            f"h.{i}.mlp.c_proj": (4 * WIDTH, WIDTH),
        }
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    rng = np.random.default_rng(0)
    return {
        name: rng.normal(0, 0.1 if name.endswith("bias") else 0.7, shape).astype("<f4")
        for name, shape in shapes.items()
    }


def write_model(folder, weights):
    config = {"n_layer": LAYERS, "n_head": HEADS, "n_embd": WIDTH}
    config |= {"layer_norm_epsilon": 1e-5, "eos_token_id": -1}
    (folder / "config.json").write_text(json.dumps(config))
    entries, data = {}, b""
    for name, array in weights.items():
        offsets = [len(data), len(data) + array.nbytes]
        entries[name] = {"dtype": "F32", "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    header = json.dumps(entries).encode()
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + data)


def reference_logits(w, tokens):
    """In float64, a head at a time, and without a cache."""

    def linear(name, x):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    x = w["wte.weight"][tokens].astype(np.float64) + w["wpe.weight"][: len(tokens)]
    for h in (f"h.{i}" for i in range(LAYERS)):
        parts = np.hsplit(linear(f"{h}.attn.c_attn", norm(f"{h}.ln_1", x)), 3 * HEADS)
        heads = []
        for q, k, v in (parts[head::HEADS] for head in range(HEADS)):
            shares = np.tril(np.exp(q @ k.T / np.sqrt(WIDTH / HEADS)))
            heads.append(shares / shares.sum(1, keepdims=True) @ v)
        x = x + linear(f"{h}.attn.c_proj", np.hstack(heads))
        y = linear(f"{h}.mlp.c_fc", norm(f"{h}.ln_2", x))
        y = y / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3)))
        x = x + linear(f"{h}.mlp.c_proj", y)
    return norm("ln_f", x) @ w["wte.weight"].T


def logits_here(run, saved, tokens):
    path = saved.with_name("logits.npy")
    given = f"tokens={json.dumps(tokens)}"
    run("unified", "run", saved, "--signature", "logits", "--input", given, "--save", path)
    return np.load(path)


def logits_in_tensorflow(model, tokens):
    return model.signatures["logits"](tokens=tf.constant(tokens))["logits"].numpy()


def generate_in_tensorflow(model, prompt, count):
    generate = model.signatures["serving_default"]
    return generate(prompt=tf.constant(prompt), count=tf.constant(count))["tokens"].numpy().tolist()


def test_a_tiny_model_agrees_with_numpy(run, tmp_path):
    weights, saved = tiny_weights(), tmp_path / "saved"
    write_model(tmp_path, weights)
    run("gpt2", tmp_path, "--save", saved)
    model = tf.saved_model.load(str(saved))

    tokens = [7, 0, 49]
    while len(tokens) < CONTEXT:
        tokens.append(int(reference_logits(weights, tokens)[-1].argmax()))
    assert len(set(tokens)) > 8, "a model that repeats itself would hide a wrong cache"
    for given in (3, 10, CONTEXT):
        assert generate_in_tensorflow(model, tokens[:given], CONTEXT - given) == tokens
    wanted = reference_logits(weights, tokens)
    np.testing.assert_allclose(logits_in_tensorflow(model, tokens), wanted, rtol=0, atol=1e-4)
    np.testing.assert_allclose(logits_here(run, saved, tokens), wanted, rtol=0, atol=1e-4)
    with pytest.raises(tf.errors.InvalidArgumentError, match="too many tokens"):
        generate_in_tensorflow(model, tokens, 1)


def test_distilgpt2_agrees_with_transformers(request, run, tmp_path):
    if not request.config.getoption("--full"):
        pytest.skip("needs --full, and downloads 353 MB")
    # Importing transformers changes which Keras TensorFlow uses, so it is kept apart.
    packages = tmp_path / "packages"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--no-deps"]
    subprocess.run([*install, "-t", packages, "-r", HERE / "gpt2_requirements.txt"], check=True)
    subprocess.run(
        [sys.executable, HERE / "gpt2_reference.py", tmp_path],
        env=os.environ | {"PYTHONPATH": str(packages)},
        check=True,
    )
    reference = json.loads((tmp_path / "reference.json").read_text())
    saved = tmp_path / "saved"
    run("gpt2", reference["folder"], "--save", saved)
    model = tf.saved_model.load(str(saved))

    for i, case in enumerate(reference["cases"]):
        count, tokens = reference["count"], case["tokens"]
        text = run("gpt2", reference["folder"], case["prompt"], "--count", str(count))
        assert text == case["text"] + "\n"
        assert generate_in_tensorflow(model, case["prompt_tokens"], count) == tokens
        wanted = np.load(tmp_path / f"logits{i}.npy")
        here = np.abs(logits_here(run, saved, tokens) - wanted).max()
        there = np.abs(logits_in_tensorflow(model, tokens) - wanted).max()
        largest = np.abs(wanted).max()
        print(f"logits up to {largest:.0f} differ by {here:.1e}, in TensorFlow by {there:.1e}")
        assert max(here, there) < 1e-5 * largest
