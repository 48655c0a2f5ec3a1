"""Odd rows and segments in plain words, for the verdict, the window, the command line and the report."""

from collections.abc import Sequence

from engine.data.table import list_some
from engine.discovery.segments import Segment, Trait
from engine.evaluation.assessment import Discovery
from engine.language import _, ngettext, quoted
from engine.readers.cells.cell_format import Kind


def discovery_sentences(found: Discovery) -> list[str]:
    return _segment_sentences(found) if found.segments else _odd_row_sentences(found)


def segment_table(segments: Sequence[Segment]) -> list[list[str]]:
    header = [_("Segment"), _("Share"), _("Its average or share, against the other rows")]
    return [header, *([str(place + 1), f"{one.share:.0%}", segment_line(one)] for place, one in enumerate(segments))]


def segment_line(segment: Segment, separator: str = "; ") -> str:
    return separator.join(map(_trait_text, segment.traits)) or _("Nothing")


def _trait_text(trait: Trait) -> str:
    if trait.label is not None:
        words = _("{column} = {label} ({inside} against {outside})")
    elif trait.kind is Kind.DATE and trait.effect > 0:
        words = _("later {column} ({inside} against {outside})")
    elif trait.kind is Kind.DATE:
        words = _("earlier {column} ({inside} against {outside})")
    elif trait.effect > 0:
        words = _("higher {column} ({inside} against {outside})")
    else:
        words = _("lower {column} ({inside} against {outside})")
    return words.format(
        column=trait.column, label=trait.label or _("(gap)"), inside=trait.inside, outside=trait.outside
    )


def _odd_row_sentences(found: Discovery) -> list[str]:
    if not found.odd_rows:
        return [
            _("No row stands out."),
            _("The rows are ranked all the same, but even the first is no odder than chance would give."),
        ]
    lead = ngettext("{count:,} row of {rows:,} stands out.", "{count:,} rows of {rows:,} stand out.", found.odd_rows)
    return [
        lead.format(count=found.odd_rows, rows=found.rows),
        _("An oddness above {bar:.1f} is more than chance would give in a table of this size.").format(bar=found.bar),
        _("The odd cell is most often in {columns}.").format(
            columns=list_some([quoted(name) for name in found.odd_columns])
        ),
    ]


def _segment_sentences(found: Discovery) -> list[str]:
    count = len(found.segments)
    apart = [str(place + 1) for place, segment in enumerate(found.segments) if segment.apart]
    if count == 1:
        return [_("The rows are too few, or too much alike, to be cut into segments.")]
    if len(apart) == count:
        lead = ngettext(
            "The rows fall into {count} clear segment.", "The rows fall into {count} clear segments.", count
        )
        said = [lead.format(count=count), _("Few rows lie between them.")]
    elif apart:
        lead = ngettext("The rows are cut into {count} segment.", "The rows are cut into {count} segments.", count)
        clear = ngettext(
            "Segment {numbers} stands clearly apart.", "Segments {numbers} stand clearly apart.", len(apart)
        )
        rest = _("The others shade into each other, so their borders are arbitrary.")
        said = [lead.format(count=count), clear.format(numbers=", ".join(apart)), rest]
    else:
        rest = ngettext(
            "The rows are cut into {count} part all the same, which may be handy, but its borders are arbitrary.",
            "The rows are cut into {count} parts all the same, which may be handy, but their borders are arbitrary.",
            count,
        )
        lead = _("These segments shade into each other.") if found.asked else _("No natural segments were found.")
        said = [lead, rest.format(count=count)]
    if found.asked and count < found.asked:
        said.append(_("There are too few different rows for {count} segments.").format(count=found.asked))
    return said
