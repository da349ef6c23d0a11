"""Putting the caller's own parts into a reader."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from returns.result import Success

from language_puppet.environment.python_functions import PythonFunction
from language_puppet.errors import PuppetError
from language_puppet.hiera.config import Config, Layer, Level
from language_puppet.hiera.formats import DataFile
from language_puppet.hiera.search import Hiera
from language_puppet.interpreter.monad import InterpreterMonad, get
from language_puppet.interpreter.reader import OLDER_API, Call, HieraQuery, InterpreterReader
from language_puppet.interpreter.scopes import visible_variables
from language_puppet.values.model import decode, from_python

# By its path, so that a start need not import the package that ships it.
SHIPPED_MODULES = {"terraform": os.path.dirname(os.path.dirname(__file__)) + "/terraform/modules/terraform"}
TemplateLoader = Mapping[str, str] | Callable[[str], str | None]
ErbRenderer = Callable[[str, Mapping[str, Any]], str]


def with_parts(
    reader: InterpreterReader,
    *,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    hiera: Mapping[str, Any] | HieraQuery | None = None,
    templates: TemplateLoader | None = None,
    erb: ErbRenderer | None = None,
) -> InterpreterReader:
    """Functions, templates and a mapping of data win over the environment's. A `HieraQuery` replaces Hiera whole."""
    if functions:
        reader = reader._replace(external_functions=_with_functions(reader, functions))
    if hiera is not None:
        reader = reader._replace(hiera_query=_with_data(reader, hiera) if isinstance(hiera, Mapping) else hiera)
    if templates:
        own = templates.get if isinstance(templates, Mapping) else templates
        earlier = reader.template_loader
        reader = reader._replace(template_loader=lambda name: earlier(name) if (text := own(name)) is None else text)
    if erb:
        reader = reader._replace(compute_template=_rendering_with(reader, erb))
    return reader


def _with_functions(reader: InterpreterReader, functions: Mapping[str, Callable[..., Any]]) -> Any:
    given = {name.lower().removeprefix("::"): Success(PythonFunction(name, each)) for name, each in functions.items()}
    return lambda name: given.get(name.removeprefix(OLDER_API)) or reader.external_functions(name)


def _with_data(reader: InterpreterReader, data: Mapping[str, Any]) -> Hiera:
    """It is a level above all others, so that merges, interpolation and `lookup_options` work on it too."""
    if not isinstance(inner := reader.hiera_query, Hiera):
        raise PuppetError("data cannot be added to a Hiera of your own")
    known = inner.configs("global", None).value_or(None)
    path = f"<given data {len(known.levels)}>" if known else "<given data>"
    level = Level("given data", "data_hash", "yaml_data", "", "path", (path,))
    file = DataFile(from_python(data), {})
    config = inner.configs("global", None).map(
        lambda below: below._replace(levels=(level, *below.levels)) if below else Config(path, 5, (level,))
    )

    def configs(layer: Layer, module: str | None) -> Any:
        return config if layer == "global" else inner.configs(layer, module)

    return Hiera(configs, lambda name, form: Success(file) if name == path else inner.read(name, form))


def _rendering_with(reader: InterpreterReader, render: ErbRenderer) -> Any:
    def compute_template(path: str, text: str | None, _: Call) -> InterpreterMonad[str]:
        source = decode(reader.files.read(path) or b"") if text is None else text
        variables = get.map(lambda state: {name: each.value for name, each in visible_variables(state).items()})
        return variables.map(lambda values: render(source, values))

    return compute_template
