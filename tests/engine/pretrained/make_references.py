"""Writes the vectors that `transformers` gives for the sentences below. Run it where that library and PyTorch are.

It imports nothing of ours, since `transformers` may need another version of `tokenizers`.
"""

import json
import sys
from pathlib import Path

REFERENCES = Path(__file__).with_name("reference_vectors.json")
SENTENCES = [
    "My card has not arrived yet.",
    "  WHY was I charged £12.50 twice?!  ",
    "",
    "Карта так и не пришла, 卡还没到 🙂 naïve café",
    "The parcel was left in the rain, and nobody rang the bell. " * 30,
]


def vectors(repo, longest):
    import torch
    from transformers import AutoModel, AutoTokenizer

    texts = [text.strip() for text in SENTENCES]
    batch = AutoTokenizer.from_pretrained(repo)(
        texts, padding=True, truncation=True, max_length=longest, return_tensors="pt"
    )
    with torch.inference_mode():
        steps = AutoModel.from_pretrained(repo)(**batch).last_hidden_state
    real = batch["attention_mask"].unsqueeze(-1)
    return ((steps * real).sum(1) / real.sum(1)).double().round(decimals=6).tolist()


if __name__ == "__main__":
    repo, longest = sys.argv[1:3] or ("sentence-transformers/all-MiniLM-L6-v2", 256)
    Path(*sys.argv[3:] or [REFERENCES]).write_text(json.dumps(vectors(repo, int(longest)), separators=(",", ":")))
