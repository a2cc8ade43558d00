"""Runs filter, test and lookup plugins through ansible-core's own plugin loader.

Values are JSON, in which every object is a tag: {"map": pairs}, or
{"error": message, "undefined": name} for a value that could not be rendered.
"""

from __future__ import annotations

import contextlib
import datetime
import importlib
import json
import os
import sys
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn

# Plugins get no part in the conversation.
INPUT, OUTPUT = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)


class UnrenderedError(Exception):
    """Holds the tag of the value that was used."""


class Unrendered:
    """Fails when it is used, so that a plugin can pass over what it does not need."""

    def __init__(self, tag: dict[str, Any]) -> None:
        self.tag = tag

    def fail(self, *_: object) -> NoReturn:
        raise UnrenderedError(self.tag)

    __bool__ = __str__ = __repr__ = __iter__ = __len__ = __getitem__ = fail
    __eq__ = __contains__ = __getattr__ = __int__ = __float__ = fail


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "map" in value:
        return {key: decode(item) for key, item in value["map"]}
    return Unrendered(value)


def encode(value: Any) -> Any:
    if isinstance(value, Unrendered):
        value.fail()
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {"map": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, Iterable):
        return [encode(item) for item in value]
    return str(value)


def converse(line: str | None) -> Any:
    """Sends a line, and serves calls until the answer to it comes."""
    while True:
        if line is not None:
            print(line, file=OUTPUT, flush=True)
        received = json.loads(INPUT.readline() or sys.exit())
        if "answer" in received:
            return decode(received["answer"])
        line = reply_to(received)


def ask(question: str | None) -> Any:
    return converse(json.dumps({"question": question}))


class Variables(Mapping[str, Any]):
    """The task's variables, each rendered when it is read."""

    def __getitem__(self, name: str) -> Any:
        found = ask(name)
        if not found:
            raise KeyError(name)
        return found[0].fail() if isinstance(found[0], Unrendered) else found[0]

    def __iter__(self) -> Iterator[str]:
        yield from ask(None)

    def __len__(self) -> int:
        return len(ask(None))


def let_templates_read_variables() -> None:
    """Since 2.19 the templar takes only dicts, which would need every variable rendered."""
    with contextlib.suppress(ImportError, AttributeError):
        engine: Any = importlib.import_module("ansible._internal._templating._jinja_bits")
        layers_of = engine._flatten_and_lazify_vars
        engine._flatten_and_lazify_vars = lambda layer: [layer] if isinstance(layer, Variables) else layers_of(layer)


class Plugins:
    def __init__(self) -> None:
        import jinja2
        from ansible.plugins import loader

        if hasattr(loader, "init_plugin_loader"):
            loader.init_plugin_loader()
        let_templates_read_variables()
        self.loader = loader
        self.jinja = jinja2.Environment()
        self.template = self.jinja.from_string("")

    def call(self, request: dict[str, Any]) -> Any:
        kind, name = request["kind"], request["name"]
        arguments, options = decode(request["arguments"]), decode(request["options"])
        loader = getattr(self.loader, f"{kind}_loader")
        variables: Any = ChainMap({}, Variables())  # type: ignore[arg-type]
        for folder in request["folders"]:
            loader.add_directory(folder)
        if kind == "lookup":
            from ansible.parsing.dataloader import DataLoader
            from ansible.template import Templar

            files = DataLoader()
            files.set_basedir(variables.get("playbook_dir", "."))
            templar = Templar(loader=files, variables=variables)
            lookup = loader.get(name, loader=files, templar=templar)
            return lookup.run(arguments, variables=variables, **options)
        functions = getattr(self.jinja, f"{kind}s")
        if name not in functions:
            plugin = loader.get(name)
            if plugin is None:
                raise LookupError(f"no {kind} plugin that can be loaded has this name")
            functions[name] = plugin.j2_function
        context = self.template.new_context(variables, shared=True)
        call = getattr(self.jinja, f"call_{kind}")
        return call(name, arguments[0], arguments[1:], options, context)


LOADED: list[Plugins] = []


def reply_to(request: dict[str, Any]) -> str:
    try:
        if not LOADED:
            LOADED.append(Plugins())
        return json.dumps({"result": encode(LOADED[0].call(request))}, allow_nan=False)
    except UnrenderedError as error:
        return json.dumps(error.args[0])
    except Exception as error:  # noqa: BLE001 - a plugin may raise anything
        return json.dumps({"error": str(error) or type(error).__name__})


converse(None)
