"""The berries found in one picture."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

STAGES = ("immature", "semi_ripe", "ripe")


@dataclass(frozen=True)
class Berries:
    """Parallel arrays: `boxes` (N, 4) as left, top, right, bottom; `stages` index STAGES; `scores` in 0..1."""

    boxes: NDArray[np.float32]
    stages: NDArray[np.int64]
    scores: NDArray[np.float32]

    @classmethod
    def of(cls, boxes: Any = (), stages: Any = (), scores: Any = None) -> Self:
        """From any sequences. Without scores the berries are certain, as labels are."""
        return cls(
            np.asarray(boxes, np.float32).reshape(-1, 4),
            np.asarray(stages, np.int64),
            np.ones(len(stages), np.float32) if scores is None else np.asarray(scores, np.float32),
        )

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        if not parts:
            return cls.of()
        return cls(
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.stages for part in parts]),
            np.concatenate([part.scores for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.stages)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(self.boxes[which], self.stages[which], self.scores[which])

    @property
    def centres(self) -> NDArray[np.float32]:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @property
    def sizes(self) -> NDArray[np.float32]:
        """Each box's longer side, which a leaf over half of the berry does not shorten."""
        return np.asarray((self.boxes[:, 2:] - self.boxes[:, :2]).max(axis=1, initial=0))

    def moved(self, scale: tuple[float, float] = (1, 1), offset: tuple[float, float] = (0, 0)) -> Self:
        """The same berries after scaling the picture by (x, y) and then shifting it."""
        return type(self).of(self.boxes * np.tile(scale, 2) + np.tile(offset, 2), self.stages, self.scores)

    def counts(self) -> dict[str, int]:
        return dict(zip(STAGES, np.bincount(self.stages, minlength=len(STAGES)).tolist(), strict=True))

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"box": [round(side, 1) for side in box], "stage": STAGES[stage], "score": round(score, 3)}
            for box, stage, score in zip(self.boxes.tolist(), self.stages.tolist(), self.scores.tolist(), strict=True)
        ]
