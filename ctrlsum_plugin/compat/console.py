"""What fairseq's commands print, and how they end."""

import atexit
import errno
import logging
import os
import re
import sys
from types import TracebackType
from typing import Any

from ctrlsum_plugin.core.errors import (
    InputError,
    exit_cleanly,
    flush_or_drop_output,
    gpu_memory_message,
)

# Usage errors that arrive as other exceptions: our own error from a spawned process, and fairseq's
# when a run is resumed with other flags.
_USAGE_ERROR = re.compile(
    r"(?<=^ctrlsum_plugin.core.errors.InputError: ).*"
    r"|^(Cannot load model parameters|(Criterion|Optimizer) does not match|Must specify batch).*"
    r"|^--(path required|replace-unk requires|finetune-from-model |batch-size cannot).*",
    re.MULTILINE,
)


def restore_logging() -> None:
    """On import, a model of `fairseq-fixed` sets the root logger to DEBUG, in another format."""
    root = logging.getLogger()
    for handler in root.handlers:
        is_basic = handler.formatter and handler.formatter._fmt == logging.BASIC_FORMAT
        if is_basic and root.level == logging.DEBUG:
            root.setLevel(os.environ.get("LOGLEVEL", "INFO").upper())
            layout = "%(asctime)s | %(levelname)s | %(name)s | %(message)s"
            handler.setFormatter(logging.Formatter(layout, "%Y-%m-%d %H:%M:%S"))


def end_commands_cleanly() -> None:
    """fairseq's commands catch nothing: a mistake, Ctrl-C or a closed pipe gives a traceback."""
    if "fairseq_cli" not in sys.modules:
        return
    previous_hook, previous_handler = sys.excepthook, logging.StreamHandler.handleError

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, InputError | OSError | KeyboardInterrupt):
            ours = error
        elif str(error).startswith("--sampling requires"):
            # fairseq asserts this before it knows the task.
            ours = InputError(
                f"{error}, and --task multitask_summarization; a selector cannot sample"
            )
        elif mistake := _USAGE_ERROR.search(str(error)):
            ours = InputError(mistake[0])
        elif message := gpu_memory_message(error):
            ours = InputError(message)
        else:
            return previous_hook(kind, error, trace)
        with exit_cleanly("ctrlsum"):
            raise ours

    def handle_error(handler: Any, record: logging.LogRecord) -> None:
        # The commands log to standard output. On a closed pipe, logging would go on with a
        # traceback for each line. EIO is let pass, since training may outlive its terminal.
        error = sys.exc_info()[1]
        if isinstance(error, OSError) and error.errno != errno.EIO:
            raise error
        previous_handler(handler, record)

    sys.excepthook = hook
    logging.StreamHandler.handleError = handle_error  # type: ignore[method-assign, assignment]
    atexit.register(flush_or_drop_output, BrokenPipeError)
