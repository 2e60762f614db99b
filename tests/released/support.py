"""These tests use only what the manual of version 0.1.0 showed, and so none of the other tests' helpers."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from typer.testing import CliRunner

from streamreid.cli.main import build

COMMAND = [sys.executable, "-m", "streamreid"]
PATIENT = 60  # seconds
FRAMES = 30
DECISION = "track_id identity status confidence name known stale"
STAGES = "queue features search fusion publish"
EXAMPLES = Path(__file__).with_name("examples.md")


def blocks(language, page=None):
    """The code blocks of one page, or of all."""
    text = EXAMPLES.read_text()
    if page:
        text = text.split(f"\n## {page}\n")[1].split("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run_example(page, number=0, address=None, **names):
    """Runs a Python example with these names defined, and returns its own. Its clients go to the test's service."""
    client = f"Client({address!r}, timeout={PATIENT})"
    code = re.sub(r"Client\(.*\)", client, blocks("python", page)[number])
    exec(compile(code.replace("tcp://127.0.0.1:5555", str(address)), f"{page} example {number}", "exec"), names)
    return names


def streamreid(*arguments):
    """Runs a command in this process, and returns its output."""
    done = CliRunner().invoke(build(), list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@contextmanager
def started(*arguments, **options):
    """A command that runs until SIGTERM, as its lines of output."""
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process.stdout
        finally:
            process.terminate()


def has(thing, fields):
    """Whether a dictionary has these keys, or an object these attributes. It may have gained others."""
    missing = set(fields.split()) - set(thing if isinstance(thing, dict) else dir(thing))
    assert not missing, f"{missing} are gone from {thing}"
    return True
