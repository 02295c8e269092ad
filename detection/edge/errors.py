"""What stops the agent."""


class EdgeError(Exception):
    """Needs a person: the message says what to do."""


class Outage(EdgeError):
    """May pass by itself, so the request is worth repeating."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnfitModel(EdgeError):
    """The farm's model cannot be used here. Counting and sending can go on with the old one."""


class Refusal(EdgeError):
    """The site understood the request and will never accept it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status
