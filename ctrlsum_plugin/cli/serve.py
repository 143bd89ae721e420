"""Serve a page to drop a file on, and an HTTP API for programs."""

import argparse
import logging
import os
import re
import secrets
import signal
import socket
import sys
from functools import partial
from ipaddress import ip_address
from typing import Any

from ctrlsum_plugin.cli.options import add_hardware, positive_int
from ctrlsum_plugin.cli.user_dir import import_plugin
from ctrlsum_plugin.core.errors import InputError

_TOKEN_CHARACTERS = 16


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--host",
        default="127.0.0.1",
        help="the address to listen on. Any but a loopback address needs a token, which is read "
        "from CTRLSUM_TOKEN, or else generated and printed (default: 127.0.0.1)",
    )
    add("--port", type=int, default=8000, help="0 picks a free port (default: 8000)")
    add(
        "--model",
        action="append",
        metavar="NAME",
        help="`selector`, `writer` or a folder from `ctrlsum export`; repeat it to offer several "
        "(default: the selector, and the writer once it is asked for)",
    )
    add(
        "--max-upload",
        type=positive_int,
        default=32,
        metavar="MB",
        help="the largest request (default: 32)",
    )
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    import uvicorn

    from ctrlsum_plugin.inference.loading import is_abstractive
    from ctrlsum_plugin.serving.app import create_app
    from ctrlsum_plugin.serving.pool import Pool, stop_workers
    from ctrlsum_plugin.serving.worker import ModelSpec

    hardware = {"cpu": args.cpu, "precision": args.precision, "batch_size": args.batch_size}
    plugin = partial(import_plugin, sys.argv[1:])
    names = args.model or ["selector", "writer"]
    models = {name: Pool(ModelSpec(name, is_abstractive(name), hardware, plugin)) for name in names}
    listener = _listener(args.host, args.port)
    host, port = listener.getsockname()[:2]
    given = os.environ.get("CTRLSUM_TOKEN", "")
    token = token_for(host, given)
    app = create_app(models, Pool(ModelSpec(None)), token, args.max_upload * 10**6)
    # Its warnings quote a damaged upload. The access log is off too, since a URL can hold text.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none")
    # Each reply needs the GIL a few times, and would wait 5 ms for it behind a busy thread.
    sys.setswitchinterval(1e-3)
    server = uvicorn.Server(config)
    # uvicorn finishes pending requests and raises the signal again. This handler then ends quietly.
    signal.signal(signal.SIGTERM, server.handle_exit)
    try:
        for name in args.model or names[:1]:
            models[name].warm_up()
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
        address += "" if token == given else f"#token={token}"
        print(f"ctrlsum: serving at {address}", flush=True)
        server.run([listener])
    finally:
        stop_workers()


def token_for(address: str, given: str) -> str:
    """The token that every request must bring. Only a loopback address may have none."""
    if given and not re.fullmatch(rf"[!-~]{{{_TOKEN_CHARACTERS},}}", given):
        raise InputError(
            f"CTRLSUM_TOKEN must have at least {_TOKEN_CHARACTERS} characters of ASCII, and no "
            "space; make one with `openssl rand -hex 16`"
        )
    return given or ("" if ip_address(address).is_loopback else secrets.token_urlsafe(24))


def _listener(host: str, port: int) -> socket.socket:
    if not 0 <= port < 1 << 16:
        raise InputError(f"--port must be from 0 to 65535, not {port}")
    try:
        family: Any = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise InputError(
            f"cannot listen on {host}:{port} ({cause}); choose another --host or --port"
        ) from error
    # Otherwise each reply on a keep-alive connection would wait 40 ms (Nagle's algorithm).
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
