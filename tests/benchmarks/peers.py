"""The same network, data, batch size and Adam in scikit-learn, PyTorch and Keras. Each gives `fit(epochs)`."""

import os
import warnings


def scikit_learn(work, inputs, labels):
    from sklearn.neural_network import MLPClassifier

    def fit(epochs):
        peer = MLPClassifier(work.dense, work.activation, alpha=0, batch_size=work.batch)
        with warnings.catch_warnings(action="ignore"):
            peer.set_params(max_iter=epochs, n_iter_no_change=epochs).fit(inputs, labels)

    return fit


def pytorch(work, inputs, labels):
    import torch
    from torch import nn

    class Skipping(nn.Sequential):
        def forward(self, values):
            return values + super().forward(values)

    class Reading(nn.LSTM):
        def forward(self, values):
            return super().forward(values)[0][:, -1]

    activation = {"relu": nn.ReLU, "tanh": nn.Tanh}[work.activation]
    x, y = torch.from_numpy(inputs), torch.from_numpy(labels)
    x = x.permute(0, 3, 1, 2) if work.filters else x
    stack = [part for count in work.filters for part in (nn.LazyConv2d(count, 3), activation(), nn.MaxPool2d(2))]
    stack += [Reading(work.shape[-1], work.lstm, batch_first=True)] if work.lstm else []
    if work.transformer:
        heads, hidden = work.transformer
        stack.append(
            nn.TransformerEncoderLayer(work.shape[-1], heads, hidden, dropout=0, activation="gelu", batch_first=True)
        )
    stack.append(nn.Flatten())
    for place, units in enumerate(work.dense):
        dense = [nn.LazyLinear(units), activation()]
        stack += [Skipping(*dense)] if work.skips and place else dense
        stack += [nn.LazyBatchNorm1d()] if work.batch_norm else []
        stack += [nn.Dropout(work.dropout)] if work.dropout else []
    network = nn.Sequential(*stack, nn.LazyLinear(work.classes))
    network(x[:2])
    network.to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)

    def fit(epochs):
        for batch in (batch for _ in range(epochs) for batch in torch.randperm(len(x)).split(work.batch)):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(x[batch]), y[batch]).backward()
            optimizer.step()

    return fit


def keras_on_jax(work, inputs, labels):
    os.environ["KERAS_BACKEND"] = "jax"
    from keras import Input, Model, layers

    x = start = Input(inputs.shape[1:])
    for count in work.filters:
        x = layers.MaxPool2D()(layers.Conv2D(count, 3, activation=work.activation)(x))
    x = layers.LSTM(work.lstm)(x) if work.lstm else x
    if work.transformer:
        heads, hidden, channels = *work.transformer, work.shape[-1]
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(heads, channels // heads)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(channels)(layers.Dense(hidden, "gelu")(x)))
    x = layers.Flatten()(x)
    for place, units in enumerate(work.dense):
        dense = layers.Dense(units, work.activation)(x)
        x = x + dense if work.skips and place else dense
        x = layers.BatchNormalization()(x) if work.batch_norm else x
        x = layers.Dropout(work.dropout)(x) if work.dropout else x
    network = Model(start, layers.Dense(work.classes, "softmax")(x))
    network.compile("adam", "sparse_categorical_crossentropy")
    return lambda epochs: network.fit(inputs, labels, work.batch, epochs, verbose=0)
