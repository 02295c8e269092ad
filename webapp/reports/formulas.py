"""Keeps text from running as a spreadsheet formula, in a way that reading undoes exactly."""

import re

# What starts a formula, from OWASP's page on CSV injection. Text that already looks guarded is guarded once more,
# or reading could not tell a typed apostrophe from ours.
FORMULA = re.compile(r"'*\s*[\t\r\n=+\-@＝＋－＠]")


def guard(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text
