import pytest

from webapp.farms import layout, tallies
from webapp.farms.tallies import Tally, page_of, tally


@pytest.fixture
def eleven(block, monkeypatch):
    monkeypatch.setattr(tallies, "COUNTED_UP_TO", 4)
    layout.add_rows(block=block, first=1, last=11, plants=1)
    return block.rows.values_list("name", flat=True)


@pytest.mark.parametrize(
    ("parts", "words"), [([0], "0"), ([4], "4"), ([5], "over 4"), ([2, 2], "4"), ([5, 1], "over 4")]
)
def test_a_tally_is_exact_up_to_its_limit_and_says_so_beyond(eleven, parts, words):
    assert str(tally(*(eleven.filter(name__in=eleven[:size]) for size in parts))) == words


@pytest.mark.parametrize("per_page", [1, 2, 3, 4, 5, 11])
def test_next_leads_through_all_of_a_list_that_is_longer_than_the_limit(eleven, per_page):
    pages = [page_of(eleven, per_page, None)]
    while pages[-1].has_next():
        pages.append(page_of(eleven, per_page, str(pages[-1].next_page_number())))
    assert [name for page in pages for name in page] == list(eleven)
    assert pages[-1].paginator.tally == Tally(11)


@pytest.mark.parametrize(("asked", "number"), [("", 1), ("x", 1), ("0", 1), ("-2", 1), ("9" * 30, 1), ("9" * 12, 4)])
def test_a_page_that_is_not_there_gives_the_first_or_the_last(eleven, asked, number):
    assert page_of(eleven, 3, asked).number == number
