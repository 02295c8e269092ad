"""Telling a database, disk or bucket that is away from a fault in the program. Only the first is worth a retry."""

import errno

from django.db import InterfaceError, OperationalError

RETRY_AFTER_S = 10
DISK_TROUBLE = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO, errno.ESTALE}
S3_LIBRARIES = ("boto3", "botocore", "s3transfer")  # by name, since a site without S3 never loads them


def is_outage(error: BaseException | None) -> bool:
    if isinstance(error, OperationalError | InterfaceError) or type(error).__module__.startswith(S3_LIBRARIES):
        return True
    return isinstance(error, OSError) and error.errno in DISK_TROUBLE
