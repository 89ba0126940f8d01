"""The `plurivox` command. It imports only what the chosen command needs, so that it starts at once."""

import argparse
import atexit
import gc
import os
import sys
from importlib import import_module

from modeling import __version__
from modeling.errors import InputError

# Each module has `add_arguments(parser)` and `run(arguments)`.
COMMANDS = {
    "demo": ("annotation.config.commands.demo", "serve a study that is already under way"),
    "serve": ("annotation.config.commands.serve", "start the web server, a worker and the scheduler"),
    "run": ("annotation.config.commands.run", "run the web server, a worker or the scheduler alone"),
    "backup": ("annotation.config.commands.backup", "write the whole instance to one file"),
    "restore": ("annotation.config.commands.restore", "fill an empty instance from a backup"),
    "adduser": ("annotation.config.commands.adduser", "make an account for a researcher"),
    "newstudy": ("annotation.config.commands.newstudy", "set up a study from images, texts, sound or video"),
    "export": ("annotation.config.commands.export", "write a study's data set"),
    "analyze": ("modeling.commands.analyze", "clean a file of votes and measure agreement"),
    "train": ("modeling.commands.train", "train a model of the annotators on files of votes and items"),
    "predict": ("modeling.commands.predict", "predict annotators' answers to new items with a model"),
}


def main(argv: list[str] | None = None) -> None:
    name, *rest = (sys.argv[1:] if argv is None else argv) or ["--help"]
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation.config.settings")
    try:
        if name in ("-h", "--help"):
            print(_overview())
        elif name == "--version":
            print(__version__)
        elif name in COMMANDS:
            _run(name, rest)
        else:
            from django.core.management import execute_from_command_line

            execute_from_command_line(["plurivox", name, *rest])
        print(end="", flush=True)  # So that a closed pipe is met here, and not on the way out.
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python flushes again at exit, which must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except InputError as error:
        sys.exit(f"plurivox {name}: {error}")
    except OSError as error:
        sys.exit(f"plurivox {name}: {error.filename or 'error'}: {error.strerror or error}")
    except KeyboardInterrupt:
        sys.exit(130)
    # Or Python would spend a tenth of a second collecting, on its way out, all that was imported.
    atexit.register(gc.freeze)


def _run(name: str, rest: list[str]) -> None:
    path, summary = COMMANDS[name]
    command = import_module(path)
    parser = argparse.ArgumentParser(prog=f"plurivox {name}", description=f"{summary.capitalize()}.")
    command.add_arguments(parser)
    command.run(parser.parse_args(rest))


def _overview() -> str:
    listed = "\n".join(f"  {name:<10}{summary}" for name, (_, summary) in COMMANDS.items())
    return (
        f"usage: plurivox COMMAND [options]\n       plurivox --version\n\n{listed}\n\n"
        "`plurivox COMMAND --help` gives a command's options. Django's own commands, such as `migrate` and\n"
        "`changepassword`, work too: `plurivox help` lists them."
    )
