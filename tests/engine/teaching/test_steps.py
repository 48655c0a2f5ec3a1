import numpy as np
import pytest
from scipy.special import softmax

import engine
from engine.data.choices import DataSettings
from engine.data.prepare import prepare_dataset
from engine.graph.notation import write_notation
from engine.graph.templates import TEMPLATES
from engine.teaching.scene import Focus, SceneBuilder
from engine.teaching.steps import follow_steps, steppers
from tests.support.networks import on_words, random_model

ROW = np.array([[3, 1, 8, 2, 0, 0, 0, 0, 0, 0, 0]], np.float32)


def followed(*blocks):
    model = random_model(*on_words(*blocks))
    outputs = {key: output[0] for key, output in model.activations(ROW).items()}
    [stepper] = steppers(model)
    return follow_steps(model, outputs, stepper).values, list(outputs.values()), model.weights[stepper.key]


def test_the_states_cover_the_real_steps_and_end_in_the_blocks_output():
    [states], outputs, _weights = followed("GRU(3, bidirectional=true)")
    assert states.shape == (6, 4)
    np.testing.assert_array_equal([*states[:3, -1], *states[3:, 0]], outputs[2])


def test_a_transformers_map_is_each_heads_softmax_over_the_real_steps():
    maps, outputs, weights = followed("Transformer(2)")
    parts = outputs[1][:4] @ weights["attention.weights"] + weights["attention.bias"]
    queries, keys, _values = parts.reshape(4, 3, 2, 3).transpose(1, 2, 0, 3)
    np.testing.assert_allclose(maps, softmax(queries @ keys.swapaxes(1, 2) / 3**0.5, axis=2), atol=1e-6)


@pytest.mark.parametrize("template", [each for each in TEMPLATES if each.for_sequences], ids=lambda each: each.name)
def test_a_template_reads_a_text_beside_a_number_and_its_steps_are_the_words(template):
    random, known = (
        np.random.default_rng(0),
        ["the", "parcel", "came", "late", "and", "my", "card", "was", "charged", "twice"],
    )
    texts = ["my parcel came Tuesday", *(" ".join(random.choice(known, 7)) for _ in range(99))]
    table = engine.read(
        {"note": texts, "price": random.normal(size=100), "late": [str("late" in each) for each in texts]}
    )
    dataset = prepare_dataset(table, DataSettings(targets=("late",)))
    model = engine.train(table, "late", net=write_notation(template.graph(dataset)), epochs=1).model
    assert set(model.schema.input_names) == {"note", "price"}
    assert SceneBuilder(model, dataset).scene(model, Focus(stepper=0)).steps.words == ("my", "parcel", "came", "…")
