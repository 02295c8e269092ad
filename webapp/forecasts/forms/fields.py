from typing import Any

from django import forms


class PercentField(forms.FloatField):
    """Typed in per cent and cleaned to a share. `limits` and `share` (the stored value) are shares."""

    def __init__(self, *, label: str, limits: tuple[float, float], share: float | None = None, **options: Any) -> None:
        low, high = (_percent(limit) for limit in limits)
        shown = None if share is None else _percent(share)
        super().__init__(label=f"{label} (%)", min_value=low, max_value=high, initial=shown, **options)
        self.widget.attrs["inputmode"] = "decimal"

    def clean(self, value: Any) -> float | None:
        typed: float | None = super().clean(value)
        return None if typed is None else round(typed / 100, 8)


def _percent(share: float) -> float:
    percent = round(100.0 * share, 6)
    return int(percent) if percent.is_integer() else percent
