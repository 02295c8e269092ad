"""How the names of farms, blocks and rows are matched and ordered."""

import re
import unicodedata

MAX_NAME_LENGTH = 100
KEY_LENGTH = 255


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, spacing or the leading zeros that spreadsheets drop."""
    folded = tidy(unicodedata.normalize("NFKC", name)).casefold()
    unpadded = re.sub(r"(?<![\d.,])0+(?=\d)", "", folded)
    return re.sub(r"(?<!\d) | (?!\d)", "", unpadded)[:KEY_LENGTH]  # "1 2" is not "12"


def sort_key(name: str) -> str:
    """Sorts row 2 before row 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(8), name_key(name))[:KEY_LENGTH]
