class DataError(Exception):
    """A data set that cannot be used; the message names the file and the cause."""
