"""What surveys show without a fit: first colour, and ripe fruit that went missing."""

import math
from collections.abc import Sequence
from datetime import date

from webapp.agronomy.evidence import HAND, Loss
from webapp.agronomy.passes import Pass
from webapp.agronomy.surveys import Survey

# A detector reads about 3% of green berries as semi-ripe and a stray one as ripe, so colour means more than that.
CLEAR_RIPE_SHARE = 0.02
CLEAR_SEMI_SHARE = 0.12
FIRST_RIPE_SHARE = 0.004  # where nothing shows how often this set-up errs
FIRST_RIPE_BERRIES = 2
CLEAN_RECORD_BERRIES = 2000  # after this many with none read as ripe, a single one counts
RISE = 2.0  # over what the same set-up saw earlier
SEMI_RISE = 1.3

COLLAPSE_ODDS = 0.55  # of the odds of ripe that the earlier survey promised
SURELY_TURNED_DAYS = 5  # from semi-ripe, which usually takes 2 to 3
COLLAPSE_PER_BUSH = 0.4
WORTH_MISSING_SHARE = 0.05


def with_colour(surveys: Sequence[Survey]) -> list[Survey]:
    """The surveys from the first one with colour on."""
    for index, survey in enumerate(surveys):
        if _shows_colour(survey, [each for each in surveys[:index] if each.setup == survey.setup]):
            later = list(surveys[index:])
            if not _false_start(later):
                return later
    return []


def _false_start(surveys: list[Survey]) -> bool:
    """Colour only grows. A trace that has not grown in ten days was the detector's."""
    first, last = surveys[0], surveys[-1]
    if any(each.ripe >= CLEAR_RIPE_SHARE or each.shares[1] >= CLEAR_SEMI_SHARE for each in surveys):
        return False
    return (last.day - first.day).days >= 10 and last.ripe <= RISE * first.ripe


def _shows_colour(survey: Survey, earlier: list[Survey]) -> bool:
    _, semi, ripe = survey.shares * survey.berries
    if ripe + semi < FIRST_RIPE_BERRIES:
        return False
    if survey.ripe >= CLEAR_RIPE_SHARE or survey.shares[1] >= CLEAR_SEMI_SHARE:
        return True
    if survey.setup == HAND:
        return True
    if not earlier:
        return bool(ripe >= FIRST_RIPE_BERRIES and survey.ripe >= FIRST_RIPE_SHARE)
    berries = sum(each.berries for each in earlier)
    _, usual_semi, usual_ripe = sum((each.shares * each.berries for each in earlier), 0 * survey.shares) / berries
    strays = usual_ripe * survey.berries
    if ripe > RISE * strays + 2 * math.sqrt(strays) + (0.5 if berries >= CLEAN_RECORD_BERRIES else FIRST_RIPE_BERRIES):
        return True
    noise = math.sqrt(max(survey.semi_variance, 1 / max(semi, 1)) * (1 + 1 / len(earlier)))
    return bool(survey.shares[1] > max(usual_semi, 0.005) * max(SEMI_RISE, math.exp(3 * noise)))


def ripe_missing(surveys: Sequence[Survey], passes: Sequence[Pass], losses: Sequence[Loss]) -> list[tuple[date, date]]:
    """Pairs of survey days between which ripe fruit collapsed with nothing logged.

    Only surveys by one set-up are compared: another camera is not a loss.
    """
    logged = [(each.first_day, each.last_day) for each in passes] + [(each.day, each.day) for each in losses]
    gaps: list[tuple[date, date]] = []
    latest: dict[str, Survey] = {}
    for survey in surveys:
        before, latest[survey.setup] = latest.get(survey.setup), survey
        if before is None or before.day == survey.day or not _collapsed(before, survey):
            continue
        explained = any(first <= survey.day and last >= before.day for first, last in logged)
        if not explained and not (gaps and gaps[-1][1] > before.day):
            gaps.append((before.day, survey.day))
    return gaps


def _collapsed(before: Survey, after: Survey) -> bool:
    if before.ripe < WORTH_MISSING_SHARE or after.ripe >= before.ripe:
        return False
    if before.per_bush and after.per_bush:
        fall = (after.ripe * after.per_bush + 0.1) / (before.ripe * before.per_bush)
        if math.log(fall) < min(math.log(COLLAPSE_PER_BUSH), -3 * (before.load_variance + after.load_variance) ** 0.5):
            return True
    # What was semi-ripe has been turning meanwhile, so standing still is already a fall.
    due = before.ripe + before.shares[1] * min((after.day - before.day).days / SURELY_TURNED_DAYS, 0.8)
    change, variance = 0.0, 0.0
    for sign, survey, share in ((-1, before, due), (1, after, after.ripe)):
        ripe, unripe = share * survey.berries + 0.5, (1 - share) * survey.berries + 0.5
        change += sign * math.log(ripe / unripe)
        variance += survey.ripe_variance + 1 / ripe + 1 / unripe
    return change < min(math.log(COLLAPSE_ODDS), -2.5 * math.sqrt(variance))
