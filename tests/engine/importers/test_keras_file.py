import io
import json
import random
import zipfile

import h5py
import keras
import numpy as np
import pytest
from keras import layers

from engine import api
from engine.errors import UserError
from engine.exporters.formats import export_model
from engine.files.keras_layout import CONFIG, METADATA, WEIGHTS
from engine.graph.levels import name_of, units_on
from engine.graph.notation import write_notation
from engine.importers.layers import entrance
from engine.importers.load import OnlyDrawn, import_model
from tests.support.foreign import assert_predicts, block_names, damaged_copies, import_or_none
from tests.support.networks import block_examples, random_model, random_rows

# Drawing first weights makes JAX compile for each shape, and they are replaced anyway.
BLANK = {"kernel_initializer": "zeros"}
BLANK_CELL = BLANK | {"recurrent_initializer": "zeros"}
KERNEL = "layers/dense/vars/0"


def dense(units, activation=None, **settings):
    return layers.Dense(units, activation, **BLANK, **settings)


def conv(*arguments, **settings):
    return layers.Conv2D(*arguments, **BLANK, **settings)


def sequence(shape, *stack):
    return keras.Sequential([keras.Input(shape), *stack])


def saved(network, folder, name="m.keras"):
    generator = np.random.default_rng(0)
    for layer in network.layers:
        for variable in () if isinstance(layer, layers.Normalization) else layer.weights:
            variable.assign(variable.numpy() + generator.uniform(-0.5, 0.5, variable.shape))
    network.save(folder / name)
    return folder / name


def table():
    scaling = layers.Normalization()
    scaling.adapt(np.random.default_rng(0).normal(3, 2, (50, 5)))
    normalised = [dense(6, use_bias=False), layers.BatchNormalization(center=False), layers.Activation("tanh")]
    leaks = [dense(6), layers.LeakyReLU(0.01), layers.Dropout(0.3), dense(6, "leaky_relu"), layers.GaussianNoise(0.1)]
    return sequence((5,), scaling, *normalised, *leaks, dense(3), layers.Softmax())


def pictures():
    first = [layers.Rescaling(0.5, -1), conv(4, 3, 2, "same", activation="relu"), layers.MaxPooling2D()]
    second = [layers.UpSampling2D(3), conv(2, (1, 3), dilation_rate=2, padding="same"), layers.AveragePooling2D(3, 2)]
    return sequence((9, 12, 3), *first, *second, layers.ReLU(), layers.Flatten(), dense(2), layers.Rescaling([2, 3], 7))


def waves():
    stack = [layers.Reshape((-1, 2)), layers.Conv1D(3, 4, activation="swish", **BLANK), layers.MaxPooling1D()]
    return sequence((24,), *stack, dense(4, "relu"), layers.GlobalAveragePooling1D(), layers.Activation("softmax"))


def nested():
    x = keras.Input((4, 6, 2))
    inner = keras.Input((4, 6, 2))
    y = keras.Model(inner, conv(2, 1, activation="tanh")(inner) + inner)(x)
    y = sequence((4, 6, 2), conv(3, 2), conv(2, 2, activation="sigmoid"))(layers.Subtract()([y, x]))
    ends = [layers.GlobalMaxPooling2D()(y), layers.GlobalAveragePooling2D()(y)]
    return keras.Model([x], [dense(1, "sigmoid")(layers.Concatenate()(ends))])


def recurrent():
    both = layers.Bidirectional(layers.GRU(2, return_sequences=True, dropout=0.1, **BLANK_CELL))
    return sequence((4, 3), both, layers.LSTM(3, use_bias=False, **BLANK_CELL))


def attention():
    x = keras.Input((4, 3))
    y = layers.Add()([x, layers.MultiHeadAttention(2, 5, **BLANK)(query=x, value=x)])
    return keras.Model(x, layers.LayerNormalization(center=False)(y))


def words():
    x = keras.Input((6,), dtype="int32")
    y = layers.Embedding(9, 4, "zeros", mask_zero=True)(x)
    y = dense(3, "gelu")(layers.LayerNormalization()(y))
    ends = [layers.GlobalAveragePooling1D()(y), layers.Bidirectional(layers.LSTM(2, **BLANK_CELL))(y)]
    return keras.Model(x, dense(2)(layers.Concatenate()(ends)))


def inverted_residual(x, channels, stride):
    """As in Keras's MobileNetV3, with EfficientNet's dropout."""
    y = layers.Activation("hard_swish")(layers.BatchNormalization()(conv(4, 1, use_bias=False)(x)))
    y = layers.ZeroPadding2D(((0, 1), (0, 1)))(y) if stride > 1 else y
    y = layers.DepthwiseConv2D(3, stride, "valid" if stride > 1 else "same", depthwise_initializer="zeros")(y)
    gate = layers.ReLU(6.0)(conv(4, 1)(layers.GlobalAveragePooling2D(keepdims=True)(y)) + 3.0) * (1.0 / 6.0)
    y = conv(channels, 1)(layers.Multiply()([y, gate]))
    return y if stride > 1 else layers.Add()([layers.Dropout(0.2, noise_shape=(None, 1, 1, 1))(y), x])


def mobile():
    y = x = keras.Input((8, 8, 3))
    for stride in (2, 1, 2):
        y = inverted_residual(y, 2, stride)
    y = layers.Flatten()(conv(3, 1)(layers.Dropout(0.2)(layers.GlobalAveragePooling2D(keepdims=True)(y))))
    return keras.Model(x, layers.Activation("softmax")(y))


def separable():
    blank = {"depthwise_initializer": "zeros", "depth_multiplier": 2}
    first = [layers.ZeroPadding2D(1), layers.MaxPooling2D(3, 2), layers.DepthwiseConv2D(2, **blank), layers.ReLU(6.0)]
    second = [layers.SeparableConv2D(4, 2, activation="hard_sigmoid", **blank), conv(4, 2, padding="same", groups=2)]
    ends = [layers.AveragePooling2D(3, 2, "same"), layers.Cropping2D(((0, 0), (1, 0)))]
    return sequence((9, 12, 2), *first, *second, *ends)


def two_inputs():
    numbers, picture = keras.Input((3,)), keras.Input((2, 2, 1))
    y = layers.Concatenate()([layers.Flatten()(conv(2, 1)(picture)), dense(2, "tanh")(1 - numbers)])
    return keras.Model([numbers, picture], dense(1)(y))


def branched(seed):
    """Layers of one size, whose weights would be swapped unnoticed if they were read in the wrong order."""
    chance, values = random.Random(seed), [keras.Input((4,))]
    for _ in range(8):
        merge = chance.choice([layers.Add, layers.Multiply, layers.Average, layers.Concatenate])
        x = merge()(chance.choices(values, k=2)) if chance.random() < 0.6 else chance.choice(values)
        values.append(dense(4, "tanh")(x))
    return keras.Model(values[0], dense(2)(layers.Add()(chance.sample(values[3:], 4))))


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize(
    "make",
    [table, pictures, waves, nested, recurrent, attention, words, mobile, separable]
    + [lambda n=n: branched(n) for n in range(4)],
)
def test_models_saved_by_keras_give_its_answers(make, tmp_path):
    network = make()
    saved(network, tmp_path)
    network.save(tmp_path / "m.h5")
    rows = np.random.default_rng(1).standard_normal((3, *network.inputs[0].shape[1:]), np.float32)
    if make is words:
        rows = np.array([[3, 1, 8, 2, 2, 5], [7, 4, 0, 0, 0, 0], [0, 0, 6, 0, 1, 5]])
    for name in ("m.keras", "m.h5"):
        assert_predicts(import_model(tmp_path / name), rows, network.predict_on_batch(rows))


def test_a_deep_network_arrives_in_stages_of_blocks(tmp_path):
    graph = import_model(saved(mobile(), tmp_path)).graph

    def names(level):
        return [name_of(graph, unit) for unit in units_on(graph, level)]

    assert names(None) == ["Input", "Stage 1", "Stage 2", "GlobalAvgPool", "Dropout", "Output"]
    stage = units_on(graph, None)[1]
    assert names(stage) == ["Block 1", "Block 2"]
    expected = "Conv2D BatchNorm Activation DepthwiseConv2D GlobalAvgPool Dense Multiply Conv2D"
    assert names(units_on(graph, stage)[0]) == expected.split()


def test_a_picture_of_open_size_gets_the_usual_one():
    assert entrance([None, None, 3]).shape == (224, 224, 3)


def test_several_inputs_take_their_columns_in_turn_and_train_further(tmp_path):
    network, rows = two_inputs(), np.random.default_rng(1).standard_normal((40, 7), np.float32)
    model = import_model(saved(network, tmp_path))
    assert_predicts(model, rows, network.predict_on_batch([rows[:, :3], rows[:, 3:].reshape(-1, 2, 2, 1)]))
    table = {f"x{number}": column for number, column in enumerate(rows.T)} | {"y": rows[:, 0] * rows[:, 5]}
    further = api.train(table, "y", start=model, epochs=1).model
    assert [len(block.encoders) for block in further.schema.input_blocks] == [4, 3]


def test_the_layers_after_an_unknown_one_are_drawn_by_the_shapes_in_the_file(tmp_path):
    network = sequence((4, 2), layers.Permute((2, 1)), dense(3, "relu"), layers.Flatten(), dense(2))
    with pytest.raises(OnlyDrawn, match="Permute") as refusal:
        import_model(saved(network, tmp_path))
    drawn = json.loads(write_notation(refusal.value.graph))
    assert drawn == ["Input(4, 2)", "Unknown", "Dense(3, relu, 0.0)", "Flatten", "Output"]


def test_layers_become_plain_blocks_and_stay_frozen(tmp_path):
    network = sequence((4,), dense(4, trainable=False), layers.ReLU(), layers.Dropout(0.3), dense(2, "softmax"))
    model = import_model(saved(network, tmp_path))
    assert block_names(model) == ["Input", "Dense", "Dropout", "Output"]
    assert [frozen for _block, frozen, *_rest in model.graph.design()] == [False, True, False, False]


class Dense(layers.Dense):
    """A user's own layer, under a name that Keras has too."""


def shared():
    x, twice = keras.Input((4,)), dense(4, name="twice")
    return keras.Model(x, twice(twice(x)))


def shared_with_a_nested_model():
    x, twice = keras.Input((4,)), dense(4, name="twice")
    return keras.Model(x, twice(sequence((4,), twice)(x)))


def two_outputs():
    x = keras.Input((4,))
    return keras.Model(x, [dense(4)(x), dense(4)(x)])


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: sequence((4,), layers.UnitNormalization(name="norm")), "UnitNormalization “norm”"),
        (lambda: sequence((4, 2), layers.GRU(2, reset_after=False, **BLANK_CELL)), "reset_after = False"),
        (lambda: sequence((4,), layers.Embedding(5, 2, "zeros", mask_zero=True)), "With mask_zero"),
        (lambda: sequence((4,), layers.Lambda(lambda x: x * 2, name="code")), "Lambda “code”"),
        (lambda: sequence((4,), Dense(4, name="own", **BLANK)), "Dense “own”"),
        (lambda: sequence((4,), dense(4, "elu")), "activation = elu"),
        (lambda: sequence((4,), dense(4, dtype="mixed_float16")), "dtype = mixed_float16"),
        (lambda: sequence((4,), layers.ReLU(5.0)), "max_value = 5"),
        (lambda: sequence((4, 2), layers.Dropout(0.1, noise_shape=(1, 1, 2))), "noise_shape"),
        (lambda: sequence((4, 2), layers.Softmax(axis=1)), "axis = 1"),
        (lambda: sequence((4, 2), layers.Conv1D(2, 2, padding="causal", **BLANK)), "padding = causal"),
        (lambda: sequence((4, 4, 2), layers.Flatten("channels_first")), "data_format = channels_first"),
        (lambda: sequence((None, 2), layers.GlobalMaxPooling1D()), r"\? × 2"),
        (shared, "“twice”. It is used more than once"),
        (shared_with_a_nested_model, "“twice”. It is used more than once"),
        (two_outputs, "one output, and this model has 2"),
    ],
)
def test_what_no_block_does_is_refused_by_name(make, named, tmp_path):
    with pytest.raises(UserError, match=f"Cannot import m.keras.*{named}"):
        import_model(saved(make(), tmp_path))


def averaged():
    x = keras.Input((4, 2))
    return keras.Model(x, keras.ops.average(x, axis=1))


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: sequence((4,), layers.Lambda(lambda x: x * 2, name="code")), "Lambda “code”"),
        (averaged, "Average “average.*No block does that"),
        (shared, "“twice”. It is used more than once"),
    ],
)
def test_an_h5_file_is_refused_for_the_same_causes(make, named, tmp_path):
    with pytest.raises(UserError, match=f"Cannot import m.h5.*{named}"):
        import_model(saved(make(), tmp_path, "m.h5"))


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    x = keras.Input((4, 4, 1))
    y = layers.Flatten()(layers.MaxPooling2D()(layers.Add()([conv(1, 3, padding="same")(x), x])))
    with zipfile.ZipFile(saved(keras.Model(x, dense(2)(y)), tmp_path_factory.mktemp("keras"))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


# These are exported as operations on tensors, which are not layers.
NO_WAY_BACK = ("Filter", "Denoise", "Embedding", "Position")
PADDED_POOLS = ("MaxPool-1", "AvgPool-2")


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, (text, _shape) in block_examples().items()
        if name not in PADDED_POOLS and not any(each in text for each in NO_WAY_BACK)
    ],
)
def test_our_export_imports_without_its_design_as_after_training_in_keras(name, tmp_path):
    model = random_model(*block_examples()[name])
    export_model(model, tmp_path / "ours.keras")
    with zipfile.ZipFile(tmp_path / "ours.keras") as archive:
        bare = packed({member: archive.read(member) for member in (CONFIG, METADATA, WEIGHTS)}, tmp_path)
    rows = random_rows(model, 3)
    np.testing.assert_allclose(import_model(bare).answers(rows), model.answers(rows), atol=1e-5)


def packed(members, folder, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "m.keras", "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return folder / "m.keras"


def outside(file, folder):
    with h5py.File(folder / "other.h5", "w") as other:
        other["kernel"] = np.ones((4, 2), np.float32)
    return str(folder / "other.h5")


def external_link(file, folder):
    file[KERNEL] = h5py.ExternalLink(outside(file, folder), "kernel")


def virtual_dataset(file, folder):
    layout = h5py.VirtualLayout((4, 2), "f4")
    layout[:] = h5py.VirtualSource(outside(file, folder), "kernel", (4, 2))
    file.create_virtual_dataset(KERNEL, layout)


@pytest.mark.parametrize(
    "replace_kernel",
    [
        external_link,
        virtual_dataset,
        lambda file, folder: file.create_dataset(KERNEL, (4, 2), "f4", external=outside(file, folder)),
        lambda file, folder: file.update({KERNEL: h5py.SoftLink("/" + KERNEL)}),
        lambda file, folder: file.create_dataset(KERNEL, data=np.ones((4, 2), "f4"), compression="gzip"),
        lambda file, folder: file.create_dataset(KERNEL, (10**6, 10**6), "f4"),
        lambda file, folder: file.create_dataset(KERNEL, data=np.ones((5, 2), "f4")),
        lambda file, folder: None,
    ],
)
def test_only_plain_arrays_of_the_right_size_inside_the_file_are_read(replace_kernel, members, tmp_path):
    weights = io.BytesIO(members[WEIGHTS])
    with h5py.File(weights, "r+") as file:
        del file[KERNEL]
        replace_kernel(file, tmp_path)
    with pytest.raises(UserError, match=r"is damaged\. .*weights"):
        import_model(packed(members | {WEIGHTS: weights.getvalue()}, tmp_path))


@pytest.mark.parametrize("member", [CONFIG, WEIGHTS])
def test_a_zip_bomb_is_refused_unopened(member, members, tmp_path):
    with pytest.raises(UserError, match=f"{member} unpacks to 20,000,000 bytes"):
        import_model(packed(members | {member: bytes(20_000_000)}, tmp_path))


def test_other_archives_are_refused_with_the_cause(members, tmp_path):
    with pytest.raises(UserError, match="compression"):
        import_model(packed(members, tmp_path, zipfile.ZIP_BZIP2))
    with pytest.raises(UserError, match=r"saved by Keras 2\.15"):
        import_model(packed(members | {METADATA: b'{"keras_version": "2.15.0"}'}, tmp_path))
    with pytest.raises(UserError, match=f"has no {WEIGHTS}"):
        import_model(packed({name: members[name] for name in (CONFIG, METADATA)}, tmp_path))


def test_damaged_bytes_never_escape_as_a_traceback(members, tmp_path):
    path, refused = packed(members, tmp_path), 0
    for data in damaged_copies(path.read_bytes(), 150):
        path.write_bytes(data)
        refused += import_or_none(path) is None
    assert refused > 120


def cells(value):
    """Every (container, key) of a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from cells(value[key])


def test_a_false_description_never_escapes_as_a_traceback(members, tmp_path):
    chance, refused = random.Random(0), 0
    for _ in range(300):
        config = json.loads(members[CONFIG])
        container, key = chance.choice(list(cells(config)))
        container[key] = chance.choice([None, True, -1, 0, 10**12, 0.5, "", "dense", [], [0, 0], [[]], {}])
        refused += import_or_none(packed(members | {CONFIG: json.dumps(config)}, tmp_path)) is None
    assert refused > 50
