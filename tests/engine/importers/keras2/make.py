"""Makes the .h5 files beside this script, and Keras 2's own answers. It needs tensorflow 2.15."""

import json
from pathlib import Path

import keras
import numpy as np
from keras import layers

FOLDER = Path(__file__).parent


def table():
    scaling = layers.Normalization(input_shape=(5,))
    scaling.adapt(np.random.default_rng(0).normal(1, 2, (50, 5)))
    normalised = [layers.Dense(4), layers.BatchNormalization(), layers.LeakyReLU(0.3), layers.Dropout(0.2)]
    return keras.Sequential([scaling, *normalised, layers.Dense(3, "softmax")])


def nested():
    """The inner model lists its frozen arrays last, and its layers have one size, so a swap would go unnoticed."""
    frozen = layers.Conv2D(2, 3, padding="same", activation="tanh", trainable=False, input_shape=(4, 4, 2))
    base = keras.Sequential([frozen, layers.BatchNormalization(), layers.Conv2D(2, 3, padding="same"), layers.ReLU()])
    x = keras.Input((4, 4, 2))
    y = layers.Add()([base(layers.Rescaling(0.5, 0.1)(x), training=False), x])
    ends = [layers.GlobalAveragePooling2D()(y), layers.Flatten()(layers.MaxPooling2D()(y))]
    return keras.Model(x, layers.Dense(2)(layers.Concatenate()(ends)))


def main():
    keras.utils.set_random_seed(0)
    generator, answers = np.random.default_rng(0), {}
    for make in (table, nested):
        network = make()
        network.set_weights([array + generator.uniform(-0.2, 0.2, np.shape(array)) for array in network.get_weights()])
        rows = generator.integers(-9, 10, (2, *network.input_shape[1:]))
        answers[make.__name__] = {"rows": rows.tolist(), "outputs": network(rows / 4).numpy().tolist()}
        network.save(FOLDER / f"{make.__name__}.h5")
    (FOLDER / "answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
