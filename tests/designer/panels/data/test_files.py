from PIL import Image

from designer.panels.data.panel import DataPanel
from tests.support.window import click, find, settle, show


def test_a_table_that_names_pictures_gets_two_inputs_and_thumbnails(qtbot, document, tmp_path):
    rows = [f"{number}.png,{number * 7 % 5}.5,{'ab'[number % 2]}" for number in range(9)]
    for number in range(8):
        Image.new("RGB", (8, 8), (30 * number, 0, 0)).save(tmp_path / f"{number}.png")
    (tmp_path / "labels.csv").write_text("\n".join(["photo,size,label", *rows]))
    panel = show(qtbot, DataPanel(document), height=300)
    document.data.open(tmp_path)
    settle(qtbot, document)
    assert (document.dataset.inputs, len(document.draft.graph.inputs())) == (("photo", "size"), 2)
    assert panel.grid.isVisible()
    click(find(panel, "Show thumbnails"))
    qtbot.waitUntil(lambda: len(panel.gallery.thumbnails.loaded) == 9)
    assert panel.gallery.isVisible()
