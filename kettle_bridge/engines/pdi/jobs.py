"""Runs a `.kjb` on PDI."""

from dataclasses import replace
from typing import NamedTuple

from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.secrets import redact
from kettle_bridge.engines.pdi import batches
from kettle_bridge.engines.pdi.configuration import Configuration, encode_variables
from kettle_bridge.engines.pdi.jvm import JavaError
from kettle_bridge.engines.pdi.messages import condense
from kettle_bridge.engines.pdi.plugins import missing_plugins, wired_parts
from kettle_bridge.errors import KettleBridgeError, raise_together


class Result(NamedTuple):
    name: str
    succeeded: bool
    errors: int
    message: str


def run_job(document: JobDocument, configuration: Configuration) -> tuple[list[Result], Result]:
    """The result of each entry, in the order that they ended, and of the job."""
    settings, secrets = configuration.settings, configuration.settings.secrets
    # A job reads the JVM's properties over its own variables, so a variable must replace the property of its name.
    given = {name: value for name, value in settings.variables.items() if name not in settings.parameters}
    properties = {name: given.get(name, value) for name, value in settings.properties.items()}
    configuration = replace(configuration, settings=replace(settings, properties=properties))
    variables = encode_variables(configuration.variables(document))
    try:
        with configuration.runtime() as runtime, runtime.jvm.calling():
            raise_together(missing_plugins(runtime, document, wired_parts(document)))
            job = runtime.bridge.job(document.source, str(document.path), variables)
            try:
                while not job.poll():
                    pass
                rows = batches.decode_rows(job.results())
            finally:
                runtime.finish(job)
    except JavaError as error:
        raise KettleBridgeError(
            redact(f"{document.file}: PDI cannot run it: {condense(str(error))}", secrets)
        ) from None
    *entries, whole = (Result(name, ok, errors, redact(condense(words), secrets)) for name, ok, errors, words in rows)
    return entries, whole
