"""Compares the Arrow engine with real PDI.

PDI's rows are recorded beside each test module, so that machines without PDI compare with the same rows.
Where there is a PDI it runs too, and must still give what was recorded. `pytest --record` records again.
"""

import hashlib
import json
import os

import pyarrow as pa

from kettle_bridge import Transformation
from kettle_bridge.api import verification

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
        path, tables, options = self.case(ktr, data, options)
        key = key_of(ktr, tables, options)
        expected = self.expected(key, lambda: outcome(path, tables, "pdi", ordered, options), assert_same)
        return self._compare(path, tables, ordered, options, expected)

    def expected(self, key, on_pdi, compare):
        """What `on_pdi()` gave when it was recorded: a dict of JSON values. With a PDI, it must give that again."""
        if HAS_PDI:
            live = on_pdi()
            if self.record:
                self.recordings.recorded[key] = self.recordings.entries[key] = {"test": self.test, "key": key, **live}
        assert key in self.recordings.entries, "not recorded yet: run pytest --record with KETTLE_HOME set"
        expected = {name: value for name, value in self.recordings.entries[key].items() if name not in ("test", "key")}
        if HAS_PDI:
            compare(live, expected, "PDI now", "recorded")
        return expected

    def check_live(self, ktr, data, ordered=True, **options):
        """The same without a recording, for generated input. Mark such a test `pdi`."""
        path, tables, options = self.case(ktr, data, options)
        return self._compare(path, tables, ordered, options, outcome(path, tables, "pdi", ordered, options))

    def case(self, ktr, data, options):
        several = not isinstance(options.get("input_step", ""), str)
        tables = [pa.table(data[name]) for name in options["input_step"]] if several else [pa.table(data)]
        return ktr.write(self.folder / "test.ktr"), tables, DEFAULTS | options

    def _compare(self, path, tables, ordered, options, expected):
        longest = max((table.num_rows for table in tables), default=0)
        for batch_rows in (None, max(2, longest // 7)):
            assert_same(outcome(path, tables, "arrow", ordered, options, batch_rows), expected, "Arrow", "PDI")
        return expected


def outcome(path, tables, engine, ordered, options, batch_rows=None):
    request = Transformation.load(path, engine=engine, **options).request
    given = dict(zip(request.input_steps, tables, strict=True))
    return verification.listed(verification.outcome(request, given, batch_rows), ordered)


def assert_same(got, expected, *names):
    differences = list(verification.differences(got, expected, names))
    assert not differences, f"{len(differences)} differences:\n" + "\n".join(differences[:15])


def key_of(ktr, tables, options):
    columns = [
        [name, str(column.type), verification.plain_values(column.combine_chunks(), None)]
        for table in tables
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return hashlib.sha256(json.dumps([ktr.xml(), columns, options], default=str).encode()).hexdigest()[:16]
