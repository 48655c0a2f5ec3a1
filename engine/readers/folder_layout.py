"""What the names of folders and files say: each file's class, and its side of the split."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import PurePath

from engine.data.table import Side

Labels = list[str | None]

_SIDE_WORDS: dict[Side, str] = {
    "training": r"train(?:ing)?|trn|learn(?:ing)?|обуч\w*|трен\w*|entrenamiento|entra[iî]nement|treino|训练集?",
    "validation": r"val|valid|validate|validation|dev|валид\w*|провер\w*|validaci[oó]n|validierung|验证集?",
    "control": r"test(?:ing)?|tst|eval|evaluation|holdout|control|тест\w*|контрол\w*|prueba|teste|测试集?",
}
_FILLER = r"sets?|data(?:set)?|split|images?|imgs?|files?|audio|labels?|выборка|набор|данные"
_SIDE_WORD = {side: re.compile(f"(?:{words})(?:{_FILLER})?") for side, words in _SIDE_WORDS.items()}
_BATCH = re.compile(r"(?:.*[\W_])?(?:fold|part|batch|shard|chunk|images?|imgs?|audio|часть)[\W_]*\d+", re.IGNORECASE)
_DEVICE_WORD = re.compile(
    r"img|image|dsc[nf]?|pxl|p|pic|picture|photo|mvimg|pano|gopr|dji|wa|whatsapp|screenshot|screen|shot|scan|frame|at"
    r"|copy|edited|am|pm|untitled|download|rec|recording|audio|voice|track|фото|снимок|экрана|копия|запись|изображение",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?<!\d)(?:\d{4}([-_.])\d\d\1\d\d|\d\d([-_.])\d\d\2\d{4})(?!\d)")
_FEWEST_IN_A_CLASS = 3


@dataclass(frozen=True)
class Layout:
    classes: Labels
    sides: list[Side]
    by_name: bool = False
    """Whether the classes come from the files' names, rather than from their folders."""
    name_parts: dict[str, Labels] = field(default_factory=dict)
    """Further parts of the names that repeat, and could be the class instead."""

    @property
    def has_class_folders(self) -> bool:
        """Numbered batches such as fold1 and fold2 do not count."""
        names = set(filter(None, self.classes))
        return not self.by_name and len(names) > 1 and not all(map(_BATCH.fullmatch, names))


def read_layout(files: Sequence[PurePath]) -> Layout:
    """`files` are relative to the opened folder."""
    folders = [file.parts[:-1] for file in files]
    if found := _split_level(folders):
        level, sides = found
        parts = [names[level] if len(names) > level else "" for names in folders]
        inner = [names[:level] + names[level + 1 :] for names in folders]
        layout = _label(files, inner, parts, sides)
        # With no classes inside them, the folders train, test and bus, or training and control, are the classes.
        are_plain = all(part in sides and "control" not in _words(part) for part in set(parts) - {""})
        if any(layout.classes) or are_plain:
            return layout
    return _label(files, folders, [""] * len(files), {})


def folder_sides(folders: Sequence[tuple[str, ...]]) -> list[Side]:
    """The side of each file that lies in these folders."""
    level, sides = _split_level(folders) or (0, {})
    return [sides.get(names[level], "training") if len(names) > level else "training" for names in folders]


def side_of(name: str) -> Side | None:
    """The side that a name such as Train, seg_test or validation_set stands for."""
    sides = {side for word in _words(name) for side, pattern in _SIDE_WORD.items() if pattern.fullmatch(word)}
    return sides.pop() if len(sides) == 1 else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _split_level(folders: Sequence[tuple[str, ...]]) -> tuple[int, dict[str, Side]] | None:
    """How deep the folders for training and for another side lie, and the side of each."""
    distinct = set(folders)
    for level in range(max(map(len, distinct), default=0)):
        # Their names differ by the side alone, which tells them from classes such as "toy train" and "test tube".
        alike: dict[tuple[str, ...], dict[str, Side]] = defaultdict(dict)
        for name in sorted({names[level] for names in distinct if len(names) > level}):
            if side := side_of(name):
                rest = (word for word in _words(name) if not side_of(word) and not re.fullmatch(_FILLER, word))
                alike[tuple(rest)][name] = side
        for sides in alike.values():
            if "training" in sides.values() and len(set(sides.values())) > 1:
                return level, sides
    return None


def _label(
    files: Sequence[PurePath], folders: Sequence[tuple[str, ...]], parts: Sequence[str], sides: dict[str, Side]
) -> Layout:
    """`parts` names the folder of the split that each file is in, and `folders` leaves that one out."""
    members: dict[str, list[int]] = defaultdict(list)
    for index, part in enumerate(parts):
        members[part].append(index)
    classes: Labels = [None] * len(files)
    for indices in members.values():
        level = _class_level({folders[index] for index in indices})
        for index in indices:
            classes[index] = folders[index][level] if len(folders[index]) > level else None
    taught = [index for index, part in enumerate(parts) if not sides or sides.get(part) == "training"]
    each_side = [sides.get(part, "training") for part in parts]
    known = {label.casefold() for index in taught if (label := classes[index])}
    if len(known) < 2 and (columns := _name_columns([file.stem for file in files], taught)):
        return Layout(columns[0], each_side, True, {f"name_part_{n}": one for n, one in enumerate(columns[1:], 2)})
    if sides:
        # A lone folder such as train/images or test/unknown only wraps its files.
        wraps = len({label for label in classes if label and not side_of(label)}) < 2
        for indices in members.values():
            if wraps or known.isdisjoint((classes[index] or "").casefold() for index in indices):
                for index in indices:
                    classes[index] = None
    return Layout(classes, each_side)


def _class_level(folders: set[tuple[str, ...]]) -> int:
    """How deep the class folders lie: below any that only wrap them."""
    level = 0
    while any(len(names) > level + 1 for names in folders):
        found = {names[level] for names in folders if len(names) > level}
        if len(found) > 1 and not all(map(side_of, found)):
            break
        level += 1
    return level


def _name_columns(stems: Sequence[str], taught: Sequence[int]) -> list[Labels]:
    """The parts of the names that sort the training files into classes, likeliest first."""
    stems = [_DATE.sub("", stem) for stem in stems]
    fields = [[part for part in re.split(r"[\W_]+", stem) if part] for stem in stems]
    count = len(fields[taught[0]])
    columns: list[Labels] = []
    if all(len(fields[index]) == count for index in taught):
        columns = [[parts[place] if len(parts) == count else None for parts in fields] for place in range(count)]
        columns = [column for column in columns if len({column[index] for index in taught}) > 1]
    # A number can be the class only in front, as in 7_jackson_32. Further on, it counts the files.
    leading = [column for column in columns[:1] if len(columns) > 1 and _are_class_numbers(column, taught)]
    worded = [
        [None if not part or part.isdigit() or _DEVICE_WORD.fullmatch(part) else part for part in column]
        for column in columns
    ]
    worded = [column for column in worded if _are_classes(column, taught)]
    words = _without_numbers(stems, taught)
    # Words that always go together, as in great_dane_1 and shiba_inu_2, are one name.
    whole = _are_classes(words, taught) and all(len(set(column)) >= len(set(words)) for column in worded[:1])
    return [_known_only(column, taught) for column in (*leading, *([words] if whole else worded))]


def _without_numbers(stems: Sequence[str], taught: Sequence[int]) -> Labels:
    """Each name's words, without those that cameras write and those that all the names begin or end with."""
    found = [[word for word in re.findall(r"[^\W\d_]+", stem) if not _DEVICE_WORD.fullmatch(word)] for stem in stems]
    names = {tuple(found[index]) for index in taught} - {()}
    first, last = (
        len(list(takewhile(lambda words: len(set(words)) == 1, zip(*(name[::way] for name in names), strict=False))))
        for way in (1, -1)
    )
    if any(len(name) <= first + last for name in names):
        first = last = 0
    return ["_".join(words[first : len(words) - last]) or None for words in found]


def _are_classes(labels: Labels, taught: Sequence[int]) -> bool:
    counts = Counter(filter(None, (labels[index] for index in taught)))
    sizes = [count for count in counts.values() if count >= _FEWEST_IN_A_CLASS]
    return len(sizes) > 1 and sum(sizes) >= 0.9 * len(taught)


def _are_class_numbers(labels: Labels, taught: Sequence[int]) -> bool:
    distinct = {labels[index] or "" for index in taught}
    are_short = all(label.isdigit() and len(label) <= 3 for label in distinct)
    return are_short and len(distinct) ** 2 <= len(taught) and _are_classes(labels, taught)


def _known_only(labels: Labels, taught: Sequence[int]) -> Labels:
    """A name that stands alone, such as cover.jpg, is no class."""
    counts = Counter(labels[index] for index in taught)
    return [label if counts[label] > 1 else None for label in labels]
