"""Compares the Arrow engine with real PDI.

PDI's rows are recorded beside each test module, so that machines without PDI compare with the same rows.
Where there is a PDI it runs too, and must still give what was recorded. `pytest --record` records again.
"""

import hashlib
import json
import os
from decimal import Decimal

import pyarrow as pa

from kettle_bridge import StepError, Transformation
from kettle_bridge.preparation import prepare

HAS_PDI = bool(os.environ.get("KETTLE_HOME"))
DEFAULTS = {"locale": "en_US", "timezone": "UTC", "bignumber": "text"}


class Recordings:
    """One module's recordings: a line of JSON for each comparison, keyed by its transformation and input."""

    def __init__(self, path):
        self.path = path
        lines = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
        self.entries = {entry["key"]: entry for entry in map(json.loads, lines)}
        self.recorded = {}

    def save(self, tests_in_module):
        """Keep the entries of tests that still exist and did not run."""
        ran = {entry["test"] for entry in self.recorded.values()}
        kept = {key: entry for key, entry in self.entries.items() if entry["test"] in tests_in_module - ran}
        entries = sorted((kept | self.recorded).values(), key=lambda entry: (entry["test"], entry["key"]))
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text("".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries))


class Oracle:
    def __init__(self, folder, test, recordings, record):
        self.folder, self.test, self.recordings, self.record = folder, test, recordings, record

    def check(self, ktr, data, ordered=True, **options):
        """Assert that the Arrow engine ends as PDI did, whatever the batch size, and return that outcome.

        `data` is a table, a dict of columns, or, for a list of input steps, a dict of tables.
        """
        path, tables, options = self._case(ktr, data, options)
        key = _key(ktr, tables, options)
        if HAS_PDI:
            live = outcome(path, tables, "pdi", ordered, options)
            if self.record:
                self.recordings.recorded[key] = self.recordings.entries[key] = {"test": self.test, "key": key, **live}
        assert key in self.recordings.entries, "not recorded yet: run pytest --record with KETTLE_HOME set"
        expected = {name: value for name, value in self.recordings.entries[key].items() if name not in ("test", "key")}
        if HAS_PDI:
            assert_same(live, expected, "PDI now", "recorded")
        return self._compare(path, tables, ordered, options, expected)

    def check_live(self, ktr, data, ordered=True, **options):
        """The same without a recording, for generated input. Mark such a test `pdi`."""
        path, tables, options = self._case(ktr, data, options)
        return self._compare(path, tables, ordered, options, outcome(path, tables, "pdi", ordered, options))

    def _case(self, ktr, data, options):
        several = not isinstance(options.get("input_step", ""), str)
        tables = [pa.table(data[name]) for name in options["input_step"]] if several else [pa.table(data)]
        return ktr.write(self.folder / "test.ktr"), tables, DEFAULTS | options

    def _compare(self, path, tables, ordered, options, expected):
        longest = max((table.num_rows for table in tables), default=0)
        for batch_rows in (None, max(2, longest // 7)):
            assert_same(outcome(path, tables, "arrow", ordered, options, batch_rows), expected, "Arrow", "PDI")
        return expected


def outcome(path, tables, engine, ordered, options, batch_rows=None):
    """{"fails_in": step}, or {"outputs": {step: {"fields": ..., "rows": ...}}}."""
    try:
        request = Transformation.load(path, engine=engine, **options)._request
        given = dict(zip(request.input_steps, tables, strict=True))
        prepared = prepare(request, {name: table.schema for name, table in given.items()}, zoned=True)
        rows = {name: [] for name in request.output_steps}
        for name, batch in prepared.stream({name: table.to_batches(batch_rows) for name, table in given.items()}):
            kinds = [holder.type for holder in prepared.run.outputs[name]]
            rows[name] += map(list, zip(*map(_plain, batch.columns, kinds), strict=True))
    except StepError as error:
        print(f"{engine}: {error}")
        return {"fails_in": error.step}
    return {
        "outputs": {
            name: {
                "fields": [[holder.name, str(holder.type)] for holder in prepared.run.outputs[name]],
                "rows": rows[name] if ordered else sorted(rows[name], key=repr),
            }
            for name in rows
        }
    }


def assert_same(got, expected, got_name, expected_name):
    def summary(outcome):
        return f"fails in {outcome['fails_in']!r}" if "fails_in" in outcome else "gives rows"

    assert summary(got) == summary(expected), f"{got_name} {summary(got)}, {expected_name} {summary(expected)}"
    for name, wanted in expected.get("outputs", {}).items():
        fields, rows = got["outputs"][name]["fields"], got["outputs"][name]["rows"]
        assert fields == wanted["fields"], f"{name}: {got_name} {fields}, {expected_name} {wanted['fields']}"
        differences = [
            f"{name} row {at}, {field[0]}: {got_name} {value!r}, {expected_name} {other!r} in {str(row)[:200]}"
            for at, (row, wanted_row) in enumerate(zip(rows, wanted["rows"], strict=False))
            for field, value, other in zip(fields, row, wanted_row, strict=True)
            if value != other
        ]
        assert not differences, f"{len(differences)} differences:\n" + "\n".join(differences[:15])
        assert len(rows) == len(wanted["rows"]), f"{got_name} {len(rows)} rows, {expected_name} {len(wanted['rows'])}"


def _plain(column, kind):
    """JSON values that are equal exactly when the values are."""
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.int64()).to_pylist()
    change = {"Number": repr, "Binary": bytes.hex, "BigNumber": _number, "Date": str}.get(str(kind), lambda same: same)
    return [None if value is None else change(value) for value in column.to_pylist()]


def _number(value):
    text = f"{Decimal(value):f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _key(ktr, tables, options):
    columns = [
        [name, str(column.type), _plain(column.combine_chunks(), None)]
        for table in tables
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return hashlib.sha256(json.dumps([ktr.xml(), columns, options], default=str).encode()).hexdigest()[:16]
