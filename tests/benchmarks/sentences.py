"""The English sentence network's vectors on all cores, against the same layers and weights in PyTorch.

The peer works as sentence-transformers does: texts sorted by length, in padded batches of 32. Both start from tokens.
"""

from importlib.util import find_spec

import numpy as np

import engine
from engine.data.choices import DataSettings
from engine.encoders.transform import encode_inputs
from engine.graph import feature_cache
from engine.jit.system import core_count
from engine.pretrained.sentences import ENGLISH
from engine.progress import ignore
from tests.benchmarks.figures import Figure, best_seconds, show

TEXTS, BATCH = 384, 32
WORDS = "the my card payment was not has arrived yet why is a fee for this transfer refund still pending and to".split()  # noqa: SIM905


def messages():
    """Most are short and a few are long, as real ones are."""
    random = np.random.default_rng(0)
    lengths = random.lognormal(2.6, 0.6, TEXTS).astype(int) + 2
    return {
        "text": [" ".join(random.choice(WORDS, each)) for each in lengths],
        "kind": random.choice(["a", "b"], TEXTS),
    }


def in_pytorch(plan, tokens):
    import torch
    from torch.nn import functional

    torch.set_num_threads(core_count())
    nodes = [key for key in plan.network.nodes if key in plan.reusable_weights]
    words, places, first_norm, *layers = (
        {name: torch.tensor(array) for name, array in plan.reusable_weights[key].items()} for key in nodes
    )
    layers = [{name: array.t().contiguous() for name, array in own.items()} for own in layers]
    block = plan.network.nodes[nodes[-1]].block

    def norm(x, own, name):
        return functional.layer_norm(x, x.shape[-1:], own[f"{name}scale"], own[f"{name}shift"], block.epsilon)

    def linear(x, own, name):
        return functional.linear(x, own[f"{name}weights"], own[f"{name}bias"])

    def vectors(batch):
        real = batch != 0
        x = norm(words["table"][batch] + places["table"][: batch.shape[1]], first_norm, "")
        for own in layers:
            parts = linear(x, own, "attention.").unflatten(2, (3, block.heads, -1)).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(*parts, real[:, None, None]).transpose(1, 2).flatten(2)
            x = norm(x + linear(mixed, own, "attention.output_"), own, "attention_norm.")
            x = norm(x + linear(functional.gelu(linear(x, own, "hidden.")), own, "dense."), own, "dense_norm.")
        return (x * real[..., None]).sum(1) / real.sum(1, keepdim=True)

    def run():
        indices = torch.from_numpy(tokens).long()
        lengths = (indices != 0).sum(1)
        order = lengths.argsort(descending=True)
        with torch.inference_mode():
            found = torch.cat([vectors(indices[own, : lengths[own[0]]]) for own in order.split(BATCH)])
        return found[order.argsort()].numpy()

    return run


def figures():
    plan = engine.plan(messages(), DataSettings(targets=("kind",), included=("text",)), pretrained=ENGLISH.name)
    tokens = encode_inputs(plan.schema, plan.dataset.table).values[:, plan.schema.slot_spans[0]]
    feature_cache.MOST_BYTES = 0

    def ours():
        return plan.split.extractors[0].of_slots(tokens, ignore)

    seconds = best_seconds(ours, 3)
    yield Figure("One text", seconds / TEXTS * 1e3, "ms", f"{np.count_nonzero(tokens) / TEXTS:.0f} tokens")
    if find_spec("torch"):
        peer = in_pytorch(plan, tokens)
        np.testing.assert_allclose(peer(), ours(), atol=1e-4)
        theirs = best_seconds(peer, 3)
        yield Figure("Against PyTorch", theirs / seconds, "× as fast", f"{theirs / TEXTS * 1e3:.1f} ms", at_least=1.5)


if __name__ == "__main__":
    raise SystemExit(show(figures()))
