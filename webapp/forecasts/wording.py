"""A forecast in plain words, rounded so as not to claim more than it knows."""

import datetime as dt
import math

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext, ngettext, pgettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from webapp.agronomy.results import DateBasis, Forecast, KgBasis, Range, Status, Window
from webapp.agronomy.rules import Method, Rules
from webapp.farms.models import Farm
from webapp.farms.units import MISSING, Unit, number_text, weight_unit

YEAR_GOES_WITHOUT_SAYING = dt.timedelta(days=180)
NEXT_TO_NOTHING = 0.05  # a middle estimate's share of its P90

STATUSES = {
    Status.NO_DATA: (_("No survey this season"), ""),
    Status.GREEN: (_("Still green"), ""),
    Status.EXPECTED: (_("Expected, not yet measured"), "info"),
    Status.PROVISIONAL: (_("Provisional"), "info"),
    Status.TRACKING: (_("Following the surveys"), "success"),
    Status.STALE: (_("Stale"), "warning"),
    Status.RIPE_MISSING: (_("Picked or lost?"), "warning"),
    Status.ROLLING: (_("Next two weeks"), "success"),
    Status.FINISHED: (_("Finished"), ""),
}
METHODS = {Method.HAND: _("By hand"), Method.MACHINE: _("By machine")}
DATE_BASES = {
    DateBasis.MANAGER: _("Dates rest on the manager's expected start."),
    DateBasis.LAST_SEASON: _("Dates rest on last season's start."),
    DateBasis.ONE_SURVEY: _("Dates rest on a single survey with colour."),
    DateBasis.SURVEYS: _("Dates rest on this season's surveys."),
    DateBasis.PICKS: _("Dates rest on the time since the last pick."),
}
KG_BASES = {
    KgBasis.MANAGER: _("Weights rest on the manager's expected yield."),
    KgBasis.LAST_SEASON: _("Weights rest on last season's yield."),
    KgBasis.ROUGH: _("Weights are rough: they assume how much of the fruit a photo shows."),
    KgBasis.CULTIVAR: _("Weights rest on the counts, calibrated in other blocks of this cultivar."),
    KgBasis.CARRIED: _("Weights rest on the counts, calibrated in this block last season."),
    KgBasis.HAND_COUNTS: _("Weights rest on hand counts of whole bushes."),
    KgBasis.SAMPLE_PICKS: _("Weights rest on the counts, calibrated by weighed sample picks."),
    KgBasis.PICKS: _("Weights are calibrated by this block's own picks."),
}
ADJUSTED_KG_BASES = {
    KgBasis.MANAGER: _("Weights start from the manager's expected yield, adjusted by this season's counts."),
    KgBasis.LAST_SEASON: _("Weights start from last season's yield, adjusted by this season's counts."),
}
# Weights that no scale in this block stands behind are marked wherever they are listed.
KG_CAUTIONS = {
    KgBasis.ROUGH: pgettext_lazy("weight", "rough"),
    KgBasis.MANAGER: pgettext_lazy("weight", "from the manager's figure"),
    KgBasis.LAST_SEASON: pgettext_lazy("weight", "from last season"),
}


def day_text(day: dt.date, *, short: bool = False) -> str:
    # Translators: these four are Django date formats.
    if abs(day - timezone.localdate()) > YEAR_GOES_WITHOUT_SAYING:
        return date_format(day, pgettext("date format", "j M Y") if short else pgettext("date format", "j F Y"))
    return date_format(day, pgettext("date format", "j M") if short else pgettext("date format", "j F"))


def span_text(first: dt.date, last: dt.date, *, short: bool = False) -> str:
    if first == last:
        return day_text(last, short=short)
    start = str(first.day) if first.replace(day=1) == last.replace(day=1) else day_text(first, short=short)
    ends = {"first": start, "last": day_text(last, short=short)}
    return ("%(first)s–%(last)s" if short else pgettext("days", "%(first)s to %(last)s")) % ends


def window_text(window: Window, *, short: bool = False) -> str:
    return span_text(window.opens.p50, window.closes.p50, short=short)


def rounded(value: float) -> str:
    """Two significant digits, three from 10,000, and no finer than a tenth."""
    if value < 10:
        return number_text(value, 1)
    digits = math.floor(math.log10(value)) + 1
    return number_text(round(value, (3 if digits > 4 else 2) - digits))


def about(kg: float | None, farm: Farm) -> str:
    unit = weight_unit(farm)
    return MISSING if kg is None else f"{rounded(unit.from_metric(kg))}\N{NO-BREAK SPACE}{unit.symbol}"


def has_only_a_ceiling(amount: Range) -> bool:
    """As the rest of a pass that is probably over: most likely nothing, and possibly a good deal."""
    return amount.p50 < NEXT_TO_NOTHING * amount.p90 and rounded(amount.p90) != "0"


def estimate(amount: Range, unit: Unit | None = None, *, symbol: bool = True) -> str:
    """The one figure to plan by: “1,900 kg”, or “up to 800 kg”."""
    ceiling = has_only_a_ceiling(amount)
    value = amount.p90 if ceiling else amount.p50
    text = rounded(unit.from_metric(value) if unit else value)
    if unit and symbol:
        text += f"\N{NO-BREAK SPACE}{unit.symbol}"
    return gettext("up to %(amount)s") % {"amount": text} if ceiling else text


def kg_span(kg: Range, farm: Farm) -> str:
    return "{low}–{high}".format(**_weights(kg, farm))


def _weights(kg: Range, farm: Farm) -> dict[str, str]:
    unit = weight_unit(farm)
    low, high = rounded(unit.from_metric(kg.p10)), rounded(unit.from_metric(kg.p90))
    return {"weight": about(kg.p50, farm), "low": low, "high": high}


def headline(forecast: Forecast | None, farm: Farm) -> str:
    if forecast is None:
        return gettext("No forecast yet")
    if pick := forecast.next_pick:
        words = {"days": window_text(pick.window)} | (_weights(pick.kg, farm) if pick.kg else {})
        if forecast.status is Status.EXPECTED:
            if pick.kg:
                return gettext("Expect to pick %(days)s, about %(weight)s, likely %(low)s to %(high)s") % words
            return gettext("Expect to pick %(days)s") % words
        if pick.kg:
            return gettext("Pick %(days)s, about %(weight)s, likely %(low)s to %(high)s") % words
        return gettext("Pick %(days)s") % words
    if pass_under_way(forecast, farm):
        return gettext("The last pick is under way")
    if forecast.status is Status.FINISHED and forecast.picked_kg:
        return gettext("Harvest finished: %(weight)s picked") % {"weight": weight_unit(farm).text(forecast.picked_kg)}
    return {
        Status.NO_DATA: gettext("No date yet"),
        Status.GREEN: gettext("Not enough colour for a date yet"),
        Status.ROLLING: gettext("No pick in the next two weeks"),
        Status.FINISHED: gettext("Nothing left to pick this season"),
    }.get(forecast.status, gettext("No pick in sight"))


def pass_under_way(forecast: Forecast, farm: Farm) -> str:
    if not forecast.passes or forecast.passes[-1].finished:
        return ""
    words = {"number": str(forecast.passes[-1].number), "picked": weight_unit(farm).text(forecast.passes[-1].kg)}
    rest = forecast.left_in_pass
    if rest and has_only_a_ceiling(rest):
        text = gettext("Pick %(number)s is nearly done: %(picked)s in, and up to %(weight)s to come.")
        return text % (words | {"weight": about(rest.p90, farm)})
    if rest:
        return gettext(
            "Pick %(number)s is under way: %(picked)s in, and about %(weight)s to come, likely %(low)s to %(high)s."
        ) % (words | _weights(rest, farm))
    return gettext("Pick %(number)s is under way: %(picked)s in so far.") % words


def crop_in_sight(forecast: Forecast, farm: Farm) -> str:
    """Green berries can be counted long before they can be dated."""
    if forecast.picks or forecast.passes or not forecast.season_kg or forecast.status is Status.FINISHED:
        return ""
    words = _weights(forecast.season_kg, farm)
    return gettext("The season should give about %(weight)s, likely %(low)s to %(high)s.") % words


def basis(forecast: Forecast) -> list[str]:
    kg_bases = KG_BASES | ADJUSTED_KG_BASES if any(each.per_bush for each in forecast.surveys) else KG_BASES
    sentences = [DATE_BASES.get(forecast.date_basis), kg_bases.get(forecast.kg_basis)]
    said = [str(sentence) for sentence in sentences if sentence and forecast.status is not Status.FINISHED]
    if forecast.used_weather and forecast.picks:
        said.append(gettext("Ripening is timed by the farm's temperatures."))
    if forecast.last_survey:
        said.append(gettext("The last survey was on %(day)s.") % {"day": day_text(forecast.last_survey)})
    return said


def rule_text(rules: Rules, *, evergreen: bool) -> str:
    if evergreen:
        return gettext("An evergreen block is picked in rounds, and forecast two weeks ahead with no season total.")
    shares = {
        "start": rules.start_share(rules.method),
        "worth": rules.worth_picking_share,
        "opens": rules.opens_share,
    }
    words = {name: f"{number_text(100 * share, 1)}%" for name, share in shares.items()}
    words |= {"interval": str(rules.interval_days(rules.method)), "hang": str(rules.hang_days)}
    picks = gettext(
        "The first pick is best when %(start)s of the crop has turned blue. Others follow every %(interval)s days,"
        " while over %(worth)s of the crop hangs ripe."
    )
    window = ngettext(
        "A window opens when %(opens)s of the best day's ripe fruit hangs, and closes %(hang)s day after the best.",
        "A window opens when %(opens)s of the best day's ripe fruit hangs, and closes %(hang)s days after the best.",
        rules.hang_days,
    )
    return f"{picks % words} {window % words}"
