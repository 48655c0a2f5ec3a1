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


def export(network, rows, path, dynamo):
    batch = {"dynamic_shapes": ({0: "rows"},)} if dynamo else {"dynamic_axes": {"x": {0: "rows"}}}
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
        # A pass in training mode moves BatchNorm's statistics off 0 and 1.
        network(torch.randn(16, *shape) * 3 + 1)
        rows = torch.randint(-9, 10, (2, *shape))
        answers[name] = {"rows": rows.tolist(), "outputs": network.eval()(rows / 4).tolist()}
        for exporter in ("dynamo", "script"):
            export(network, rows / 4, FOLDER / f"{name}-{exporter}.onnx", exporter == "dynamo")
    (FOLDER / "answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
