"""A farm's units, for what people see and type. Everything is stored metric."""

from dataclasses import dataclass

from django.utils.formats import number_format

from webapp.farms.models import Farm

MISSING = "–"


def number_text(value: float | None, decimals: int = 0) -> str:
    """Rounded, grouped as the reader's language does it, and without trailing zeros."""
    if value is None:
        return MISSING
    digits = f"{value:z.{decimals}f}"
    return number_format(digits.rstrip("0").rstrip(".") if decimals else digits, force_grouping=True)


@dataclass(frozen=True)
class Unit:
    symbol: str
    size: float = 1  # in the metric unit
    zero: float = 0  # what this unit reads at the metric zero

    def from_metric(self, value: float) -> float:
        return value / self.size + self.zero

    def to_metric(self, value: float) -> float:
        return (value - self.zero) * self.size

    def text(self, metric: float | None, decimals: int | None = None) -> str:
        """Small amounts keep their decimals, so that 0.4 kg never reads as nothing."""
        if metric is None:
            return MISSING
        value = self.from_metric(metric)
        if decimals is None:
            decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 1 else 2
        return f"{number_text(value, decimals)}\N{NO-BREAK SPACE}{self.symbol}"


# Exact, by the international yard and pound of 1959.
POUND = Unit("lb", 0.45359237)
FOOT = Unit("ft", 0.3048)
ACRE = Unit("ac", 0.40468564224)
FAHRENHEIT = Unit("°F", 5 / 9, 32)


def weight_unit(farm: Farm) -> Unit:
    return POUND if farm.weight_unit == Farm.Weight.LB else Unit("kg")


def area_unit(farm: Farm) -> Unit:
    return ACRE if farm.area_unit == Farm.Area.ACRE else Unit("ha")


def yield_unit(farm: Farm) -> Unit:
    weight, area = weight_unit(farm), area_unit(farm)
    return Unit(f"{weight.symbol}/{area.symbol}", weight.size / area.size)


def length_unit(farm: Farm) -> Unit:
    return FOOT if farm.area_unit == Farm.Area.ACRE else Unit("m")


def temperature_unit(farm: Farm) -> Unit:
    return FAHRENHEIT if farm.temperature_unit == Farm.Temperature.F else Unit("°C")
