from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.attention import Attention, Heads, heads_text
from engine.blocks.base import Block, Fix, ShapeFault, shape_text
from engine.blocks.batch_norm import Epsilon
from engine.blocks.composite import INPUT, Composite, Part
from engine.blocks.dense import Dense
from engine.blocks.layer_norm import EPSILON, LayerNorm
from engine.blocks.merges import Add
from engine.blocks.regularisation import Dropout, DropoutRate
from engine.blocks.sequences import FAMILY, require_sequence
from engine.language import N_, _

Hidden = Annotated[
    int,
    Meta(
        title=N_("Hidden neurons"),
        description=N_("The size of the layer that works on each step. Unless it is set, four times the channels."),
        ge=1,
        le=65536,
    ),
]
NormPlace = Annotated[
    Literal["after", "before"],
    Meta(
        title=N_("Place of LayerNorm"),
        description=N_("After each skip connection, or before each layer, which is steadier in a deep network."),
    ),
]


class Transformer(Composite, frozen=True):
    """One encoder layer."""

    icon = "mdi6.transit-connection-variant"
    help = N_("Attention, and then a small network on each step. Each has a skip connection and a LayerNorm.")
    family = FAMILY

    heads: Heads = 4
    hidden: Hidden | None = None
    norm: NormPlace = "after"
    dropout: DropoutRate = 0.0
    epsilon: Epsilon = EPSILON

    @property
    def is_random(self) -> bool:
        return bool(self.dropout)

    def summary(self) -> str:
        return f"{heads_text(self.heads)} · {self.hidden or _('auto')}"

    def parts(self, shape: Shape) -> dict[str, Part]:
        require_sequence(shape)
        if (channels := shape[1]) == 1:
            message = _("It needs several channels at each step, but {shape} values arrive.")
            raise ShapeFault(message.format(shape=shape_text(shape)), Fix(_("Insert Dense"), Dense(32, "linear", 0.0)))
        feed_forward = {
            "hidden": Dense(self.hidden or 4 * channels, "gelu", 0.0),
            "dense": Dense(channels, "linear", 0.0),
        }
        first = self._residual(INPUT, "attention", {"attention": Attention(self.heads)})
        return first | self._residual(next(reversed(first)), "dense", feed_forward)

    def _residual(self, source: str, name: str, layers: Mapping[str, Block]) -> dict[str, Part]:
        norm: dict[str, Block] = {f"{name}_norm": LayerNorm(self.epsilon)}
        dropout: dict[str, Block] = {f"{name}_dropout": Dropout(self.dropout)} if self.dropout else {}
        skip: dict[str, Block] = {f"{name}_skip": Add()}
        residual = {**layers, **dropout, **skip}
        chain = norm | residual if self.norm == "before" else residual | norm
        return {
            key: Part(block, (source, previous) if block.merges else (previous,))
            for (key, block), previous in zip(chain.items(), [source, *chain], strict=False)
        }
