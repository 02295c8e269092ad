"""The API's requests and answers. Their descriptions become the OpenAPI schema and the reference page."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, SkipValidation, model_validator

from webapp.farms.models import MAX_COVERAGE
from webapp.farms.names import MAX_NAME_LENGTH
from webapp.surveys.models import SET_UP_LENGTH
from webapp.surveys.observations import MAX_BERRIES

MAX_ITEMS = 1000
MAX_BERRIES_LISTED = 20_000


def _no_booleans(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Numeric = BeforeValidator(_no_booleans)
Count = Annotated[int, Field(ge=0, le=MAX_BERRIES), Numeric]
Coverage = Annotated[float, Field(ge=0.01, le=MAX_COVERAGE), Numeric]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
ModelName = Annotated[str, Field(max_length=SET_UP_LENGTH, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]


class Sent(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True)


class Counts(Sent):
    immature: Count = Field(description="Green berries.")
    semi_ripe: Count = Field(description="Pink and red berries.")
    ripe: Count = Field(description="Blue berries.")


class Berry(Sent):
    stage: Literal["immature", "semi_ripe", "ripe"]
    box: list[float] | None = Field(
        None, min_length=4, max_length=4, description="Left, top, right and bottom, in the upright picture's pixels."
    )
    score: float | None = Field(None, ge=0, le=1, description="The detector's confidence.")


class Observation(Sent):
    id: UUID = Field(description="Made by the device, and the same on every retry.")
    block: Name = Field(description="In any letter case.")
    row: Name
    captured_at: AwareDatetime = Field(description="With its UTC offset; from 2020 on, and at most a day ahead.")
    counts: Counts | None = Field(None, description="Needed unless berries is given.")
    berries: list[Berry] | None = Field(
        None, max_length=MAX_BERRIES_LISTED, description="In place of counts, or beside them and in agreement."
    )
    bushes: Coverage | None = Field(None, description="How many bushes were seen. Without it, only shares are known.")
    metres: Coverage | None = Field(None, description="The length of hedge seen, in place of bushes.")
    model: ModelName | None = Field(None, description="The detector. Give a new name whenever it changes.")
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)

    @model_validator(mode="after")
    def agree(self) -> Self:
        if self.berries is not None:
            stages = Counter(berry.stage for berry in self.berries)
            listed = Counts(immature=stages["immature"], semi_ripe=stages["semi_ripe"], ripe=stages["ripe"])
            if self.counts not in (None, listed):
                raise ValueError("counts and berries disagree")
            self.counts = listed
        if self.counts is None:
            raise ValueError("counts or berries is needed")
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("latitude and longitude go together")
        return self


class DeviceStatus(Sent):
    backlog: int | None = Field(None, ge=0, le=2**31 - 1, description="Observations still waiting after this batch.")
    model: ModelName | None = Field(None, description="The detector now in use.")
    clock: AwareDatetime | None = Field(None, description="The device's own clock as it sends.")


class Batch(BaseModel):
    # Each part is validated by itself later, so that one bad item never blocks the rest.
    observations: list[SkipValidation[Observation]] = Field(
        description=f"At most {MAX_ITEMS:,}. An empty list only reports the device's status."
    )
    device: SkipValidation[DeviceStatus | None] = Field(None, description="Shown on the farm's devices page.")


class Result(BaseModel):
    id: str | None = Field(description="As it was sent.")
    status: Literal["stored", "duplicate", "conflict", "rejected"] = Field(
        description="After stored or duplicate the server has the item. conflict is a known id with other content. "
        "A rejected item can be corrected and sent again under the same id."
    )
    reason: str | None = Field(
        description="Why, for conflict and rejected. Otherwise null, or it names unknown fields that were left out."
    )


class BatchAnswer(BaseModel):
    server_time: datetime
    results: list[Result] = Field(description="One for each observation, in the same order.")


class Row(BaseModel):
    name: str
    plants: int | None
    length_m: float | None


class Block(BaseModel):
    name: str
    cultivar: str
    rows: list[Row]


class FarmLayout(BaseModel):
    farm: str
    farm_id: int = Field(description="As on the farm's QR row labels.")
    timezone: str = Field(description="Observations are filed under the day in this zone.")
    server_time: datetime
    blocks: list[Block]


class ActiveModel(BaseModel):
    name: str
    sha256: str = Field(description="Of the ONNX file.")
    size: int = Field(description="In bytes.")
    manifest: dict[str, Any] = Field(description="How to run the model, and its licence.")


class PictureAnswer(BaseModel):
    status: Literal["stored", "duplicate"]


class Refusal(BaseModel):
    detail: str = Field(description="The cause, in words.")


def refusals(*statuses: int) -> dict[int, type[BaseModel]]:
    """These statuses, and those that any request can get."""
    return dict.fromkeys(sorted({*statuses, 401, 403, 429, 503}), Refusal)
