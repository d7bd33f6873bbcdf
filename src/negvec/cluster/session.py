"""Joining a Ray cluster, or starting one that only this machine can reach."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

from negvec.errors import NegvecError, SettingError
from negvec.optional import require

ray = require("ray", "ray")

_OPTIONS = {"logging_level": logging.ERROR, "log_to_driver": False}


@contextmanager
def session(address: str) -> Iterator[None]:
    """A connection that the program already has is used for "auto", and left open."""
    if ray.is_initialized() and address != "auto":
        raise SettingError('This program has already called ray.init. Give cluster="auto".')
    with (
        # When a worker dies, Ray would print a traceback for every call that waited on it.
        patch.dict(os.environ, RAY_IGNORE_UNHANDLED_ERRORS="1"),
        nullcontext() if ray.is_initialized() else _connection(address),
    ):
        yield


@contextmanager
def _connection(address: str) -> Iterator[None]:
    on_sigterm, on_exception = signal.getsignal(signal.SIGTERM), sys.excepthook
    with self_contained() if address == "local" else nullcontext():
        try:
            if address == "local":
                ray.init("local", include_dashboard=False, num_cpus=0, num_gpus=0, **_OPTIONS)
            else:
                _join(address)
            sys.excepthook = on_exception  # Ray replaces both
            if signal.getsignal(signal.SIGTERM) != on_sigterm:
                signal.signal(signal.SIGTERM, on_sigterm)
            yield
        finally:
            ray.shutdown()


@contextmanager
def self_contained() -> Iterator[None]:
    """Meanwhile, a cluster that is started listens and talks only on loopback.

    Ray has no public way to ask for that, so a test watches its processes and sockets.
    """
    constants = ray._private.ray_constants
    variables = {"RAY_USAGE_STATS_ENABLED": "0", constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}
    with (
        patch.dict(os.environ, variables),
        # Otherwise it listens on the network's address, even if it is given 127.0.0.1.
        patch.object(constants, "ENABLE_RAY_CLUSTER", False),
        # With no dashboard, all this server does is to ask cloud providers' metadata addresses
        # which cloud it is in, even when usage reporting is off.
        patch.object(ray._private.node.Node, "start_api_server"),
    ):
        yield


def _join(address: str) -> None:
    host, _, port = address.rpartition(":")
    if address != "auto" and not (host and port.isdecimal() and "/" not in host):
        raise SettingError(
            f"cluster is {address!r:.60}, but must be local, auto or the head's HOST:PORT. Run "
            "negvec on one of the cluster's machines."
        )
    try:
        if address != "auto":  # Ray would go on trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, **_OPTIONS)
    except (OSError, OverflowError, RuntimeError, ray.exceptions.RayError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise NegvecError(
            f"Cannot join a Ray cluster at {address}: {reason:.300}. Check it with `ray status`, "
            "on one of its machines."
        ) from error
