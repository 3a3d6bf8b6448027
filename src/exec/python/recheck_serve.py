"""The loop of a worker: one line of JSON in, one out, and each request in a fork of its own."""

from __future__ import annotations

import json
import os
import select
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

Request = dict[str, Any]
# The most that one wait counts against a timeout, so that time spent stopped does not.
LONGEST_WAIT = 0.25


def serve(prepare: Callable[[Request], Callable[[], Any]]) -> None:
    """`prepare` loads what later requests can share, and gives the work for the fork."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    for line in requests:
        request = json.loads(os.fsdecode(line))
        try:
            answer = in_fork(prepare(request), request["timeout"])
        except (Exception, SystemExit):  # noqa: BLE001
            answer = encode({"error": traceback.format_exc()})
        answers.write(answer + b"\n")
        answers.flush()
    os._exit(0)


def encode(answer: Any) -> bytes:
    return json.dumps(answer, ensure_ascii=False).encode("utf-8", "surrogateescape")


def in_fork(work: Callable[[], Any], patience: float) -> bytes:
    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        try:
            answer = {"done": work()}
        except BaseException:  # noqa: BLE001
            answer = {"error": traceback.format_exc()}
        sys.stdout.flush()
        with os.fdopen(writer, "wb") as pipe:
            pipe.write(encode(answer))
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as answers:
        while patience > 0:
            start = time.monotonic()
            if select.select([answers], [], [], min(patience, LONGEST_WAIT))[0]:
                written = answers.read()
                os.waitpid(child, 0)
                return written or encode({"error": "it ended without an answer"})
            patience -= min(time.monotonic() - start, LONGEST_WAIT)
    return encode("timeout")
