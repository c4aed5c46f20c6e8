"""Exact Spark SQL for functions of the plan. Each module here has the forms for its namesake in `plan/functions`."""

from importlib import import_module
from importlib.util import find_spec

from kettle_bridge.plan.expressions import Call
from kettle_bridge.udfs.spark.forms.registry import FORMS, Form, require


def form_for(call: Call) -> Form:
    mirror = f"{__name__}.{call.function.__module__.rpartition('.')[2]}"
    if find_spec(mirror):
        import_module(mirror)
    require(call.function in FORMS, call.function.name)
    return FORMS[call.function]
