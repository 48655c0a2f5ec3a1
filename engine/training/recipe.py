"""The training settings that users can choose, and the full recipe that they come to."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from engine.language import N_

LossName = Literal["cross_entropy", "mse", "mae"]
OptimizerName = Literal["adam", "sgd", "rmsprop"]

MAX_EPOCHS = 1_000_000

RecipeName = Annotated[
    Literal["auto", "plain"],
    Meta(
        title=N_("Recipe"),
        description=N_("Auto aims at the best accuracy. Plain is the textbook: standardised inputs and constant Adam."),
    ),
]
Epochs = Annotated[
    int, Meta(title=N_("Epochs"), description=N_("How many times every training row is shown."), ge=1, le=MAX_EPOCHS)
]
BatchSize = Annotated[
    int, Meta(title=N_("Batch size"), description=N_("How many rows make one step."), ge=1, le=1_000_000)
]
Optimizer = Annotated[
    OptimizerName,
    Meta(title=N_("Optimizer"), description=N_("The rule that moves the weights. SGD has a momentum of 0.9.")),
]
LearningRate = Annotated[
    float, Meta(title=N_("Learning rate"), description=N_("How far each step moves the weights."), ge=1e-8, le=1000)
]
Loss = Annotated[LossName, Meta(title=N_("Loss"), description=N_("The error Q that training makes smaller."))]
Seed = Annotated[
    int,
    Meta(
        title=N_("Seed"),
        description=N_("Fixes the first weights and the order of the rows, but not the split."),
        ge=0,
        le=2**31 - 1,
    ),
]
WeightDecay = Annotated[
    float, Meta(title=N_("Weight decay"), description=N_("How strongly weights are pulled towards zero."), ge=0, le=10)
]
Schedule = Annotated[
    Literal["cosine", "constant"],
    Meta(title=N_("Schedule"), description=N_("Cosine warms the learning rate up, then lowers it to zero.")),
]
Averaging = Annotated[
    bool, Meta(title=N_("Averaging"), description=N_("Use a running average of the weights, which is steadier."))
]
Keep = Annotated[
    Literal["best", "last"],
    Meta(title=N_("Epoch kept"), description=N_("Best is the epoch with the lowest loss on the validation rows.")),
]
Patience = Annotated[
    int,
    Meta(
        title=N_("Patience"),
        description=N_("Stop after so many epochs without a new best one. 0 runs every epoch."),
        ge=0,
        le=MAX_EPOCHS,
    ),
]
LastFit = Annotated[
    bool,
    Meta(
        title=N_("Last fit"),
        description=N_("At the end, train afresh with the validation rows too, stressing the columns that mattered."),
    ),
]
Scaling = Annotated[
    Literal["robust", "standard", "none"],
    Meta(title=N_("Scaling"), description=N_("Robust scaling uses the median and softly clips outliers.")),
]
Bins = Annotated[
    int,
    Meta(
        title=N_("Bins"),
        description=N_("Extra features that cut each number's range into pieces. 0 turns them off."),
        ge=0,
        le=128,
    ),
]
GapFlags = Annotated[
    bool, Meta(title=N_("Gap flags"), description=N_("Add a feature that tells the network where a value is missing."))
]


class TrainingSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """None leaves a setting to the recipe."""

    recipe: RecipeName = "auto"
    epochs: Epochs | None = None
    batch_size: BatchSize | None = None
    optimizer: Optimizer | None = None
    learning_rate: LearningRate | None = None
    loss: Loss | None = None
    seed: Seed = 0
    weight_decay: WeightDecay | None = None
    schedule: Schedule | None = None
    averaging: Averaging | None = None
    keep: Keep | None = None
    patience: Patience | None = None
    last_fit: LastFit | None = None
    scaling: Scaling | None = None
    bins: Bins | None = None
    gap_flags: GapFlags | None = None


class Recipe(msgspec.Struct, frozen=True):
    """Every setting with the value that it took. The defaults are the plain recipe."""

    recipe: RecipeName = "plain"
    epochs: Epochs = 60
    batch_size: BatchSize = 32
    optimizer: Optimizer = "adam"
    learning_rate: LearningRate = 0.001
    loss: Loss = "mse"
    seed: Seed = 0
    weight_decay: WeightDecay = 0.0
    schedule: Schedule = "constant"
    averaging: Averaging = False
    keep: Keep = "last"
    patience: Patience = 0
    last_fit: LastFit = False
    scaling: Scaling = "standard"
    bins: Bins = 0
    gap_flags: GapFlags = False
    beta2: float = 0.999
    """How slowly Adam forgets the size of past gradients."""
