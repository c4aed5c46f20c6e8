"""What the maker of a random step knows: the fields so far, their values, and how Spoon users fill in dialogs."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from random import Random

TEXT, NUMERIC, DATES = ("String",), ("Integer", "Number", "BigNumber"), ("Date", "Timestamp")
TYPES = [*TEXT * 6, *("Integer", "Number", "Date") * 2, "BigNumber", "Boolean"]
NUMBER_MASKS = ["#", "#", "#;-#", "#.#", "0", "0.00", "#.##", "#,##0.###", "0000", "####0;-####0", "#,##0.00"]
DATE_MASKS = ["yyyy-MM-dd", "yyyy-MM-dd", "yyyyMMdd", "dd/MM/yyyy", "yyyy-MM-dd HH:mm:ss", "yyyy", "MMM d, yy"]
TEXTS = [
    ["alpha", "Alpha", "beta gamma", " São Tomé ", "delta, epsilon", "omega.42", "12", "N", "ZÜRICH 8001", " ", "a;b"],
    ["12", "7", "2019", "-4", "007", " 3", "1", "0"],
    ["1.5", "12", "1,2", "1,234.50", "-3.75", "7 ", "0"],
    ["2019-03-10", "2020-02-29", "1999-12-31", "2021-13-01"],
    ["1,2", "x,,y", "10,3,2021", "7", "a, b", "A,B,", "Y", "y "],
]
VALUES = {
    "Integer": [0, 1, 1, 2, 3, -4, 100, 2019, 1234567],
    "Number": [0.0, 1.0, 0.1, 2.5, -3.75, 19.99, 1234.565, 100000.0],
    "BigNumber": [Decimal(text) for text in ("0", "1", "2.50", "-3.75", "19.99", "1234.565")],
    "Boolean": [True, False],
    "Date": [
        datetime(2019, 3, 10),
        datetime(2020, 2, 29, 23, 59, 59, 123000),
        datetime(1999, 12, 31, 12),
        datetime(1969, 7, 20, 20, 17, 40),
        datetime(2021, 1, 3),
    ],
}
VALUES["Timestamp"] = VALUES["Date"]


@dataclass
class Stage:
    """Steps that the rows enter at the first and leave at the last."""

    steps: list
    hops: list = field(default_factory=list)
    error_hops: list = field(default_factory=list)


class Draft(Random):
    types: dict  # of each field so far
    values: dict
    count = 0

    def one(self, *choices):
        return self.choice(choices)

    def chance(self, share):
        return self.random() < share

    def maybe(self, share, *choices):
        return self.choice(choices) if self.chance(share) else None

    def some(self, make, most=3):
        return [make() for _ in range(self.randint(1, most))]

    def unique(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def new_name(self):
        """Now and then one that is taken."""
        return self.field() if self.chance(0.06) else self.unique("f")

    def field(self, kinds=None, strictly=False):
        """Mostly of one of these types, and most often a recent one. Raises IndexError if there is none."""
        is_free = kinds is None or (not strictly and self.chance(0.06))
        names = [name for name, kind in self.types.items() if is_free or kind in kinds]
        return self.choice(names + names[-2:] * 2)

    def fields(self, most=3, kinds=None):
        return list(dict.fromkeys(self.some(lambda: self.field(kinds), most)))

    def mask(self, kind, share=0.6):
        masks = NUMBER_MASKS if kind in NUMERIC else DATE_MASKS if kind in DATES else None
        return self.maybe(share, *masks) if masks else self.maybe(0.08, *NUMBER_MASKS, *DATE_MASKS)

    def formats(self, kind, tags=("format", "decimal", "group", "length", "precision"), unset=-1):
        symbols = self.one(*[(None, None)] * 4, (".", ","), (".", ","), (",", "."), (".", None), (",", None))
        sizes = self.one(*[(unset, unset)] * 3, (15, 0), (10, 2), (3, unset), (50, unset), (unset, 0))
        return dict(zip(tags, (self.mask(kind), *symbols, *sizes), strict=True))

    def trim(self):
        return self.one("none", "none", "none", "both", "both", "left", "right")

    def literal(self, kind, mask=None):
        """What a user would type for a value of this type."""
        if kind in DATES:
            texts = {"yyyy-MM-dd": "2020-02-29", "yyyyMMdd": "20190310", "dd/MM/yyyy": "10/03/2019", "yyyy": "2020"}
            return texts.get(mask) or self.one("2019/03/10 00:00:00.000", "2019-03-10 00:00:00")
        if kind in NUMERIC:
            return self.one("0", "1", "2", "100", "-4", *["2.5", "19.99"] * (kind != "Integer"))
        return self.one("Y", "N", "true") if kind == "Boolean" else self.choice(self.choice(TEXTS))

    def value_of(self, name, mask=None):
        """Mostly a value that the field has."""
        seen = [str(value) for value in self.values[name] if value not in (None, "")]
        is_plain = self.types[name] in (*TEXT, *NUMERIC)
        return self.choice(seen) if seen and is_plain and self.chance(0.8) else self.literal(self.types[name], mask)
