import logging


class Brief(logging.Filter):
    """A phone that used an unknown name for the site is worth one line of advice, not a traceback."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg = record.getMessage().replace("ALLOWED_HOSTS", "BLUECAST_ALLOWED_HOSTS")
        record.args = record.exc_info = None
        return True
