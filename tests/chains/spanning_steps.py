"""Random settings for the steps that look at several rows. Each function is named after its step's type."""

from tests.chains.draft import NUMERIC, TYPES
from tests.chains.row_steps import listing

_OF_NUMBERS = ["SUM", "SUM", "SUM", "AVERAGE", "MEDIAN"]
_OF_ANYTHING = (
    "MIN MAX FIRST LAST FIRST_INCL_NULL LAST_INCL_NULL COUNT_ALL COUNT_ANY COUNT_DISTINCT CONCAT_COMMA CONCAT_STRING"
)
_TARGET_TAGS = ("target_format", "target_decimal_symbol", "target_grouping_symbol", "target_length", "target_precision")


def _group(d):
    return {"group": {"field": [{"name": name} for name in d.fields(2) if d.chance(0.85)]}}


def sort_rows(d):
    keys = [{"name": name, "ascending": d.chance(0.7), "case_sensitive": d.chance(0.4)} for name in d.fields()]
    return {"directory": "%%java.io.tmpdir%%", "sort_size": 1000000, "unique_rows": d.chance(0.15), **listing(keys)}


def memory_group_by(d, functions=_OF_NUMBERS):
    def line():
        function = d.choice(functions + _OF_ANYTHING.split())
        subject = d.field(NUMERIC if function in functions else None)
        return {
            "aggregate": d.one(d.new_name(), d.new_name(), subject),
            "subject": subject,
            "type": function,
            "valuefield": d.one(None, ";"),
        }

    return {"give_back_row": d.chance(0.2), **_group(d), **listing(d.some(line))}


def group_by(d):
    all_rows = d.chance(0.25)
    numbering = {"add_linenr": all_rows and d.chance(0.5), "linenr_fieldname": d.new_name()}
    aggregates = memory_group_by(d, _OF_NUMBERS + ["CUM_SUM"] * all_rows)
    return {"all_rows": all_rows, "directory": "%%java.io.tmpdir%%", "prefix": "grp", **numbering, **aggregates}


def unique(d):
    keys = [{"name": name, "case_insensitive": d.chance(0.3)} for name in d.fields(2) if d.chance(0.9)]
    return {"count_rows": d.chance(0.3), "count_field": d.new_name(), "reject_duplicate_row": False, **listing(keys)}


def unique_rows_by_hash_set(d):
    return {"store_values": d.chance(0.4), **listing([{"name": name} for name in d.fields(2) if d.chance(0.9)])}


def sequence(d):
    counter = {"use_database": False, "use_counter": True, "start_at": d.one(0, 1), "increment_by": 1}
    return {"valuename": d.new_name(), **counter, "max_value": d.one(999999999, 3)}


def fields_change_sequence(d):
    return {"start": 1, "increment": 1, "resultfieldName": d.new_name(), **listing([{"name": n} for n in d.fields(2)])}


def analytic_query(d):
    lines = d.some(
        lambda: {"aggregate": d.new_name(), "subject": d.field(), "type": d.one("LAG", "LEAD"), "valuefield": 1}, 2
    )
    return {**_group(d), **listing(lines)}


def denormaliser(d):
    key, value = d.field(), d.field()

    def line():
        kind = d.one(d.types[value], d.types[value], "String", d.choice(TYPES))
        target = {"target_name": d.new_name(), "target_type": kind, **d.formats(kind, _TARGET_TAGS)}
        function = d.one("-", "-", "-", "-", "SUM", "MAX", "MIN", "COUNT_ALL", "CONCAT_COMMA")
        return {"field_name": value, "key_value": d.value_of(key), **target, "target_aggregation_type": function}

    return {"key_field": key, **_group(d), **listing(d.some(line))}


def blocking_step(d):
    return {"pass_all_rows": d.chance(0.8), "directory": "%%java.io.tmpdir%%", "prefix": "block", "cache_size": 5000}


def detect_last_row(d):
    return {"resultfieldname": d.new_name()}
