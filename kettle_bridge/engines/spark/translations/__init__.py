"""Exact Spark SQL for functions of the plan. Importing this package registers every translation."""

# ruff: noqa: F401
from kettle_bridge.engines.spark.translations import (
    arithmetic,
    choice,
    conversion,
    counting,
    dates,
    host_conversions,
    java,
    javascript,
    logic,
    mapping,
    messages,
    ordering,
    predicates,
    regex,
    text,
)
from kettle_bridge.engines.spark.translations.registry import TRANSLATIONS, Translation, require
from kettle_bridge.plan.expressions import Call


def translation_for(call: Call) -> Translation:
    require(call.function in TRANSLATIONS, call.function.name)
    return TRANSLATIONS[call.function]
