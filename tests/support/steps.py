"""Simple steps, for tests that are about something else."""

from tests.support.ktr import step


def constant(step_name="Constant", /, **texts):
    fields = [{"name": name, "type": "String", "nullif": text} for name, text in texts.items()]
    return step("Constant", step_name, fields={"field": fields})


def select(*names, name="Select"):
    return step("SelectValues", name, fields={"field": [{"name": each} for each in names]})


def change_type(field, type, name="Parse", **formats):
    return step("SelectValues", name, fields={"meta": [{"name": field, "type": type, **formats}]})


def to_integer(field):
    return change_type(field, "Integer")


def filter_above(field, limit, if_true=None, if_false=None):
    value = {"name": "constant", "type": "Integer", "text": limit, "isnull": False, "mask": "#"}
    condition = {"negated": False, "leftvalue": field, "function": ">", "value": value}
    return step("FilterRows", "Filter", send_true_to=if_true, send_false_to=if_false, compare={"condition": condition})


def sequence():
    return step("Sequence", valuename="seq", use_counter=True, start_at=1, increment_by=1, max_value=999999999)


def sort(*names, name="Sort"):
    fields = [{"name": each, "ascending": True, "case_sensitive": True} for each in names]
    return step("SortRows", name, directory="%%java.io.tmpdir%%", sort_size=100000, fields={"field": fields})


def sum_by(*keys, type="GroupBy", name="Group"):
    total = {"aggregate": "total", "subject": "n", "type": "SUM"}
    return step(type, name, group={"field": [{"name": key} for key in keys]}, fields={"field": [total]})


def calculate(result, function, a, b=None, type="None"):
    entry = {"field_name": result, "calc_type": function, "field_a": a, "field_b": b, "value_type": type}
    return step("Calculator", result, calculation=[entry])
