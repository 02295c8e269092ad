import io
import zipfile
from datetime import date, datetime, time, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reports.sheets import workbook
from webapp.reports.imports import counts, picks, rows
from webapp.reports.sheet import grids
from webapp.reports.sheet.dates import read_clock
from webapp.reports.sheet.problems import SheetError, Unanswered
from webapp.reports.sheet.reader import read_sheet

CLEAN = "date,block,row,kg\n2025-07-01,Ñuble,3,12.5\n2025-07-14,Viña,4,1250.75\n"
MEANT = [(date(2025, 7, 1), "Ñuble", "3", 12.5), (date(2025, 7, 14), "Viña", "4", 1250.75)]
SPANISH = "Fecha;Cuartel;Hilera;Kilos\r\n01/07/2025;Ñuble;3;12,5\r\n14/07/2025;Viña;4;1.250,75\r\n"


def sheet_of(data, layouts=picks.LAYOUTS, **answers):
    return read_sheet(data.encode() if isinstance(data, str) else data, layouts, answers)


def read(data, **answers):
    sheet = sheet_of(data, **answers)
    lines = [(line["date"].day, line["block"], line["row"], line["kg"]) for _number, line in sheet.lines()]
    assert sheet.problems.listed == []
    return lines


def problems(data):
    sheet = sheet_of(data)
    list(sheet.lines())
    return sheet.problems.listed


def questions(data):
    with pytest.raises(Unanswered) as asked:
        sheet_of(data)
    return {question.name: question.choices for question in asked.value.questions}


SAME_AS_CLEAN = {
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "Spanish Excel": SPANISH.encode("cp1252"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title and empty rows": "Picks, July\nBlock: all\n,,,\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "separator line": "sep=;\n" + SPANISH,
    "case and spaces": " DATE , Block,ROW, Weight (KG) \n" + CLEAN.partition("\n")[2].replace(",", " , "),
    "decomposed accents": CLEAN.replace("Ñ", "N\u0303"),
    "totals": CLEAN + "Total,,,1263.25\n",
    "header on every page": CLEAN.replace("12.5\n", "12.5\ndate,block,row,kg\n"),
    "units row": CLEAN.replace("kg\n", "weight\n-,-,-,kg\n"),
    "US dates and thousands": 'date,block,row,kg\n7/1/25,Ñuble,3,12.5 kg\n7/14/25,Viña,4,"1,250.75"\n',
    "rows as floats": CLEAN.replace(",3,", ",3.0,").replace(",4,", ",4.0,"),
    "workbook": workbook(
        Notes=[["About this file"]],
        July=[["Picks"], [], ["Date", "Block", "Row", "kg"], *[(day, b, int(r), kg) for day, b, r, kg in MEANT]],
    ),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_a_sheet_as_people_save_it_reads_like_a_clean_one(form):
    assert read(SAME_AS_CLEAN[form]) == MEANT


@settings(max_examples=150)
@given(
    st.text("abnAN áéíóúñÑüÁÉ°º’", min_size=1, max_size=12).map(str.strip).filter(bool),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_accents_survive_every_encoding(name, encoding):
    assert read(f"date,block,kg\n2025-07-01,x{name},1\n".encode(encoding))[0][1] == f"x{name}"


@pytest.mark.parametrize("name", ["ÑUBLE", "Nº 3 – Peñón", "O’Neal", "Conceição", "Große Höhe", "North–South"])
def test_western_names_survive_excels_own_encoding(name):
    assert read(f"date,block,kg\n2025-07-01,{name},1\n".encode("cp1252"))[0][1] == name


@pytest.mark.parametrize(
    "spelling",
    [
        *("2025/7/31", "20250731", "31.07.2025", "7-31-25", "31-Jul-25", "Thursday, July 31st, 2025"),
        *("31 de julio de 2025", "45869", "2025-07-31 00:00:00", "7/31/2025 2:05 PM"),
    ],
)
def test_date_spellings(spelling):
    assert read(f"date;block;kg\n{spelling};A;1")[0][0] == date(2025, 7, 31)


@pytest.mark.parametrize(
    ("spelling", "meant"),
    [
        ("9:30", time(9, 30)),
        ("12:05 AM", time(0, 5)),
        ("2:05:07 p. m.", time(14, 5, 7)),
        ("2 pm", time(14)),
        ("14h30", time(14, 30)),
        (0.375, time(9)),
        ("01:30-08:00", time(1, 30, tzinfo=timezone(timedelta(hours=-8)))),
        ("25:00", None),
        ("9.30", None),
    ],
)
def test_time_spellings(spelling, meant):
    assert read_clock(spelling) == meant


def test_day_and_month_are_asked_unless_another_line_settles_them():
    doubtful = "date,block,kg\n03/07/2025,A,1\n"
    assert questions(doubtful) == {"first": {"day": "3 July 2025", "month": "7 March 2025"}}
    assert read(doubtful, first="month")[0][0] == date(2025, 3, 7)
    assert read(doubtful + "13/07/2025,A,1")[0][0] == date(2025, 7, 3)
    assert read(doubtful + "07/13/2025,A,1")[0][0] == date(2025, 3, 7)
    assert "other way round" in problems(doubtful + "13/07/2025,A,1\n07/14/2025,A,1")[0]


@pytest.mark.parametrize(
    "sheet",
    [
        "date;block;kg\n2025-07-01;A;1.234",
        "date;block;kg\n2025-07-01;A;1,234\n2025-07-02;A;850",
        'date,block,kg\n2025-07-01,A,"1,234"',
        "date,block,kg\n31/07/2025,A,1.234",
        "fecha,cuartel,kilos\n2025-07-01,A,1.234\n2025-07-02,A,12.500",
        "date\tblock\tkg\n2025-07-01\tA\t1.234",
        "date,block,kg\n2025-07-01,A,1.234\n2025-07-02,A,850",
        "date;block;kg\n2025-07-01;A;1.234\n2025-07-02;A;1,5\n2025-07-03;A;1.5",
    ],
)
def test_a_mark_that_could_be_thousands_or_decimals_is_asked(sheet):
    assert list(questions(sheet)) == ["decimal"]
    assert {read(sheet, decimal=mark)[0][3] for mark in ("point", "comma")} == {1.234, 1234}


@pytest.mark.parametrize(
    ("sheet", "kg"),
    [
        ("date;block;kg\n2025-07-01;A;1.234\n2025-07-02;A;12,5", 1234),
        ("date;block;kg;berry_g\n2025-07-01;A;1,234;2.1", 1234),
        ("date,block,kg\n2025-07-01,A,1.234\n2025-07-02,A,812.345\n2025-07-03,A,850", 1.234),
        ("date;block;kg\n2025-07-01;A;1\u00a0234,5", 1234.5),
        (workbook(A=[["date", "block", "kg"], [datetime(2025, 7, 1), "A", 1.234]]), 1.234),
        ("date,block,kg\n2025-07-01,A,12.345\n2025-07-02,A,9", 12.345),
        ("Date,Block,kg\n7/31/2025,A,12.345", 12.345),
        ("fecha;cuartel;kilos\n31/07/2025;A;12,345", 12.345),
    ],
    ids=["same column", "other column", "documented format", "spaces", "workbook", "commas", "US", "semicolons"],
)
def test_the_rest_of_the_file_can_settle_the_mark(sheet, kg):
    assert read(sheet)[0][3] == kg


def test_no_row_is_twelve_kilometres_long():
    sheet = sheet_of("block\trow\tplants\tlength_m\nA\t1\t10\t12.345", rows.LAYOUTS)
    assert next(sheet.lines())[1]["length_m"] == 12.345


def test_a_count_has_no_decimals_to_be_in_doubt_about():
    sheet = sheet_of("date;block;row;source;immature;semi_ripe;ripe\n2025-07-01;A;1;hand;2.640;9;3", counts.LAYOUTS)
    assert next(sheet.lines())[1]["immature"] == 2640


def test_pounds_are_converted_and_a_missing_unit_is_asked():
    assert read("date,block,Weight (lbs)\n2025-07-01,A,100")[0][3] == 45.3592
    bare = "date,block,weight\n03/07/2025,A,100"
    assert set(questions(bare)) == {"first", "unit"}
    assert read(bare, first="day", unit="lb")[0][3] == 45.3592


def test_the_worksheet_is_asked_where_several_fit():
    book = workbook(**{year: [["date", "block", "kg"], [f"{year}-07-01", "A", 1]] for year in ("2024", "2025")})
    assert list(questions(book)["sheet"]) == ["2024", "2025"]
    assert read(book, sheet="2025")[0][0].year == 2025


def test_every_bad_line_is_named_by_its_number_in_the_file():
    sheet = 'Title\n\ndate,block,kg\n2025-02-30,"two\nlines",1\n2025-07-01,A,-5\n2025-07-01,A,12,5\n2025-07-01,,inf\n'
    assert problems(sheet) == [
        "Line 4: date “2025-02-30” is not a date with a year. Write it like 2026-07-31.",
        "Line 6: kg “-5” is negative.",
        "Line 7: It has more cells than the header. Put quotes around text or numbers with a comma.",
        "Line 8: block is empty. kg “inf” is not a number.",
    ]


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return file.getvalue()


REFUSED = {
    "is empty": lambda: b" \n",
    "must be CSV or xlsx": lambda: b"\xff\xd8\xff\xe0" + bytes(range(256)),
    "No header": lambda: b"a,b\n1,2\n",
    "no column for: kg": lambda: b"date,block,Weight (boxes)\n",
    "two columns": lambda: b"date,block,kg,KG\n",
    "Line 2 has a quotation mark": lambda: b'date,block,kg\n2025-07-01,"A,1\n2025-07-02,A,1\n',
    "old .xls": lambda: grids.COMPOUND_FILE + bytes(100),
    "damaged": lambda: SAME_AS_CLEAN["workbook"][:-200],
    "not an xlsx": lambda: zipped("content.xml", "<a/>"),
    "over 600,000 lines": lambda: CLEAN.encode() + b"\n" * grids.MAX_LINES,
    "too large": lambda: zipped("xl/worksheets/sheet1.xml", bytes(grids.MAX_UNPACKED_BYTES + 1)),
    "too large to open": lambda: zipped("xl/worksheets/sheet1.xml", b"<c/>" * (grids.MAX_TAGS + 1)),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_an_unusable_file_is_refused_with_its_cause(cause):
    with pytest.raises(SheetError, match=cause):
        sheet_of(REFUSED[cause]())


@settings(max_examples=200)
@given(st.lists(st.text("0123456789.,:/-+ eETZ%apmjul１²'", max_size=22) | st.text(max_size=8), min_size=3, max_size=3))
def test_no_cell_crashes_the_reader(cells):
    quoted = ['"' + cell.replace('"', '""') + '"' for cell in cells]
    sheet = sheet_of("date;kg;time;block\n" + ";".join([*quoted, "A"]), first="day", decimal="point")
    assert len(list(sheet.lines())) + sheet.problems.count == len(sheet.table.numbers)
