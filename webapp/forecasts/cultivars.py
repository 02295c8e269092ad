"""A block with no calibration of its own borrows from the farm's other blocks of its cultivar.

A block's own calibration never depends on what it borrows, so every block is first forecast alone.
"""

import datetime as dt
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from webapp.agronomy.calibration import pool
from webapp.agronomy.forecasting import forecast
from webapp.agronomy.results import Calibration, Forecast, KgBasis
from webapp.farms.models import Block, Farm
from webapp.farms.names import name_key
from webapp.forecasts.evidence import FarmRecords
from webapp.forecasts.selectors import current_forecasts

logger = logging.getLogger(__name__)


def borrows(block: Block, alone: Forecast) -> bool:
    return bool(block.cultivar) and alone.kg_basis is KgBasis.ROUGH


def pooled(forecasts: Iterable[Forecast | None]) -> Calibration | None:
    return pool([each.calibration for each in forecasts if each and each.calibration])


def forecasts_on(farm: Farm, as_of: dt.date, only: Block | None = None) -> Iterator[tuple[Block, Forecast | None]]:
    """What the worker would have issued on that day, without a worker and without issuing it.

    A block whose forecast fails is logged and comes with None, so that it does not take the others with it.
    """
    current = current_forecasts(farm, "draws")
    wanted = [each for each in current if only in (None, each.block)]
    fresh = {
        each.block: each.forecast
        for each in current
        if each.forecast and each.forecast.as_of == as_of and not (each.refreshing or each.failed)
    }
    if len(fresh) == len(current):
        yield from ((each.block, each.forecast) for each in wanted)
        return

    records = FarmRecords(farm, as_of)
    siblings = defaultdict(list)
    for each in current:
        siblings[name_key(each.block.cultivar)].append(each.block)
    made: dict[Block, Forecast | None] = {block: fresh[block] for block in fresh if not block.current_forecast.borrows}
    pools: dict[str, Calibration | None] = {}

    def attempt(block: Block, cultivar: Calibration | None = None) -> Forecast | None:
        try:
            whole = forecast(replace(records.evidence(block), cultivar=cultivar), as_of)
        except Exception:
            logger.exception("The forecast of block %d failed.", block.pk)
            return None
        return replace(whole, curve=(), surveys=(), rows=())

    def alone(block: Block) -> Forecast | None:
        if block not in made:
            made[block] = attempt(block)
        return made[block]

    for block in (each.block for each in wanted):
        result, key = alone(block), name_key(block.cultivar)
        if result and borrows(block, result):
            if key not in pools:
                pools[key] = pooled(map(alone, siblings[key]))
            if pools[key]:
                result = attempt(block, pools[key])
        yield block, result
