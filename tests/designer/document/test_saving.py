from designer.document.model_files import save_file
from engine.data.choices import DataSettings, SplitSettings
from tests.support.runs import customers, write_csv
from tests.support.window import settle


def test_a_result_is_saved_anywhere_but_over_the_data_or_its_control_file(qtbot, document, tmp_path):
    data, control = (write_csv(tmp_path / f"{seed}.csv", customers(40, seed)) for seed in (0, 1))
    document.data.open(data, DataSettings(split=SplitSettings(control_file=str(control))))
    settle(qtbot, document)
    for path, refused in ((data, True), (control, True), (tmp_path / "new.csv", False)):
        with qtbot.waitSignal(document.said) as said:
            save_file(document, path, lambda report, path=path: path.write_text("result"))
        assert said.args[1] == refused == (path.read_bytes() != b"result")
