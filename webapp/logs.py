"""Logs get pasted into mail and bug reports, so no line may open the site to its reader."""

import logging
import re

from webapp.outages import is_outage

SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"((?:/|%2F)(?:setup|join|stop|reset(?:/|%2F)[\w-]+)(?:/|%2F))[\w-]{16,}",  # links that stand in for a password
        r"(\bbluecast_)[\w-]{40,}",  # device tokens
        r"(://[^\s:/@]*:)[^\s/]+(?=@)",  # the password in a database, broker or mail URL
        r"([?&](?:apikey|signature|x-amz-signature|x-amz-security-token)=)[^\s&'\"]+",
    )
]


class WithoutSecrets(logging.Formatter):
    """Works on the finished text, so that it covers tracebacks and other libraries' messages."""

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in SECRETS:
            text = secret.sub(r"\1[hidden]", text)
        return text


class Brief(logging.Filter):
    """A phone that used an unknown name for the site is worth one line of advice, not a traceback."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg = record.getMessage().replace("ALLOWED_HOSTS", "BLUECAST_ALLOWED_HOSTS")
        record.args = record.exc_info = None
        return True


class BriefOutages(logging.Filter):
    """Every request fails alike while the database is away; one line each is enough."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.exc_info and is_outage(error := record.exc_info[1]):
            record.msg = f"{record.getMessage()} ({type(error).__name__}: {' '.join(str(error).split())})"
            record.args = record.exc_info = None
        return True
