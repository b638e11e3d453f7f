"""How the encoder is made. The defaults made the shipped one."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int = 0
    student: str = "openai/whisper-base"
    student_layers: int = 2
    teacher: str = "openai/whisper-small"
    teacher_layers: tuple[int, int] = (4, 8)  # averaged; the later ones care more for the words
    components: int = 256  # of the teacher's output, for the student to predict

    steps: int = 8000
    driving_share: float = 0.3  # this many steps again follow, mostly in loud car noise
    batch_tokens: int = 1024
    learning_rate: float = 2.5e-4
    everyday_share: float = 0.2  # of a batch's clips
    other_sound_share: float = 0.05
    degraded_share: float = 0.8

    @property
    def all_steps(self) -> int:
        return round(self.steps * (1 + self.driving_share))
