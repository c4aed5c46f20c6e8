"""pyarrow's file systems for the local disk, S3 and HDFS."""

import io
import os
import stat
from functools import lru_cache
from typing import IO, TYPE_CHECKING

from kettle_bridge.connectors.files.facts import MISSING, FileFacts

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

_REMOTE_BUFFER = 4 * 2**20


def file_system_for(scheme: str, host: str, login: str) -> "FileSystem":
    from pyarrow import fs

    if scheme == "file":
        return fs.LocalFileSystem()
    user, _, password = login.partition(":")
    if scheme == "hdfs":
        name, _, port = host.partition(":")
        return fs.HadoopFileSystem(name or "default", int(port) if port.isdigit() else 0, user=user or None)
    setting = os.environ.get
    if not password:
        user, password = setting("AWS_ACCESS_KEY_ID", ""), setting("AWS_SECRET_ACCESS_KEY", "")
    return _s3(
        setting("AWS_ENDPOINT_URL_S3") or setting("AWS_ENDPOINT_URL"),
        setting("AWS_REGION") or setting("AWS_DEFAULT_REGION"),
        host,
        user or None,
        password or None,
        setting("AWS_SESSION_TOKEN") if password and not login else None,
    )


@lru_cache(maxsize=16)
def _s3(
    endpoint: str | None, region: str | None, bucket: str, key: str | None, secret: str | None, token: str | None
) -> "FileSystem":
    from pyarrow import fs

    return fs.S3FileSystem(
        access_key=key,
        secret_key=secret,
        session_token=token,
        endpoint_override=endpoint,
        region=region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket)),
        connect_timeout=10,
        request_timeout=60,
    )


def facts_of(system: "FileSystem", path: str) -> FileFacts:
    if system.type_name == "local":
        return _local_facts(path)
    info = system.get_file_info(path)
    if info.type.name == "NotFound":
        return MISSING
    return FileFacts("file" if info.is_file else "folder", info.size or 0, (info.mtime_ns or 0) // 10**6)


def _local_facts(path: str) -> FileFacts:
    try:
        status = os.stat(path)
    except OSError:  # Java takes what it cannot reach for missing
        return MISSING
    attributes = getattr(status, "st_file_attributes", None)
    return FileFacts(
        "folder" if stat.S_ISDIR(status.st_mode) else "file",
        status.st_size,
        status.st_mtime_ns // 10**6,
        os.path.basename(path).startswith(".") if attributes is None else bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN),
        os.access(path, os.R_OK),
        os.access(path, os.W_OK),
    )


def open_file(system: "FileSystem", path: str) -> IO[bytes]:
    if system.type_name == "local":
        return open(path, "rb")
    return io.BufferedReader(system.open_input_file(path), _REMOTE_BUFFER)
