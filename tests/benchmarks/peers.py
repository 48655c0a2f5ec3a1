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

    activation = {"relu": nn.ReLU, "tanh": nn.Tanh}[work.activation]
    x, y = torch.from_numpy(inputs).reshape(-1, *work.shape), torch.from_numpy(labels)
    x = x.permute(0, 3, 1, 2) if work.filters else x
    stack = [part for count in work.filters for part in (nn.LazyConv2d(count, 3), activation(), nn.MaxPool2d(2))]
    stack.append(nn.Flatten())
    for units in work.dense:
        stack += [nn.LazyLinear(units), activation()]
        stack += [nn.LazyBatchNorm1d(), nn.Dropout(work.dropout)] if work.dropout else []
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
    from keras import Input, Sequential, layers

    network = Sequential([Input(work.shape)])
    for count in work.filters:
        network.add(layers.Conv2D(count, 3, activation=work.activation))
        network.add(layers.MaxPool2D())
    network.add(layers.Flatten())
    for units in work.dense:
        network.add(layers.Dense(units, work.activation))
        if work.dropout:
            network.add(layers.BatchNormalization())
            network.add(layers.Dropout(work.dropout))
    network.add(layers.Dense(work.classes, "softmax"))
    network.compile("adam", "sparse_categorical_crossentropy")
    return lambda epochs: network.fit(inputs.reshape(-1, *work.shape), labels, work.batch, epochs, verbose=0)
