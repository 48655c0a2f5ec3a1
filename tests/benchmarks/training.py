"""The time of a training step beside scikit-learn, PyTorch and Keras, and of a whole `train` command."""

import math
import multiprocessing
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from tests.benchmarks import peers
from tests.benchmarks.figures import Figure, best_seconds, show

SECONDS = 0.7
PEER_SCRIPT = """
import sys, pickle, pandas
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
table = pandas.read_csv(sys.argv[1])
x, x_control, y, y_control = train_test_split(table.iloc[:, :-1], table.iloc[:, -1], test_size=0.2, random_state=0)
model = make_pipeline(StandardScaler(), MLPClassifier(random_state=0)).fit(x, y)
print(model.score(x_control, y_control))
pickle.dump(model, open(sys.argv[2], "wb"))
"""


@dataclass(frozen=True)
class Work:
    """With `skips`, each dense layer after the first is added to its input. `automatic` takes the default recipe."""

    rows: int
    shape: tuple
    dense: tuple
    classes: int
    batch: int
    goal: float
    filters: tuple = ()
    lstm: int = 0
    transformer: tuple = ()
    """Its heads and hidden neurons."""
    activation: str = "relu"
    batch_norm: bool = False
    dropout: float = 0.0
    skips: bool = False
    automatic: bool = False

    @property
    def suits_scikit_learn(self):
        return not (len(self.shape) > 1 or self.batch_norm or self.dropout or self.skips)

    def data(self):
        """Overlapping clouds, one for each class."""
        random, size = np.random.default_rng(1), math.prod(self.shape)
        labels = random.integers(self.classes, size=self.rows)
        centres = random.normal(0, 2 / math.sqrt(size), (self.classes, size))
        return random.normal(centres[labels]).round(3).astype(np.float32), labels

    def notation(self):
        blocks = [f"Input({', '.join(map(str, self.shape))})" if len(self.shape) > 1 else "Input"]
        for count in self.filters:
            blocks += [f"Conv2D({count}, 3, {self.activation})", "MaxPool(2)"]
        blocks += [f"LSTM({self.lstm})"] if self.lstm else []
        blocks += [f"Transformer{self.transformer}"] if self.transformer else []
        blocks += ["Flatten"] if len(self.shape) > 1 else []
        for place, units in enumerate(self.dense):
            dense = f"Dense({units}, {self.activation}, 0)"
            blocks.append({"Add": [[], [dense]]} if self.skips and place else dense)
            blocks += ["BatchNorm"] if self.batch_norm else []
            blocks += [f"Dropout({self.dropout})"] if self.dropout else []
        return [*blocks, "Output"]

    def plan(self, inputs, labels):
        from engine import api
        from engine.data.choices import DataSettings, SplitSettings
        from engine.training.recipe import TrainingSettings

        table = api.read({f"x{number}": column for number, column in enumerate(inputs.T)} | {"label": labels})
        choices = DataSettings(targets=("label",), split=SplitSettings(control=0, validation=0))
        # A schedule's end is never reached, but its rise must be over early, or the weights would hardly move.
        settings = (
            TrainingSettings("auto", 5000, self.batch)
            if self.automatic
            else TrainingSettings("plain", 1_000_000, self.batch)
        )
        return api.plan(table, choices, settings, self.notation())

    def data_for_peers(self):
        """The automatic recipe makes its features in every step. The peers get them ready-made."""
        from engine.encoders.transform import encode_inputs
        from engine.training.trainer import Trainer

        inputs, labels = self.data()
        if not self.automatic:
            return inputs.reshape(-1, *self.shape), labels
        plan = self.plan(inputs, labels)
        with Trainer(plan) as trainer:
            slots = encode_inputs(plan.schema, plan.dataset.table, np.arange(self.rows)).values
            return trainer.model().features(slots), labels


WORKS = {
    "tiny": Work(2048, (20,), (32, 16), 3, 32, goal=30),
    "table": Work(16384, (64,), (128, 64), 2, 128, goal=8),
    "wide": Work(4096, (784,), (256, 128), 10, 128, goal=2),
    "deep": Work(4096, (256,), (512, 512, 512), 10, 256, goal=1.25),
    "conv": Work(2048, (28, 28, 1), (64,), 10, 64, goal=2, filters=(16, 32)),
    "odd sizes, tanh": Work(5003, (37,), (100, 50), 5, 77, goal=2, activation="tanh"),
    "BatchNorm, dropout": Work(5003, (50,), (200, 200), 4, 100, goal=2, batch_norm=True, dropout=0.2),
    "odd conv": Work(1000, (31, 23, 3), (40,), 7, 48, goal=2, filters=(12, 20)),
    "branches": Work(5003, (40,), (96, 96, 96), 6, 64, goal=2, skips=True),
    "small batch": Work(3001, (600,), (300, 100), 10, 32, goal=2),
    "LSTM": Work(1000, (50, 13), (), 5, 50, goal=2, lstm=100),
    "Transformer": Work(500, (45, 72), (), 3, 20, goal=2, transformer=(3, 200)),
    "automatic recipe": Work(10_000, (20,), (128, 128), 3, 250, goal=2, dropout=0.1, automatic=True),
}


def neuroblocks(work, inputs, labels, threads=None):
    from engine.training.trainer import Trainer

    trainer = Trainer(work.plan(inputs, labels), threads)
    return lambda epochs: list(trainer.run(trainer.progress().epoch + epochs))


def step_seconds(contender, work):
    fit = contender(work, *(work.data() if contender is neuroblocks else work.data_for_peers()))
    fit(1)
    epochs = max(2, int(SECONDS / best_seconds(lambda: fit(1), repeats=1)))
    return best_seconds(lambda: fit(epochs)) / epochs / math.ceil(work.rows / work.batch)


def timed_apart(contender, work):
    """In a process of its own, so that no library's idle threads slow another's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(step_seconds, contender, work).result()


def step_figure(name, work):
    rivals = [peers.pytorch, peers.keras_on_jax, *([peers.scikit_learn] if work.suits_scikit_learn else [])]
    ours, theirs = timed_apart(neuroblocks, work), {rival.__name__: timed_apart(rival, work) for rival in rivals}
    detail = ", ".join(f"{who} {seconds * 1e6:.1f}" for who, seconds in ({"µs: ours": ours} | theirs).items())
    return Figure(f"Training step, {name}", min(theirs.values()) / ours, "× speed", detail, at_least=work.goal)


def crowded_figure():
    """While other programs keep all cores but one busy, more threads cannot help. They should do no harm either."""
    from engine.jit.system import core_count

    work = WORKS["table"]
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(core_count() - 1)]
    try:
        one, usual = (best_seconds(partial(neuroblocks(work, *work.data(), threads), 100)) for threads in (1, None))
    finally:
        for other in others:
            other.kill()
            other.wait()
    return Figure("Training beside busy cores", 100 * one / usual, "%", "of the speed of one thread", at_least=85)


def labels_figure():
    """A step moves only the rows of weights that its labels name, so their number should hardly matter."""
    from engine import api
    from engine.data.choices import DataSettings, SplitSettings
    from engine.training.recipe import TrainingSettings
    from engine.training.trainer import Trainer

    def seconds(labels):
        towns = np.random.default_rng(0).integers(labels, size=300_000)
        table = {"town": [f"town {number}" for number in towns], "y": np.sin(towns)}
        choices = DataSettings(targets=("y",), split=SplitSettings(control=0, validation=0, shuffle=True))
        with Trainer(api.plan(table, choices, TrainingSettings(epochs=100))) as trainer:
            return best_seconds(lambda: list(trainer.run(trainer.progress().epoch + 1)))

    few, many = seconds(500), seconds(50_000)
    detail = f"{many:.2f} s against {few:.2f} s"
    return Figure("An epoch with 50,000 labels against 500", many / few, "× time", detail, at_most=3)


def command_figure():
    inputs, labels = Work(10_000, (20,), (), 3, 0, 0).data()
    with tempfile.TemporaryDirectory() as name:
        data, model = Path(name, "data.csv"), Path(name, "model.nbmodel")
        header = ",".join([*(f"x{number}" for number in range(inputs.shape[1])), "label"])
        np.savetxt(data, np.column_stack([inputs, labels]), "%g", ",", header=header, comments="")
        commands = (["-m", "main", "train", data, "-o", model], ["-c", PEER_SCRIPT, data, model])
        ours, theirs = (
            best_seconds(lambda words=words: subprocess.run([sys.executable, *words], check=True, capture_output=True))
            for words in commands
        )
    detail = f"{ours:.2f} s against {theirs:.2f} s"
    return Figure("Whole train command, 10,000 rows", theirs / ours, "× speed", detail, at_least=2)


def measure():
    yield from (step_figure(name, work) for name, work in WORKS.items())
    yield crowded_figure()
    yield labels_figure()
    yield command_figure()


if __name__ == "__main__":
    raise SystemExit(show(measure()))
