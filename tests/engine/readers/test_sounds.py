import tracemalloc

import numpy as np
import pytest
import soundfile

from engine.readers.sounds import check_sound, load_clips, load_sound, usual_seconds
from tests.support.datasets import tone

WAVEFORM = "waveform", (4000, 1), 8000, 0.5


def pitch(wave):
    return np.abs(np.fft.rfft(wave.ravel())).argmax() / 0.5


@pytest.mark.parametrize("suffix", ["wav", "mp3", "flac", "ogg", "aiff"])
def test_a_long_recording_in_any_format_gives_a_clip_for_each_sound(suffix, tmp_path):
    pause = np.zeros(16_000)
    wave = np.concatenate([pause, tone(500, 16_000, 0.4), pause, tone(1500, 16_000, 0.4) / 4, pause]) * 0.8
    soundfile.write(path := tmp_path / f"two.{suffix}", wave, 16_000)
    assert pitch(load_sound(path, *WAVEFORM)) == 500
    clips = list(load_clips(path, *WAVEFORM))
    assert [pitch(clip) for clip, _seconds in clips] == [500, 1500]
    assert [seconds for _clip, seconds in clips] == pytest.approx([0.4, 0.4], abs=0.05)


def test_a_clip_of_the_usual_length_stays_one_clip_however_long_its_silence(tmp_path):
    soundfile.write(tmp_path / "one.wav", np.pad(tone(500, 8000, 0.7), 20_000), 8000)
    assert not list(load_clips(tmp_path / "one.wav", *WAVEFORM))


@pytest.mark.parametrize("silence", [29.8, 70])
def test_a_sound_that_begins_late_is_found(silence, tmp_path):
    soundfile.write(tmp_path / "late.wav", np.pad(tone(500, 8000, 0.6), round(silence * 8000)), 8000)
    assert load_sound(tmp_path / "late.wav", *WAVEFORM).std() == pytest.approx(0.5**0.5, abs=0.02)


def test_ten_minutes_are_never_in_memory_at_once(tmp_path):
    with soundfile.SoundFile(path := tmp_path / "long.wav", "w", 16_000, 1) as file:
        for _minute in range(10):
            file.write(np.tile(tone(500, 16_000, 1), 60) / 2)
    tracemalloc.start()
    check_sound(path)
    assert usual_seconds([path], "spectrogram") == 10
    heard = sum(seconds for _clip, seconds in load_clips(path, "waveform", (16_000, 1), 8000, 2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert heard == pytest.approx(600)
    assert peak < 600 * 16_000 * 4 / 2
