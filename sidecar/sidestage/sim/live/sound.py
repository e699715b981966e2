"""The audio that the simulated musician plays, and the files that hold it."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile
from numpy.typing import NDArray

SAMPLE_RATE = 44100


@dataclass(frozen=True)
class Loop:
    """Recorded audio. Each layer is one tone, plucked on every beat."""

    beats: float
    tempo: float
    layers: tuple[float, ...]  # in Hz

    @property
    def seconds(self) -> float:
        return self.beats * 60 / self.tempo

    @property
    def frames(self) -> int:
        return round(self.seconds * SAMPLE_RATE)

    def samples(self) -> NDArray[np.float32]:
        """Stereo, peaking near -6 dBFS."""
        time = np.arange(self.frames, dtype=np.float32) / SAMPLE_RATE
        mono = np.zeros_like(time)
        for frequency in self.layers:
            mono += np.sin(time * (2 * np.pi * frequency)) * (0.5 / len(self.layers))
        mono *= np.exp(-4 * (time * (self.tempo / 60) % 1))
        return np.column_stack((mono, mono))

    def encode(self, file_format: str = "wav", gain: float = 1.0) -> bytes:
        file = io.BytesIO()
        samples = np.clip(self.samples() * gain, -1, 1)
        soundfile.write(file, samples, SAMPLE_RATE, "PCM_24", format=file_format.upper())
        return file.getvalue()
