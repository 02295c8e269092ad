"""The columns and units that several kinds of file share, with their English and Spanish headings."""

from webapp.farms import units
from webapp.farms.models import MAX_ID_LENGTH
from webapp.reports.sheet.columns import Column, Unit

KILOGRAMS = Unit(units.Unit("kg"), "kg kgs kilo kilos kilograms kilogramos")
POUNDS = Unit(units.POUND, "lb lbs pounds libras")
GRAMS = Unit(units.Unit("g"), "g gr grams gramos")
OUNCES = Unit(units.Unit("oz", 1000 * units.POUND.size / 16), "oz ounces onzas")
METRES = Unit(units.Unit("m"), "m mts metres meters metros")
FEET = Unit(units.FOOT, "ft feet pies")
CELSIUS = Unit(units.Unit("°C"), "c degc celsius")
FAHRENHEIT = Unit(units.FAHRENHEIT, "f degf fahrenheit")

LENGTHS = [METRES, FEET]
ROW_SPELLINGS = ["row name", "row number", "row no", "row id", "hilera", "n hilera", "fila", "surco", "línea"]

DATE = Column(
    "date",
    "date",
    [
        "fecha",
        "pick date",
        "harvest date",
        "survey date",
        "fecha de cosecha",
        "date time",
        "fecha y hora",
        "day",
        "día",
    ],
    required=True,
)
TIME = Column("time", "time", ["hora", "time of day", "hour"])
BLOCK = Column(
    "block",
    "text",
    ["block name", "bloque", "cuartel", "field", "block id", "lote", "parcela", "sector"],
    required=True,
)
ID = Column("id", "text", high=MAX_ID_LENGTH)
