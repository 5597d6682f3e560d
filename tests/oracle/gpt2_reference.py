"""Writes what transformers makes of distilgpt2 into the given folder, for test_gpt2.py."""

import json
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from transformers import GPT2Tokenizer, TFGPT2LMHeadModel

COUNT = 40
PROMPTS = [
    "The meaning of life is",
    "We'll pay €1,024.50 at the naïve café in 東京 🙂\n\n  and\tthen,   after 3pm, it's",
]


def main(out):
    files = ["config.json", "model.safetensors", "vocab.json", "merges.txt"]
    folder = snapshot_download("distilbert/distilgpt2", allow_patterns=files)
    tokenizer = GPT2Tokenizer.from_pretrained(folder)
    model = TFGPT2LMHeadModel.from_pretrained(folder)
    cases = []
    for i, prompt in enumerate(PROMPTS):
        given = tokenizer(prompt, return_tensors="tf")
        tokens = model.generate(**given, max_new_tokens=COUNT, do_sample=False)
        np.save(out / f"logits{i}.npy", model(tokens).logits[0])
        cases.append(
            {
                "prompt": prompt,
                "prompt_tokens": given["input_ids"][0].numpy().tolist(),
                "tokens": tokens[0].numpy().tolist(),
                "text": tokenizer.decode(tokens[0], clean_up_tokenization_spaces=False),
            }
        )
    reference = {"folder": folder, "count": COUNT, "cases": cases}
    (out / "reference.json").write_text(json.dumps(reference))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
