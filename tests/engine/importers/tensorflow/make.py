"""Makes the ONNX files beside this script, and Keras's own answers. It needs keras, tensorflow and tf2onnx."""

import json
from pathlib import Path

import keras
import numpy as np
from keras import layers

FOLDER = Path(__file__).parent


def residual():
    x = keras.Input((6, 6, 1))
    y = layers.Conv2D(3, 3, padding="same", activation="silu")(layers.Rescaling(0.5, 0.1)(x))
    y = layers.ReLU()(layers.Add()([y, layers.Conv2D(3, 3, padding="same")(y)]))
    ends = [layers.GlobalAveragePooling2D()(y), layers.GlobalMaxPooling2D()(y)]
    return keras.Model(x, layers.Dense(2)(layers.Concatenate()(ends)))


def networks():
    dense = [
        layers.Dense(7),
        layers.BatchNormalization(),
        layers.ReLU(),
        layers.Dropout(0.2),
        layers.Dense(3, "softmax"),
    ]
    yield "dense", keras.Sequential([keras.Input((5,)), layers.Rescaling(0.5, -1), *dense])
    first = [layers.Conv2D(4, 3, activation="relu"), layers.BatchNormalization(), layers.MaxPooling2D()]
    second = [layers.Conv2D(2, 3, 2, "same", activation="tanh"), layers.Flatten(), layers.Dense(3)]
    yield "pictures", keras.Sequential([keras.Input((8, 10, 3)), *first, *second])
    waves = [
        layers.Conv1D(3, 4, activation="relu"),
        layers.MaxPooling1D(),
        layers.Flatten(),
        layers.Dense(1, "sigmoid"),
    ]
    yield "waves", keras.Sequential([keras.Input((12, 2)), *waves])
    yield "residual", residual()


def main():
    keras.utils.set_random_seed(0)
    generator, answers = np.random.default_rng(0), {}
    for name, network in networks():
        network.set_weights([array + generator.uniform(-0.2, 0.2, array.shape) for array in network.get_weights()])
        rows = generator.integers(-9, 10, (2, *network.input_shape[1:]))
        answers[name] = {"rows": rows.tolist(), "outputs": network((rows / 4).astype("float32")).numpy().tolist()}
        network.export(str(FOLDER / f"{name}-keras.onnx"), format="onnx")
    (FOLDER / "answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
