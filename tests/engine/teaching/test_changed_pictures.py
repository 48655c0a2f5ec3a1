import numpy as np

import engine
from engine.encoders.previews import slots_preview
from engine.teaching.changed_pictures import MOST_SHOWN, changed_pictures
from tests.support.datasets import write_pictures


def test_blocks_after_input_show_their_draws_as_pictures(tmp_path):
    net = ["Input", "Flip", "Noise", "Conv2D(3, padding=same)", "Shift", "Flatten", "Output"]
    model = engine.train(write_pictures(tmp_path, 5), net=net, epochs=1).model
    values = model.schema.media.slots_of([tmp_path / "left" / "1.png"])
    plain = slots_preview(model.schema, values[0])
    flipped, noisy = changed_pictures(model, values).values()
    assert {each.tobytes() for each in flipped} == {plain.tobytes(), plain[:, ::-1].tobytes()}
    assert np.shape(noisy) == (MOST_SHOWN, *plain.shape)
