"""`plurivox serve`."""

import argparse
import logging.config
import os
import subprocess
import sys

from django.conf import settings

from annotation.config import server
from annotation.config.address import lan_address


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="the port to listen on (default: 8000)")
    parser.add_argument(
        "--lan", action="store_true", help="let in phones and laptops on the same network, over plain HTTP"
    )
    parser.add_argument("--prepare", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    server.check_port(arguments.port)
    if arguments.lan and not os.environ.get("PLURIVOX_PUBLIC_URL"):
        os.environ["PLURIVOX_PUBLIC_URL"] = f"http://{lan_address()}:{arguments.port}"
    if arguments.prepare:
        server.prepare()
        _print_notices(arguments.lan)
        return
    # In a process of its own, so that this one, which only watches, never holds the apps and their libraries.
    command = [sys.executable, "-P", "-m", "annotation.config", "serve", "--port", str(arguments.port)]
    prepared = subprocess.run([*command, "--prepare", *["--lan"] * arguments.lan], stdout=subprocess.PIPE)
    if prepared.returncode:
        sys.exit(prepared.returncode)
    logging.config.dictConfig(settings.LOGGING)

    def announce(url: str) -> None:
        sys.stdout.buffer.write(prepared.stdout)
        print(f"Plurivox is at {url}/ (Ctrl-C stops it)")

    server.serve(arguments.port, announce, "0.0.0.0" if arguments.lan else server.HOST)


def _print_notices(lan: bool) -> None:
    import segno
    from django.contrib.auth import get_user_model
    from django.urls import reverse

    from annotation.studies.models import Study

    if not get_user_model().objects.exists():
        print("There is no account yet. In another terminal, run: plurivox adduser NAME")
    for study in Study.objects.filter(status=Study.Status.OPEN).order_by("-id")[:3] if lan else ():
        link = settings.PUBLIC_URL + reverse("enter", args=[study.join_code])
        print(f"{study.name!r}: {link}")
        segno.make_qr(link).terminal(compact=True)
