"""A detector whose answers a test writes, for the rules around counting rather than the counting itself."""

from types import SimpleNamespace

from detection.berries import Berries


def berries(immature=0, semi_ripe=0, ripe=0, score=0.9):
    stages = [0] * immature + [1] * semi_ripe + [2] * ripe
    boxes = [[10 * number, 20, 10 * number + 40, 60] for number in range(len(stages))]
    return Berries.of(boxes, stages, [score] * len(stages))


class ScriptedDetector:
    """`answers` go first, in order: berries, an error to raise, or a function to call in mid-job."""

    def __init__(self):
        self.manifest = SimpleNamespace(name="scripted", sha256="a" * 64)
        self.answers = []

    def detect(self, photo):
        answer = self.answers.pop(0) if self.answers else None
        if isinstance(answer, BaseException):
            raise answer
        if callable(answer):
            answer()
        return answer if isinstance(answer, Berries) else berries(6, 1, 3)
