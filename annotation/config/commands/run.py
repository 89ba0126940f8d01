"""`plurivox run`: one process of a deployment, in the foreground, for a supervisor to keep alive."""

import argparse

from django.db import connections

from annotation.config import server, services


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parts = parser.add_subparsers(dest="part", required=True)
    web = parts.add_parser("web", help="migrate, then serve pages")
    web.add_argument("--host", default=server.HOST, help="the address to listen on (default: %(default)s)")
    web.add_argument("--port", type=int, default=8000, help="the port to listen on (default: %(default)s)")
    web.add_argument("--processes", type=int, help="default: one for each core, up to 4")
    worker = parts.add_parser("worker", help="run jobs")
    worker.add_argument("--queue", choices=["default", "training"], help="take only this one")
    parts.add_parser("beat", help="start periodic jobs; one is enough")


def run(arguments: argparse.Namespace) -> None:
    if arguments.part == "web":
        server.prepare()
        processes = arguments.processes or server.web_processes()
        connections.close_all()  # The server's processes must not inherit one.
        services.web(arguments.host, arguments.port, processes)
        return
    server.connect()
    if arguments.part == "worker":
        services.worker(arguments.queue)
    else:
        services.beat()
