from dataclasses import replace

from designer.document import recovery
from designer.document.storage import Storage
from tests.support.runs import trained
from tests.support.window import set_training, settle


def test_an_edit_rewrites_no_run_and_the_copy_restores_them_all(qtbot, document):
    keeper = recovery.Recovery(document, Storage(document))

    def autosaved():
        keeper.autosave()
        settle(qtbot, document)
        return {(path, path.stat().st_ino) for path in recovery.folder().glob("*.runs/*")}

    runs = [replace(trained(), id=name) for name in "abc"]
    document.set_runs(runs, runs[1])
    first = autosaved()
    set_training(document, seed=9)
    assert autosaved() == first and len(first) == 3
    document.set_runs([replace(runs[0], name="renamed"), runs[1]], runs[1])
    assert (len(autosaved()), len(autosaved() & first)) == (2, 1)
    [path] = recovery.folder().glob("*.nbproj")
    project = recovery.Copy.at(path).read()
    assert [run.name for run in project.runs] == ["renamed", runs[1].name]
    assert (project.run.id, project.settings.seed, project.extras) == ("b", 9, {})
    keeper.close()
    assert not list(recovery.folder().iterdir())
