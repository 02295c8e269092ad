"""From a farm's tables to the evidence that agronomy reads."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pydantic import TypeAdapter

from webapp.agronomy import evidence as facts
from webapp.agronomy.passes import Pass, passes_of
from webapp.agronomy.rules import Method, Rules
from webapp.agronomy.seasons import split_seasons
from webapp.farms.models import Block, Farm, WeatherDay
from webapp.forecasts.models import BlockedDays, HarvestRules, Loss, SamplePick
from webapp.surveys.changeover import sight_by_label
from webapp.surveys.models import Source

MEMORY = dt.timedelta(days=730)  # this season and the last
RULES = TypeAdapter(Rules)


def rules_of(block: Block) -> Rules:
    own = HarvestRules.objects.filter(block=block).first()
    return RULES.validate_python(own.changes if own else {})


def days_blocked(spans: Iterable[BlockedDays], block: Block) -> frozenset[dt.date]:
    return frozenset(
        span.first + dt.timedelta(offset)
        for span in spans
        if span.block_id in (None, block.pk)
        for offset in range((span.last - span.first).days + 1)
    )


def _picks(block: Block, days: tuple[dt.date, dt.date]) -> Iterator[facts.Pick]:
    lines = block.picks.filter(day__range=days)
    for day, kg, row, berry_g, number, at, end in lines.values_list(
        "day", "kg", "row__name", "berry_g", "pass_number", "time", "pass_end"
    ):
        yield facts.Pick(day, kg, row, berry_g, str(number) if number else None, at, end is not None)


def pass_on(block: Block, day: dt.date) -> Pass | None:
    """This season's pass with picks on that day, as the log stands now. No survey is read, so a page can ask."""
    today = block.farm.today()
    logged = facts.Evidence(
        block=block.name,
        plants=dict(block.rows.values_list("name", "plants")),
        picks=list(_picks(block, (today - MEMORY, today))),
        evergreen=block.habit == Block.Habit.EVERGREEN,
        rules=rules_of(block),
    )
    passes = passes_of(split_seasons(logged, today)[0], today)
    return next((each for each in reversed(passes) if any(line.day == day for line in each.lines)), None)


class FarmRecords:
    """A farm as it stood on one day. What its blocks share is read once."""

    def __init__(self, farm: Farm, as_of: dt.date) -> None:
        self.farm, self.as_of = farm, as_of
        self.days = (max(as_of, dt.date.min + MEMORY) - MEMORY, as_of)
        self.blocked = list(farm.blocked_days.filter(made_on__lte=as_of, last__gte=as_of))
        self.sight = sight_by_label(farm)
        self.weather: list[facts.WeatherDay] = []
        self.outlook: list[facts.WeatherDay] = []
        # Predictions are overwritten as days pass, so an earlier day's are no longer known.
        live = as_of >= farm.today()
        for day, low, high, source in farm.weather.values_list("day", "tmin_c", "tmax_c", "source"):
            if day <= as_of and source != WeatherDay.Source.OUTLOOK:
                self.weather.append(facts.WeatherDay(day, low, high))
            elif live and day >= as_of:
                self.outlook.append(facts.WeatherDay(day, low, high))

    def evidence(self, block: Block) -> facts.Evidence:
        rows = {pk: (name, plants) for pk, name, plants in block.rows.values_list("pk", "name", "plants")}
        names: dict[int | None, str] = {pk: name for pk, (name, _plants) in rows.items()}
        observations = list(self._observations(block, names))
        losses = Loss.objects.filter(block=block, day__range=self.days)
        expected = block.expectations.filter(made_on__lte=self.as_of).last()
        return facts.Evidence(
            block=block.name,
            plants=dict(rows.values()),
            observations=observations,
            picks=list(_picks(block, self.days)),
            samples=list(self._samples(block, names, observations)),
            losses=[facts.Loss(loss.day, loss.share, loss.ripe_only) for loss in losses],
            weather=self.weather,
            outlook=self.outlook,
            evergreen=block.habit == Block.Habit.EVERGREEN,
            rules=rules_of(block),
            expectation=facts.Expectation(expected.start, expected.kg) if expected and expected.start else None,
            edits=[
                facts.PlanEdit(
                    edit.number,
                    edit.made_on,
                    edit.move_to,
                    edit.skip,
                    edit.end,
                    Method(edit.method) if edit.method else None,
                )
                for edit in block.plan_edits.filter(made_on__range=self.days)
            ],
            blocked_days=days_blocked(self.blocked, block),
        )

    def _observations(self, block: Block, rows: dict[int | None, str]) -> Iterator[facts.Observation]:
        zone = self.farm.zone
        lines = block.observations.filter(flag="", day__range=self.days).values_list(
            *("day", "row", "immature", "semi_ripe", "ripe", "bushes"),
            *("source", "camera", "model", "captured_at", "time_known"),
        )
        for day, row, *counts, bushes, source, camera, model, moment, timed in lines.iterator():
            setup = " · ".join(part for part in (camera, model) if part)
            at = moment.astimezone(zone).time() if timed else None
            # The default visibility is the starter's. A model that finds more berries has not found more crop.
            immature, semi_ripe, ripe = (count / self.sight.get(model, 1) for count in counts)
            yield facts.Observation(day, rows.get(row, ""), immature, semi_ripe, ripe, bushes, source, setup, at)

    def _samples(
        self, block: Block, rows: dict[int | None, str], observations: Sequence[facts.Observation]
    ) -> Iterator[facts.SamplePick]:
        """One for each set-up that saw the marked bushes. Without photos of known coverage a sample says nothing."""
        for sample in SamplePick.objects.filter(block=block, day__range=self.days):
            ripe: dict[tuple[str, str], float] = defaultdict(float)
            bushes: dict[tuple[str, str], float] = defaultdict(float)
            for seen in observations:
                if (seen.day, seen.row) == (sample.day, rows.get(sample.row_id)) and seen.bushes:
                    ripe[seen.source, seen.setup] += seen.ripe
                    bushes[seen.source, seen.setup] += seen.bushes
            for (source, setup), count in ripe.items():
                if count and source != Source.HAND:
                    ripe_seen = sample.bushes * count / bushes[source, setup]
                    yield facts.SamplePick(sample.day, ripe_seen, sample.kg, sample.berry_g, source, setup)
