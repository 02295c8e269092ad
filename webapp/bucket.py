from collections.abc import Iterator

from botocore.config import Config
from botocore.exceptions import ClientError
from django.core.files.base import ContentFile
from storages.backends.s3 import S3Storage

PROBE = "privacy-probe.txt"


class Bucket(S3Storage):  # type: ignore[misc]
    """Media on S3-compatible storage."""

    max_memory_size = 16 * 2**20  # larger downloads spool to disk
    # The defaults would hold one of the site's threads for five minutes while the storage is away.
    client_config = Config(connect_timeout=5, read_timeout=30, retries={"mode": "standard", "total_max_attempts": 2})

    def names(self, folder: str) -> Iterator[str]:
        """Every file under the folder, a thousand to a request."""
        return (each.key for each in self.bucket.objects.filter(Prefix=f"{folder}/") if not each.key.endswith("/"))

    def is_public(self) -> bool:
        """Tries it: providers differ in how they describe a bucket's policy. It also proves that writing works."""
        self.save(PROBE, ContentFile(b"Bluecast checks at each start that this file cannot be read without a key.\n"))
        try:
            self.unsigned_connection.meta.client.head_object(Bucket=self.bucket_name, Key=PROBE)
        except ClientError:
            return False
        return True
