"""The file in which a running sidecar says where it listens."""

import json
import re
import time
from contextlib import suppress
from typing import NamedTuple

from sidestage import __version__
from sidestage.home import Home

LOOPBACK = "127.0.0.1"
_REPLACE_TRIES = 50
_KEYS = ("devicePort", "httpPort", "pipePort", "pid", "version")


class Endpoint(NamedTuple):
    device_port: int
    http_port: int
    pipe_port: int
    pid: int
    version: str

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.http_port}/mcp"


def read_endpoint(home: Home) -> Endpoint | None:
    """What the last sidecar published. A sidecar that was killed leaves its file behind."""
    try:
        fields = json.loads(home.endpoint_file.read_bytes())
        return Endpoint(*(fields[key] for key in _KEYS))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def publish_endpoint(home: Home, endpoint: Endpoint) -> None:
    draft = home.endpoint_file.with_suffix(".draft")
    draft.write_text(json.dumps(dict(zip(_KEYS, endpoint, strict=True))), encoding="utf-8")
    # Windows will not replace a file while a front or the relay is reading it.
    for _ in range(_REPLACE_TRIES):
        with suppress(PermissionError):
            draft.replace(home.endpoint_file)
            return
        time.sleep(0.01)
    draft.replace(home.endpoint_file)


def withdraw_endpoint(home: Home) -> None:
    # Windows will not delete a file that is being read. Every reader copes with a stale one.
    with suppress(OSError):
        home.endpoint_file.unlink()


def is_older(version: str) -> bool:
    """Whether that version came before this one."""

    def numbers(text: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", text)[:3]]

    return numbers(version) < numbers(__version__)
