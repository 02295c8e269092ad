"""What footage of a whole row covers. The site and devices judge it alike."""


def too_short(plants: int | None, length_m: float | None, most_shown: float) -> bool:
    """Whether the row has more bushes, or failing that more metres, than its footage can hold."""
    return (plants or length_m or 0) > most_shown
