"""Awkward values, and builders for the steps that convert them."""

import pytest

from kettle_bridge import Transformation, UnsupportedError
from tests.support.ktr import Ktr, chain, injector, step, with_error_hop
from tests.support.spanning import awkward

NUMBER_TEXTS = [
    *(None, "", " ", "0", "-0", "1", "007", "-12", "1.50", ".5", "5.", "1,5", "1,234.50", "1.234,50", "1,,2", "1,"),
    *("1E3", "1e3", "1E-2x", "+1", " 12", "12 ", "12%", "$5", "($5.25)", "1.2.3", "-", "abc", "٣", "∞", "\ufffd"),
    *("9223372036854775807", "9223372036854775808", "-9223372036854775808", "0.1234567890123456789012345"),
]
# Other settings need a JVM of their own, so all tests share these two.
ABROAD = {"locale": "de_DE", "timezone": "America/Sao_Paulo"}
PROPERTIES = {
    "variables": {
        "KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL": "Y",
        "KETTLE_LENIENT_STRING_TO_NUMBER_CONVERSION": "Y",
        "KETTLE_DEFAULT_DATE_FORMAT": "yyyy-MM-dd",
        "KETTLE_DEFAULT_NUMBER_FORMAT": "0.0",
        "KETTLE_TIMESTAMP_NUMBER_CONVERSION_MODE": "MILLISECONDS",
        "KETTLE_COMPATIBILITY_SELECT_VALUES_TYPE_CHANGE_USES_TYPE_DEFAULTS": "Y",
    }
}
BOTH_OUTPUTS = {"output_step": ["OUTPUT", "REJECTED"]}
FAILS = {"fails_in": "X"}


def change(name, kind=None, mask=None, **options):
    """An entry on the Meta-data tab of Select Values."""
    return {"name": name, "type": kind, "conversion_mask": mask, **options}


def changing(*changes, name="X"):
    return step("SelectValues", name, fields={"meta": list(changes)})


def as_text(*names):
    """Shows which formats the fields have."""
    return changing(*(change(name, "String") for name in names), name="Text")


def fanned_out(source, changes):
    """A copy of one field for each change."""
    copies = [{"name": source, "rename": f"f{at}"} for at in range(len(changes))]
    metas = [{**each, "name": f"f{at}"} for at, each in enumerate(changes)]
    return step("SelectValues", "X", fields={"field": copies, "meta": metas})


def rejecting(*steps, described=True):
    return with_error_hop(chain(*steps), "X", **({"descriptions_valuename": "why"} if described else {}))


def branching(router, *targets):
    steps = [injector(), router, *(step("Dummy", target) for target in targets)]
    return Ktr(steps, [("INPUT", "X"), *(("X", target) for target in targets)])


def generating(source, *steps):
    """The host's rows go nowhere, and `source` feeds the steps."""
    ktr = chain(*steps, input=source)
    return Ktr([injector(), step("Dummy", "Unused"), *ktr.steps], [("INPUT", "Unused"), *ktr.hops])


def rows_of(outcome, output="OUTPUT"):
    return outcome["outputs"][output]["rows"]


def assert_refused(ktr, folder, match, data=None, **options):
    with pytest.raises(UnsupportedError, match=match):
        Transformation.load(ktr.write(folder / "refused.ktr"), engine="arrow", **options).run(data or awkward())
