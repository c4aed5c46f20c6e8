"""Random settings for the steps that run an expression. Each function is named after its step's type."""

import re

from tests.chains.draft import DATES, NUMERIC, TEXT, TYPES
from tests.chains.row_steps import listing

# A field stands for each <letter>: a text, a number, an integer, a date, or any.
_KINDS = {"s": TEXT, "n": NUMERIC, "i": ("Integer",), "d": DATES, "a": None}
_JAVASCRIPT = {
    "String": [
        "<a>",
        '<a> + "-" + <a>',
        '<s> == null ? "none" : <s>.substring(0, 3)',
        "trim(<s>)",
        'replace(<s>, ",", ".")',
        'date2str(<d>, "yyyy-MM")',
        'num2str(<n>, "0.00")',
        "<n> * 2",
    ],
    "Integer": ["<n>", "<n> / 3", "parseInt(<s>)", "year(<d>)", "<s> ? <s>.length : 0"],
    "Number": ["<n> * <n>", "Math.round(<n> * 100) / 100", "<n>", "parseFloat(<s>)"],
    "BigNumber": ["<n>", "<n> + 0.1"],
    "Boolean": ["<a> == null", "<n> > 1", '<s> == ""', "<a> == <a>"],
    "Date": ["<d>", 'dateAdd(<d>, "d", 1)', "new Date(2020, <i>, 1)"],
}
_COMPATIBLE = {"String": ["<a>.getString()"], "Integer": ["<n>.getInteger()"], "Number": ["<n>.getNumber() * 2"]}
_FORMULAS = {
    "String": ['[<a>] & "-" & [<a>]', "TRIM([<s>])", "LEFT([<s>];2)", 'IF(ISBLANK([<a>]);"none";[<s>])', "[<a>]"],
    "Integer": ["LEN([<s>])", "YEAR([<d>])", "INT([<n>])", "[<n>]"],
    "Number": ["[<n>]*[<n>]", "[<n>]/4", "IF([<n>]>1;[<n>];0)"],
    "BigNumber": ["[<n>]+[<n>]"],
    "Boolean": ["[<n>]>1", '[<s>]="alpha"'],
    "Date": ["[<d>]", "[<d>]+1"],
}
_JAVA = {
    "String": ['<a> + "-" + <a>', "<s> == null ? null : <s>.trim()", "<s>"],
    "Integer": ["<i>", "<i> == null ? 0L : <i> * 2"],
    "Boolean": ["<a> == null", '"alpha".equals(<s>)'],
}


def _expression(d, choices):
    kind = d.choice(list(choices))
    text = re.sub("<(.)>", lambda found: d.field(_KINDS[found[1]]), d.choice(choices[kind]))
    return text, d.choice(TYPES) if d.chance(0.08) else kind


def script(text, entries, compatible=False):
    tab = {"jsScript_type": 0, "jsScript_name": "Script 1", "jsScript_script": text}
    return {"compatible": compatible, "optimizationLevel": 9, "jsScripts": {"jsScript": tab}, **listing(entries)}


def script_value_mod(d):
    compatible, lines, entries = d.chance(0.15), [], []
    for text, kind in d.some(lambda: _expression(d, _COMPATIBLE if compatible else _JAVASCRIPT), 2):
        replaces = not compatible and d.chance(0.25)
        name = d.field([kind]) if replaces else d.new_name()
        lines.append(f"var {name} = {text};")
        sizes = {"length": d.one(-1, -1, 16), "precision": d.one(-1, -1, 2)}
        entries.append({"name": name, "rename": name, "type": kind, **sizes, "replace": replaces})
    return script("\n".join(lines), entries, compatible)


def _formulas(d, choices):
    def line():
        text, kind = _expression(d, choices)
        sizes = {"value_length": d.one(-1, -1, 12), "value_precision": d.one(-1, -1, 2)}
        replaced = d.field([kind]) if d.chance(0.2) else None
        return {
            "field_name": d.new_name(),
            "formula_string": text,
            "value_type": kind,
            **sizes,
            "replace_field": replaced,
        }

    return {"formula": d.some(line, 2)}


def formula(d):
    return _formulas(d, _FORMULAS)


def janino(d):
    return _formulas(d, _JAVA)
