"""The three ways a sheet can fail to load: as a whole, by line, or for want of an answer."""

from dataclasses import dataclass, field

from django.utils.text import Truncator
from django.utils.translation import gettext as _

PROBLEMS_LISTED = 100
QUOTED_CHARACTERS = 40


class SheetError(Exception):
    """The whole file is unusable, for the reason given."""


class CellError(Exception):
    """One cell is unusable, for the reason given."""


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    choices: dict[str, str]


class Unanswered(Exception):
    def __init__(self, questions: list[Question]) -> None:
        super().__init__(" ".join(question.text for question in questions))
        self.questions = questions


@dataclass
class Problems:
    """The first problems found, and how many there are in all."""

    first: list[tuple[int, str]] = field(default_factory=list)
    count: int = 0
    caution: str = ""  # about the whole file, and so a possible cause of each

    def add(self, line: int, reason: str) -> None:
        self.count += 1
        if self.count <= PROBLEMS_LISTED:
            self.first.append((line, reason))

    @property
    def listed(self) -> list[str]:
        text = _("Line %(line)d: %(reason)s")
        lines = [text % {"line": line, "reason": reason} for line, reason in sorted(self.first)]
        return [self.caution, *lines] if lines and self.caution else lines

    @property
    def unlisted(self) -> int:
        return self.count - len(self.first)


class BadLines(Exception):
    def __init__(self, problems: Problems) -> None:
        super().__init__("\n".join(problems.listed))
        self.problems = problems


def shown(cell: object) -> str:
    """A cell as a message can quote it: short, and with nothing that a terminal would obey."""
    text = str(cell)[: QUOTED_CHARACTERS + 1]
    return Truncator("".join(char if char.isprintable() else "�" for char in text)).chars(QUOTED_CHARACTERS)
