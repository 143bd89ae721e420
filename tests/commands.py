"""Run the real commands, each in a process of its own.

The processes are forked from a server that has imported the big libraries, but none of our
code, so each command finds the plugin as it does for a user and starts in a second.
"""

import gc
import json
import multiprocessing
import os
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]
USER_DIR = ROOT / "ctrlsum_plugin"
_ENTRY_POINTS = {
    "ctrlsum": "ctrlsum_plugin.cli.main:main",
    "fairseq-generate": "fairseq_cli.generate:cli_main",
    "fairseq-hydra-train": "fairseq_cli.hydra_train:cli_main",
    "fairseq-interactive": "fairseq_cli.interactive:cli_main",
    "fairseq-preprocess": "fairseq_cli.preprocess:cli_main",
    "fairseq-train": "fairseq_cli.train:cli_main",
    "fairseq-validate": "fairseq_cli.validate:cli_main",
}
# Asked the usual way whether there is a GPU, the server would leave CUDA unusable in its forks.
os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    ["fairseq", "nltk", "peft", "torch._dynamo"]
    + [f"transformers.models.{name}.modeling_{name}" for name in ("bart", "bert", "t5")]
)


@dataclass
class Result:
    status: int
    out: str
    err: str

    def lines(self, letter):
        """The texts of fairseq's S-, T-, H- or D- lines, by sample; the first of an n-best list."""
        score = r"\S+\t" if letter in "HD" else ""
        found = re.findall(rf"^{letter}-(\d+)\t{score}(.*)$", self.out, re.M)
        return {int(number): text for number, text in reversed(found)}

    def logged(self, tag):
        """The records that fairseq-train logs under `tag` with --log-format json."""
        records = re.findall(rf"\| {tag} \| (\{{.*)", self.out + self.err)
        return [
            {key.removeprefix(f"{tag}_"): float(value or 0) for key, value in record.items()}
            for record in map(json.loads, records)
        ]

    def json_lines(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


def run(command, stdin=""):
    result = attempt(command, stdin)
    assert result.status == 0, result.out[-2000:] + result.err[-4000:]
    return result


def refusal(command, stdin=""):
    """The one line with which a command gives up."""
    result = attempt(command, stdin)
    assert result.status != 0
    assert "Traceback" not in result.err, result.err[-4000:]
    return result.err.splitlines()[-1]


def attempt(command, stdin=""):
    return finish(start(command, stdin))


def start(command, stdin=""):
    argv = shlex.split(command)
    if argv[0].startswith("fairseq") and not re.search("user.dir", command):
        argv += ["--user-dir", str(USER_DIR)]
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "0").write_text(stdin, encoding="utf-8")
    process = _PROCESSES.Process(target=_main, args=(argv, folder.name))
    process.start()
    return process, folder


def finish(started):
    process, folder = started
    process.join(600)
    process.kill()
    with folder:
        out, err = (Path(folder.name, name).read_text(encoding="utf-8") for name in "12")
    return Result(process.exitcode, out, err)


def command_of(script, data):
    """The fairseq-train command that a recipe's script would run."""
    (command,) = re.findall(r"^exec (.*)", script.read_text().replace("\\\n", " "), re.M)
    command = command.replace('"$1"', str(data)).replace("$(ctrlsum user-dir)", str(USER_DIR))
    return command.removesuffix('"${@:2}"')


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def _main(argv, folder):
    # The collector would walk, and so copy, every page of the libraries that were imported.
    gc.freeze()
    for descriptor in (1, 2):
        os.dup2(os.open(Path(folder, str(descriptor)), os.O_WRONLY | os.O_CREAT), descriptor)
    sys.stdin = Path(folder, "0").open(encoding="utf-8")  # noqa: SIM115
    sys.argv = argv
    # As in a user's process. The inherited method has each data worker import everything again.
    multiprocessing.set_start_method("fork", force=True)
    module, function = _ENTRY_POINTS[argv[0]].split(":")
    try:
        getattr(import_module(module), function)()
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)
