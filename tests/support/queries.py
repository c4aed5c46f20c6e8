"""Steps that read a database, and transformations that run many of them side by side in one start of PDI."""

from tests.support.ktr import Ktr, injector, step


def table_input(sql, name="Read", **options):
    return step("TableInput", name, connection="db", sql=sql, **options)


def lookup(keys, values, name="Look up", table="t", orderby=None, several=False, eats=False, **options):
    """A key is (column, condition, field[, second field]), and a value (column[, new name[, type[, default]]])."""
    return step(
        "DBLookup",
        name,
        connection="db",
        lookup={
            "table": table,
            "orderby": orderby,
            "fail_on_multiple": several,
            "eat_row_on_failure": eats,
            "key": [dict(zip(("field", "condition", "name", "name2"), key, strict=False)) for key in keys],
            "value": [dict(zip(("name", "rename", "type", "default"), value, strict=False)) for value in values],
        },
        **options,
    )


def side_by_side(*steps, input=None):
    """Each step gets all rows. Gives the transformation, and the option that names its outputs."""
    source = (input or injector()) | {"distribute": False}
    names = [each["name"] for each in steps]
    ends = [step("Dummy", f"{name} out") for name in names]
    hops = [hop for name in names for hop in ((source["name"], name), (name, f"{name} out"))]
    return Ktr([source, *steps, *ends], hops), {"output_step": [end["name"] for end in ends]}


def saving(name):
    """Writes all fields, with their own masks, to the file of its name."""
    return step(
        "TextFileOutput",
        name,
        separator=";",
        header=True,
        format="UNIX",
        encoding="UTF-8",
        file={"name": f"${{DIR}}/{name}", "fast_dump": True},
    )
