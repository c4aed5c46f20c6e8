"""An S3 server on loopback, with settings under which no client looks for AWS or an instance's metadata."""

import os
import urllib.request
from contextlib import contextmanager

import pytest


@contextmanager
def s3_server(bucket="bucket"):
    """Yields pyarrow's file system for a server that has this empty bucket."""
    from moto.server import ThreadedMotoServer

    from kettle_bridge.connectors.files.locations import locate

    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("AWS_"):
                patch.delenv(name)
        settings = {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "test-key",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "AWS_REGION": "us-east-1",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        try:
            endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
            patch.setenv("AWS_ENDPOINT_URL", endpoint)
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            direct.open(urllib.request.Request(f"{endpoint}/{bucket}", method="PUT"), timeout=60).close()
            yield locate(f"s3://{bucket}/").file_system()[0]
        finally:
            server.stop()
