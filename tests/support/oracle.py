"""Every block written afresh in JAX, from its documented meaning. It shares no arithmetic with the engine."""

import itertools
import math

import jax
import numpy as np
from jax import lax
from jax import numpy as jnp
from jax.scipy.ndimage import map_coordinates
from scipy import ndimage, optimize
from scipy.stats import binom

ACTIVATIONS = {
    "relu": jax.nn.relu,
    "leaky_relu": lambda z: jax.nn.leaky_relu(z, 0.01),
    "relu6": jax.nn.relu6,
    "hard_swish": jax.nn.hard_swish,
    "hard_sigmoid": jax.nn.hard_sigmoid,
    "silu": jax.nn.silu,
    "gelu": lambda z: jax.nn.gelu(z, approximate=False),
    "softplus": jax.nn.softplus,
    "tanh": jnp.tanh,
    "sigmoid": jax.nn.sigmoid,
    "sign": lambda z: lax.stop_gradient(jnp.sign(z)) + (z - lax.stop_gradient(z)),
    "linear": lambda z: z,
    "softmax": jax.nn.softmax,
}


def expected_step(model, rows, targets, loss, seen):
    """What `tests.support.stepping.take_step` should give. Random draws are read off the outputs that it has `seen`."""
    nodes = list(model.network.nodes.values())
    places = {key: place for place, key in enumerate(model.network.nodes)}
    frozen = [model.graph.nodes[key].frozen for key in places]

    def forward(weights, training):
        values, masks, statistics = [], [], {}
        for place, node in enumerate(nodes):
            sources = [places[source] for source in node.sources]
            xs = [values[source] for source in sources] or [jnp.reshape(rows, (len(rows), *node.shape))]
            own = weights[place]
            if node.block.name == "BatchNorm" and training and not frozen[place]:
                measured = {name: f(xs[0], tuple(range(xs[0].ndim - 1))) for name, f in _STATISTICS.items()}
                for name, fresh in measured.items():
                    kept = node.block.momentum
                    statistics[f"remembered {place} {name}"] = own[name] * kept + fresh * (1 - kept)
                own = own | measured
            real = next((masks[source] for source in sources if masks[source] is not None), None)
            if node.block.name == "Embedding" and node.block.padding:
                xs = [jnp.take_along_axis(xs[0], jnp.argsort(xs[0] == 0, stable=True), 1)]
                real = (xs[0] != 0).at[:, 0].set(True)[..., None]
            if node.block.name in _OVER_STEPS:
                every_step = jnp.ones(xs[0].shape[:-1], bool)[..., None]
                y = _OVER_STEPS[node.block.name](node.block, own, xs[0], every_step if real is None else real)
            else:
                y = _PREDICTIONS[node.block.name](node.block, own, *xs)
            if training and sources:
                y = _training_mode(node.block, y, seen[f"training {sources[0]}"], seen[f"training {place}"])
            masks.append(real if real is not None and y.shape[:-1] == real.shape[:-1] else None)
            values.append(y if masks[-1] is None else y * real)
        return values, statistics

    def mean_loss(weights):
        values, statistics = forward(weights, training=True)
        wanted = values[0] if targets is None else _wanted(model, targets)
        named = {f"training {place}": y for place, y in enumerate(values)}
        return _loss(loss, model.output.activation, values[-1], wanted), named | statistics

    def everything(weights):
        (error, results), gradients = jax.value_and_grad(mean_loss, has_aux=True)(weights)
        results |= {f"predicting {place}": y for place, y in enumerate(forward(weights, training=False)[0])}
        for place, own in enumerate(gradients):
            learned = (
                () if frozen[place] or nodes[place].block.name == "Standardise" else own.keys() - _STATISTICS.keys()
            )
            results |= {f"gradient {place} {name}": own[name] for name in learned}
        return results | {"loss": error}

    weights = [dict(model.weights.get(key, {})) for key in places]
    return jax.device_get(jax.jit(everything, compiler_options={"xla_backend_optimization_level": 0})(weights))


def _wanted(model, targets):
    if not model.context.classifies:
        return targets
    count = len(model.schema.classes)
    marks = targets if count == 2 else np.eye(count)[targets[:, 0].astype(int)]
    return marks * 2 - 1 if model.output.activation in ("sign", "tanh") else marks


def _loss(name, activation, y, wanted):
    if name == "tweedie":
        power = 1.5
        terms = wanted ** (2 - power) / (1 - power) / (2 - power) - wanted * y ** (1 - power) / (1 - power)
        return 2 * jnp.mean(terms + y ** (2 - power) / (2 - power))
    if name != "cross_entropy":
        return jnp.mean(jnp.square(y - wanted) if name == "mse" else jnp.abs(y - wanted))
    against = (1 - wanted) * jnp.log1p(-y) if activation == "sigmoid" else 0
    return -jnp.mean(jnp.sum(wanted * jnp.log(y) + against, axis=1))


def _training_mode(block, y, seen_x, seen_y):
    sample = tuple(range(1, y.ndim))
    if block.name in ("Dropout", "Dense"):
        rate = block.rate if block.name == "Dropout" else block.dropout
        return y * (seen_y != 0) / (1 - rate) if rate else y
    if block.name == "Noise":
        return y + (seen_y - seen_x)
    if block.name == "Brightness" and block.mode == "random":
        return y + (seen_y - seen_x).mean(sample, keepdims=True)
    if block.name == "Contrast" and block.mode == "random":
        return y * (seen_y * seen_x).sum(sample, keepdims=True) / np.square(seen_x).sum(sample, keepdims=True)
    if block.name in ("Flip", "Shift", "Rotate", "Zoom"):
        places = np.array([_places_drawn(block, *pair) for pair in zip(seen_x, seen_y, strict=True)])
        return jax.vmap(lambda x, own: map_coordinates(x, list(own), 1, "nearest"))(y, places)
    return y


def _places_drawn(block, before, after):
    """Where each value of a moved picture comes from, by the allowed move that best explains it."""
    middle = (np.array(before.shape[:2])[:, None, None, None] - 1) / 2
    *around, channel = np.indices(before.shape)
    down, across = around - middle

    def places(draw):
        if block.name == "Rotate":
            turned = (across + 1j * down) * np.exp(1j * np.radians(draw[0] * block.degrees))
            moved = turned.imag, turned.real
        elif block.name == "Zoom":
            moved = np.array([down, across]) / (1 + draw[0] * block.share)
        else:
            moved = (down * draw[0], across * draw[1]) if block.name == "Flip" else (down + draw[0], across + draw[1])
        return np.array([*(moved + middle), channel])

    def misses(draw):
        return (ndimage.map_coordinates(before.astype(float), places(draw), order=1, mode="nearest") - after).ravel()

    def best(draws):
        return min(draws, key=lambda draw: np.square(misses(draw)).sum())

    if block.name == "Flip":
        signs = [(1,) if block.direction == other else (1, -1) for other in ("horizontal", "vertical")]
        return places(best(itertools.product(*signs)))
    if block.name == "Shift":
        reaches = [round(block.share * side) for side in before.shape[:2]]
        return places(best(itertools.product(*(range(-reach, reach + 1) for reach in reaches))))
    return places(optimize.least_squares(misses, best(np.linspace(-0.99, 0.99, 41)[:, None]), bounds=(-1, 1)).x)


def _dense(block, own, x):
    return ACTIVATIONS[block.activation](x @ own["weights"] + own["bias"])


def _convolution(block, own, x):
    layout = ("NHWC", "HWIO", "NHWC") if x.ndim == 4 else ("NWC", "WIO", "NWC")
    strides = [block.stride] * (x.ndim - 2)
    groups = x.shape[-1] if block.name == "DepthwiseConv2D" else block.groups
    margins = _margins(block, x, block.stride)
    sums = lax.conv_general_dilated(x, own["weights"], strides, margins, None, None, layout, groups)
    return ACTIVATIONS[block.activation](sums + own["bias"])


def _margins(block, x, stride):
    sides = x.shape[1:-1]
    pairs = lax.padtype_to_pads(sides, [block.size] * len(sides), [stride] * len(sides), block.padding.upper())
    return [(before + block.margin, after + block.margin) for before, after in pairs]


def _pool(block, x, start, combine):
    stride = block.stride or block.size
    window, strides = ((1, *[side] * (x.ndim - 2), 1) for side in (block.size, stride))
    return lax.reduce_window(x, start, combine, window, strides, [(0, 0), *_margins(block, x, stride), (0, 0)])


def _border(block, x, sign):
    pairs = [(block.top, block.bottom), (block.left, block.right)][4 - x.ndim :]
    return lax.pad(x, 0.0, [(sign * before, sign * after, 0) for before, after in [(0, 0), *pairs, (0, 0)]])


def _product(block, own, *xs):
    axes = max(x.ndim for x in xs)
    return math.prod(jnp.expand_dims(x, range(1, 1 + axes - x.ndim)) for x in xs)


def _positions(x):
    """The axes of a picture or a sequence, or the one axis of a vector."""
    return tuple(range(1, max(x.ndim - 1, 2)))


def _extreme(pick, start):
    def extreme(block, own, x, real):
        return pick(x, _positions(x), where=real, initial=start).reshape(len(x), -1)

    return extreme


def _reshape(block, own, x):
    count = x[0].size
    side = round(count**0.5)
    return x.reshape(len(x), *(block.shape or ((side, side, 1) if side**2 == count else (count, 1))))


def _upsample(block, own, x):
    for axis in _positions(x):
        x = jnp.repeat(x, block.size, axis)
    return x


def _denoise(block, own, x):
    steps, axes = np.arange(block.size), _positions(x)
    neighbours, shares = np.arange(x.size).reshape(1, *x.shape), np.ones(1)
    for axis in axes:
        nearest = [np.arange(x.shape[axis]) + step - block.size // 2 for step in steps]
        neighbours = np.concatenate([neighbours.take(places, axis + 1, mode="clip") for places in nearest])
        shares = np.kron(binom.pmf(steps, block.size - 1, 0.5), shares)
    windows = x.ravel()[neighbours]
    return jnp.sort(windows, 0)[len(shares) // 2] if block.method == "median" else jnp.tensordot(shares, windows, 1)


def _normalise(block, own, x):
    return (x - own["mean"]) / jnp.sqrt(own["variance"] + block.epsilon) * own["scale"] + own["shift"]


def _filter(block, own, x):
    return jnp.where(x > block.threshold if block.keep == "above" else x < block.threshold, x, 0)


def _layer_norm(own, x, epsilon):
    return jax.nn.standardize(x, variance=x.var(-1, keepdims=True), epsilon=epsilon) * own["scale"] + own["shift"]


def _attention(block, own, x, real):
    qkv = [each.reshape(*x.shape[:2], block.heads, -1) for each in jnp.split(x @ own["weights"] + own["bias"], 3, -1)]
    mixed = jax.nn.dot_product_attention(*qkv, mask=real[:, None, None, :, 0])
    return mixed.reshape(*x.shape[:2], -1) @ own["output_weights"] + own["output_bias"]


def _transformer(block, own, x, real):
    def part(name):
        return {key.split(".")[1]: array for key, array in own.items() if key.startswith(f"{name}.")}

    def feed_forward(x):
        hidden = ACTIVATIONS["gelu"](x @ own["hidden.weights"] + own["hidden.bias"])
        return hidden @ own["dense.weights"] + own["dense.bias"]

    for name, layer in ("attention", lambda x: _attention(block, part("attention"), x, real)), ("dense", feed_forward):
        if block.norm == "before":
            x = x + layer(_layer_norm(part(f"{name}_norm"), x, block.epsilon))
        else:
            x = _layer_norm(part(f"{name}_norm"), x + layer(x), block.epsilon)
    return x


def _lstm_cell(own, x, state, memory):
    i, f, g, o = jnp.split(x @ own["weights"] + state @ own["recurrent"] + own["bias"], 4, -1)
    memory = jax.nn.sigmoid(f) * memory + jax.nn.sigmoid(i) * jnp.tanh(g)
    return jax.nn.sigmoid(o) * jnp.tanh(memory), memory


def _gru_cell(own, x, state, memory):
    (xz, xr, xn), (hz, hr, hn) = (
        jnp.split(z, 3, -1) for z in (x @ own["weights"] + own["bias"], state @ own["recurrent"])
    )
    z, r = jax.nn.sigmoid(xz + hz), jax.nn.sigmoid(xr + hr)
    return z * state + (1 - z) * jnp.tanh(xn + r * (hn + own["recurrent_bias"])), memory


def _recurrent(block, own, x, real):
    def read(direction):
        weights = {name: array[direction] for name, array in own.items()}

        def step(before, arriving):
            after = (_lstm_cell if block.name == "LSTM" else _gru_cell)(weights, arriving[0], *before)
            after = tuple(jnp.where(arriving[1], new, old) for new, old in zip(after, before, strict=True))
            return after, after[0]

        zeros = jnp.zeros((len(x), block.units))
        (last, _), states = lax.scan(
            step, (zeros, zeros), (x.swapaxes(0, 1), real.swapaxes(0, 1)), reverse=direction == 1
        )
        return states.swapaxes(0, 1) if block.sequence else last

    return jnp.concatenate([read(direction) for direction in range(1 + block.bidirectional)], -1)


# These also take which steps are real, as [rows, steps, 1].
_OVER_STEPS = {
    "Max": _extreme(jnp.max, -np.inf),
    "Min": _extreme(jnp.min, np.inf),
    "GlobalAvgPool": lambda block, own, x, real: x.mean(_positions(x), where=real),
    "Attention": _attention,
    "Transformer": _transformer,
    "LSTM": _recurrent,
    "GRU": _recurrent,
}
_STATISTICS = {"mean": jnp.mean, "variance": jnp.var}
_PREDICTIONS = {
    **dict.fromkeys(("Input", "Dropout", "Noise", "Flip", "Shift", "Rotate", "Zoom"), lambda block, own, x: x),
    "Dense": _dense,
    "Output": lambda block, own, x: _dense(block, own, x).reshape(len(x), *block.shape),
    "Conv2D": _convolution,
    "Conv1D": _convolution,
    "MaxPool": lambda block, own, x: _pool(block, x, -np.inf, lax.max),
    "AvgPool": lambda block, own, x: _pool(block, x, 0.0, lax.add) / _pool(block, jnp.ones_like(x), 0.0, lax.add),
    "DepthwiseConv2D": _convolution,
    "Activation": lambda block, own, x: ACTIVATIONS[block.activation](x),
    "Pad": lambda block, own, x: _border(block, x, 1),
    "Crop": lambda block, own, x: _border(block, x, -1),
    "Flatten": lambda block, own, x: x.reshape(len(x), -1),
    "Reshape": _reshape,
    "Upsample": _upsample,
    "BatchNorm": _normalise,
    "Standardise": lambda block, own, x: (x - own["mean"]) / jnp.sqrt(own["variance"]) * own["scale"] + own["shift"],
    "LayerNorm": lambda block, own, x: _layer_norm(own, x, block.epsilon),
    "Embedding": lambda block, own, x: jnp.take(own["table"], x.astype(int), 0, mode="clip"),
    "Position": lambda block, own, x: x + own["table"],
    "Filter": _filter,
    "Brightness": lambda block, own, x: x + block.change if block.mode == "fixed" else x,
    "Contrast": lambda block, own, x: x * (1 + block.change) if block.mode == "fixed" else x,
    "Denoise": _denoise,
    "Concat": lambda block, own, *xs: jnp.concatenate(xs, -1),
    "Add": lambda block, own, *xs: jnp.stack(xs).sum(0),
    "Multiply": _product,
    "Average": lambda block, own, *xs: jnp.stack(xs).mean(0),
}
