"""Steps that write to the table `t` on the connection `db`, and rows for them."""

from datetime import datetime

import pyarrow as pa

from tests.support.ktr import chain, step, with_error_hop

BOTH_OUTPUTS = ["OUTPUT", "REJECTED"]


def table_output(**options):
    return step("TableOutput", "WRITE", **{"connection": "db", "table": "t", "commit": 100} | options)


def keyed(type, keys, values=(), table="t", **options):
    """A key is a name or `(column, condition, *fields)`. A value is a name, with `!` before it if it is not updated."""
    keys = [(key, "=", key) if isinstance(key, str) else key for key in keys]
    lookup = {
        "table": table,
        "key": [dict(zip(("field", "condition", "name", "name2"), key, strict=False)) for key in keys],
        "value": [{"name": name.lstrip("!"), "update": name[0] != "!"} for name in values],
    }
    return step(type, "WRITE", **{"connection": "db", "commit": 100, "lookup": lookup} | options)


def synchronize(keys, values, **options):
    orders = {"order_insert": "new", "order_update": "changed", "order_delete": "deleted"}
    return keyed("SynchronizeAfterMerge", keys, values, operation_order_field="flag", **orders, **options)


def dimension(fields, keys=("k",), date="at", method="tablemax", **options):
    """`fields` gives each column's kind of update."""
    listed = {
        "key": [{"name": name, "lookup": name} for name in keys],
        "date": {"name": date, "from": "date_from", "to": "date_to"},
        "field": [{"name": name, "lookup": name, "update": kind} for name, kind in fields.items()],
        "return": {"name": "tk", "creation_method": method, "version": "version"},
    }
    defaults = {"connection": "db", "table": "t", "commit": 100, "update": True, "cache_size": 5000}
    return step("DimensionLookup", "WRITE", **defaults | options, fields=listed)


def combination(keys, method="tablemax", **options):
    listed = {
        "key": [{"name": name, "lookup": name} for name in keys],
        "return": {"name": "tk", "creation_method": method},
    }
    defaults = {"connection": "db", "table": "t", "commit": 100, "cache_size": 9999}
    return step("CombinationLookup", "WRITE", **defaults | options, fields=listed)


def rejecting(write, describes=True):
    """Use it with `output_step=BOTH_OUTPUTS`."""
    return with_error_hop(chain(write), "WRITE", **{"descriptions_valuename": "why"} if describes else {})


def values_sql(rows):
    def literal(value):
        return "NULL" if value is None else f"'{value}'" if isinstance(value, str) else str(value)

    return ", ".join(f"({', '.join(map(literal, row))})" for row in rows)


def days(numbers, hour=0):
    """Days of January 2024."""
    return pa.array([each and datetime(2024, 1, each, hour) for each in numbers], pa.timestamp("ms", "UTC"))
