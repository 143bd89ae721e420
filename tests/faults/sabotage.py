"""Run a command in a process to which something bad happens, at an exact point.

A fault is a function that the command's process calls before it starts.
"""

import io
import os
import pkgutil
import resource
import shlex
import signal
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from itertools import count
from unittest import mock

import torch

import commands

STORED = commands.ROOT / "tests/stored/format-1"
CHUNKS = {"cpu": 800, "cuda": 800}


def attempt(command, *faults, stdin=""):
    with mock.patch.object(commands, "_main", partial(_main, faults)):
        started = commands.start(command, stdin)
    return commands.finish(started)


def ctrlsum(command):
    """Run a command in this process, which is quicker. A refusal raises `SystemExit`."""
    # Not at the top: fairseq skips a --user-dir whose package is already imported.
    from ctrlsum_plugin.cli.main import main

    main(shlex.split(command))


def contents(folder):
    """Every file under a folder, hidden ones too."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def signalled(function, call, number=signal.SIGKILL):
    """A signal arrives as `function`, named like `module:Class.method`, is called that often."""
    return partial(_signal_at, function, call, number)


def killed_while_copying():
    """The process dies with half of a `shutil.copyfile` done."""
    return partial(_patch, "shutil:copyfile", _copy_half)


@contextmanager
def full_disk(room):
    """No file can grow past `room` bytes, so output must not go to one."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        _limit_files(room)
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


def disk_fills(room):
    """As `full_disk`, for a command's own process. There must be room for its log."""
    return partial(_limit_files, room)


def in_a_child_process():
    """The work is done by a process that torch starts, as it is with several GPUs."""
    return partial(_patch, "fairseq.distributed.utils:call_main", _run_apart)


def small_chunks():
    return partial(_patch, "ctrlsum_plugin.storage.chunks:CHUNK_CHARACTERS", CHUNKS)


def without_bf16():
    """The CPU denies having it: `bool()` is false, and unlike a lambda can be pickled."""
    return partial(_patch, "torch.cpu:_is_avx512_bf16_supported", bool)


def output_to(target):
    """Standard output is a file, or with `None` a pipe that nobody reads."""
    return partial(_redirect, target)


def _main(faults, argv, folder):
    module, function = commands._ENTRY_POINTS[argv[0]].split(":")
    command = pkgutil.resolve_name(f"{module}:{function}")

    def sabotaged():
        for fault in faults:
            fault()
        try:
            command()
        except KeyboardInterrupt:
            sys.excepthook(*sys.exc_info())
            sys.exit(1)

    _patch(f"{module}:{function}", sabotaged)
    commands._main(argv, folder)


def _patch(name, value):
    module, _, attributes = name.partition(":")
    owner, _, attribute = attributes.rpartition(".")
    setattr(pkgutil.resolve_name(f"{module}:{owner}"), attribute, value)


def _signal_at(function, call, number):
    original, calls = pkgutil.resolve_name(function), count(1)

    def wrapped(*args, **kwargs):
        if next(calls) == call:
            signal.raise_signal(number)
        return original(*args, **kwargs)

    # A test run in the background inherits SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _patch(function, wrapped)


def _limit_files(room):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


def _run_apart(config, main):
    torch.multiprocessing.start_processes(lambda _: main(config), start_method="fork")


def _copy_half(source, destination):
    with open(source, "rb") as whole, open(destination, "wb") as half:  # noqa: PTH123
        half.write(whole.read(os.fstat(whole.fileno()).st_size // 2))
    signal.raise_signal(signal.SIGKILL)


def _redirect(target):
    if target is None:
        reader, descriptor = os.pipe()
        os.close(reader)
    else:
        descriptor = os.open(target, os.O_WRONLY)
    os.dup2(descriptor, 1)
