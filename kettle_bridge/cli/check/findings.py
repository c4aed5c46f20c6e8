"""What every report says about a file: the whole run's findings, as plain values without passwords."""

import argparse
from collections.abc import Iterable, Mapping
from typing import Any

from kettle_bridge.cli.options import java_settings, replacements
from kettle_bridge.documents.repository import Document
from kettle_bridge.documents.settings import Settings, settings_for
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.errors.masking import masked
from kettle_bridge.jobs.survey import Findings
from kettle_bridge.plan.resources import Resource
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait

Report = dict[str, Any]


def settings_from(
    document: Document, arguments: argparse.Namespace, parameters: Mapping[str, str], variables: Mapping[str, str]
) -> Settings:
    options = {name: getattr(arguments, name) for name in ("locale", "timezone", "kettle_home")}
    return settings_for(
        document, parameters, variables, **options, **java_settings(arguments), **replacements(arguments)
    )


def is_fed_by_caller(document: Document) -> bool:
    """Whether it has an Injector or a Mapping Input, so that there is no whole run of it alone."""
    steps = document.steps.values() if isinstance(document, TransformationDocument) else ()
    return any(has_trait(step.type, Trait.INJECTOR) or has_trait(step.type, Trait.MAPPING_INPUT) for step in steps)


def messages(errors: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(masked(str(error)) for error in errors))


def obstacles(refusals: Iterable[UnsupportedError]) -> list[Report]:
    return [{"feature": masked(refusal.feature), "message": masked(str(refusal))} for refusal in refusals]


def resources(found: Iterable[tuple[str, Resource]]) -> list[Report]:
    return [
        {
            "access": resource.access.value,
            "kind": resource.kind,
            "name": masked(resource.name),
            "from_field": resource.from_field,
            "connection": resource.connection,
            "where": where,
        }
        for where, resource in found
    ]


def whole_run(found: Findings) -> Report:
    return {
        "obstacles": obstacles(found.refusals),
        "problems": messages(found.problems),
        "missing_files": messages(found.missing_files),
        "unset_variables": found.unset_variables,
        "warnings": messages(found.warnings),
        "resources": resources(found.resources),
    }
