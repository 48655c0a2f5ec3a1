"""Makes the ONNX files beside this script, and PyTorch's own answers. It needs torch, onnx and onnxscript."""

import json
from pathlib import Path

import onnx
import torch
from torch import nn
from torch.nn import functional

FOLDER = Path(__file__).parent


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.inner = nn.Conv2d(2, 3, 3, padding=1), nn.Conv2d(3, 3, 3, padding="same", bias=False)
        self.side, self.last = nn.Conv2d(2, 2, 1), nn.Linear(5, 3)

    def forward(self, x):
        y = functional.silu(self.first(x))
        y = torch.cat([functional.relu(self.inner(y) + y), torch.sigmoid(self.side(x))], dim=1)
        y = functional.interpolate(y, scale_factor=2)
        return self.last(functional.adaptive_avg_pool2d(y, 1).view(x.size(0), -1))


class Stacked(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers, self.last = nn.LSTM(3, 2, num_layers=2, batch_first=True), nn.Linear(2, 2)

    def forward(self, x):
        return self.last(self.layers(x)[0][:, -1])


class Words(nn.Module):
    def __init__(self):
        super().__init__()
        self.vectors, self.last = nn.Embedding(9, 3), nn.Linear(4, 2)
        self.layers = nn.GRU(3, 2, num_layers=2, batch_first=True, bidirectional=True)

    def forward(self, x):
        states = self.layers(self.vectors(x))[1]
        return self.last(torch.cat([states[-2], states[-1]], dim=1))


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.places, self.last = nn.Parameter(torch.randn(1, 5, 6)), nn.Linear(6, 2)
        self.layer = nn.TransformerEncoderLayer(6, 2, 4, activation="gelu", batch_first=True)
        for vector in (each for each in self.parameters() if each.ndim == 1):
            nn.init.normal_(vector)

    def forward(self, x):
        return self.last(self.layer(x + self.places).mean(1))


class ByHand(nn.Module):
    """Attention as tutorials write it, read off its first step."""

    def __init__(self):
        super().__init__()
        self.norm, self.parts, self.last = nn.LayerNorm(4), nn.Linear(4, 12), nn.Linear(4, 2)

    def forward(self, x):
        queries, keys, values = (
            part.view(-1, 3, 2, 2).transpose(1, 2) for part in self.parts(self.norm(x)).split(4, 2)
        )
        mixed = (queries @ keys.transpose(2, 3) / 3).softmax(-1) @ values
        return self.last(functional.gelu(mixed.transpose(1, 2).flatten(2))[:, 0])


def networks():
    dense = [nn.Linear(5, 7), nn.BatchNorm1d(7), nn.ReLU(), nn.Dropout(), nn.Linear(7, 6), nn.LeakyReLU()]
    yield "dense", (5,), nn.Sequential(*dense, nn.Linear(6, 4, bias=False), nn.Tanh(), nn.Linear(4, 3), nn.Softmax(1))
    first = [nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4), nn.MaxPool2d(2), nn.ReLU()]
    second = [nn.Conv2d(4, 5, 3, stride=2, padding=1), nn.Tanh(), nn.Flatten(), nn.BatchNorm1d(30)]
    yield "pictures", (3, 8, 12), nn.Sequential(*first, *second, nn.Linear(30, 3))
    waves = [nn.Conv1d(2, 3, 4, stride=2), nn.ReLU(), nn.AvgPool1d(2), nn.Flatten(), nn.Linear(12, 1), nn.Sigmoid()]
    yield "waves", (2, 20), nn.Sequential(*waves)
    yield "residual", (2, 4, 4), Residual()
    digits = [nn.Unflatten(1, (1, 6, 6)), nn.Conv2d(1, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(32, 2)]
    yield "digits", (36,), nn.Sequential(*digits)
    yield "stacked", (5, 3), Stacked()
    yield "words", (5,), Words()
    yield "encoder", (5, 6), Encoder()
    yield "by_hand", (3, 4), ByHand()


def export(network, rows, path, dynamo):
    batch = {"dynamic_shapes": ({0: "rows"},)} if dynamo else {"dynamic_axes": {"x": {0: "rows"}}, "opset_version": 17}
    torch.onnx.export(network, (rows,), path, input_names=["x"], dynamo=dynamo, external_data=False, **batch)
    # The exporter notes the source file and line of each step.
    model = onnx.load(path)
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]
        part.doc_string = ""
    onnx.save(model, path)


def main():
    torch.manual_seed(0)
    answers = {}
    for name, shape, network in networks():
        if name == "words":
            x = torch.randint(9, (2, *shape))
        else:
            # A pass in training mode moves BatchNorm's statistics off 0 and 1.
            network(torch.randn(16, *shape) * 3 + 1)
            x = torch.randint(-9, 10, (2, *shape)) / 4
        rows = (x * 4).int()
        answers[name] = {"rows": rows.tolist(), "outputs": network.eval()(x).tolist()}
        for exporter in ("dynamo", "script"):
            export(network, x, FOLDER / f"{name}-{exporter}.onnx", exporter == "dynamo")
    (FOLDER / "answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
