"""The small tables that ship with the program."""

from dataclasses import dataclass
from pathlib import Path

from engine.errors import UserError
from engine.home import RESOURCES
from engine.language import N_, _, current_language

FOLDER = RESOURCES / "samples"


@dataclass(frozen=True)
class Sample:
    """`title` and `description` are untranslated. `target` is the column that opening the file proposes."""

    name: str
    title: str
    description: str
    target: str

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}.csv"

    @property
    def local_path(self) -> Path:
        """The copy with its names and labels in the program's language, if there is one."""
        copy = FOLDER / current_language() / self.path.name
        return copy if copy.exists() else self.path


SAMPLES = (
    Sample("penguins", N_("Penguins"), N_("Tell three species apart by beak, flipper and weight."), "species"),
    Sample("iris", N_("Iris"), N_("Name a flower from four measurements."), "species"),
    Sample("wine", N_("Wine"), N_("Find the grape from a chemical analysis."), "cultivar"),
    Sample("digits", N_("Digits"), N_("Read handwritten digits of 8×8 pixels."), "digit"),
    Sample("diabetes", N_("Diabetes"), N_("Predict a number: how far the disease goes in a year."), "progression"),
    Sample("sales", N_("Shop sales"), N_("Forecast the next quarter of four made-up shops."), "sales"),
    Sample("reviews", N_("Reviews"), N_("Tell praise from blame in made-up reviews."), "verdict"),
    Sample("orders", N_("Orders"), N_("Find the six typing errors among made-up orders."), "price_per_bag"),
)


def find_sample(name: str) -> Sample:
    for sample in SAMPLES:
        if sample.name == name:
            return sample
    message = _("There is no sample {name}. The samples are: {names}.")
    raise UserError(message.format(name=name, names=", ".join(sample.name for sample in SAMPLES)))
