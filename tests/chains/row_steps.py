"""Random settings for the steps that take one row at a time. Each function is named after its step's type."""

from tests.chains.draft import DATES, NUMERIC, TEXT, TYPES

_META_TAGS = ("conversion_mask", "decimal_symbol", "grouping_symbol", "length", "precision")
_CALCULATION_TAGS = ("conversion_mask", "decimal_symbol", "grouping_symbol", "value_length", "value_precision")
_CALCULATIONS = [
    (None, "ADD ADD ADD3 COPY_FIELD COPY_FIELD NVL CONSTANT"),
    (NUMERIC, "ADD SUBTRACT MULTIPLY DIVIDE DIVIDE PERCENT_1 ROUND_1 ROUND_2 ABS REMAINDER SQUARE COMBINATION_1"),
    (DATES, "YEAR_OF_DATE MONTH_OF_DATE DAY_OF_WEEK WEEK_OF_YEAR DATE_DIFF REMOVE_TIME_FROM_DATE ADD_DAYS ADD_MONTHS"),
    (TEXT, "ADD ADD3 UPPER_CASE INIT_CAP STRING_LEN GET_ONLY_DIGITS LEVENSHTEIN_DISTANCE"),
]


def listing(entries):
    return {"fields": {"field": entries}}


def select_values(d):
    def chosen(name):
        sizes = {"length": d.one(-2, -2, -2, -1, 8), "precision": d.one(-2, -2, -2, -1, 0, 2)}
        return {"name": name, "rename": d.maybe(0.3, d.new_name(), name), **sizes}

    def changed(name):
        kind = d.one("None", "-", d.types[name], "String", "String", "Timestamp", *TYPES[4:])
        formats = d.formats(d.types[name] if kind in ("String", "None", "-") else kind, _META_TAGS, unset=-2)
        lenient = {tag: d.one("false", "false", "true") for tag in ("date_format_lenient", "lenient_string_to_number")}
        rename = d.one(name, name, None, d.new_name())
        return {
            "name": name,
            "rename": rename,
            "type": kind,
            **formats,
            **lenient,
            "storage_type": d.maybe(0.1, "normal"),
        }

    tab = d.one("field", "meta", "meta", "remove", "all")
    return {
        "fields": {
            "field": [chosen(name) for name in d.fields(9)] if tab in ("field", "all") else [],
            "select_unspecified": d.chance(0.9 if tab == "all" else 0.3),
            "remove": [{"name": d.field()}] if tab == "remove" and len(d.types) > 1 else [],
            "meta": [changed(name) for name in d.fields()] if tab in ("meta", "all") else [],
        }
    }


def _typed(d):
    kind = d.choice(TYPES)
    formats = d.formats(kind)
    return {"name": d.new_name(), "type": kind, **formats}, d.maybe(0.9, d.literal(kind, formats["format"]))


def constant(d):
    entries = d.some(lambda: _typed(d))
    return listing([{**entry, "nullif": text, "set_empty_string": d.chance(0.04)} for entry, text in entries])


def get_variable(d):
    entries = d.some(lambda: _typed(d), 2)
    return listing(
        [{**each, "variable": d.one(text, text, "${P}", "${UNSET}"), "trim_type": d.trim()} for each, text in entries]
    )


def calculator(d):
    def line():
        kinds, functions = d.choice(_CALCULATIONS)
        function, a, name = d.choice(functions.split()), d.field(kinds), d.new_name()
        b_kinds = ("Integer",) if function in ("ADD_DAYS", "ADD_MONTHS", "ROUND_2") else kinds
        kind = d.one(d.types[a], d.types[a], d.types[a], "None", "String", d.choice(TYPES))
        formats = d.formats(kind, _CALCULATION_TAGS)
        operands = {"field_a": a, "field_b": d.field(b_kinds), "field_c": d.field(kinds)}
        if function == "CONSTANT":
            operands = {"field_a": d.literal(kind, formats["conversion_mask"])}
        d.types.setdefault(name, kind if kind != "None" else d.types[a])
        return {
            "field_name": name,
            "calc_type": function,
            **operands,
            "value_type": kind,
            **formats,
            "remove": d.chance(0.1),
        }

    return {"calculation": d.some(line)}


def _in_and_out(d):
    return {"in_stream_name": d.field(TEXT), "out_stream_name": d.maybe(0.4, d.new_name())}


def replace_string(d):
    def line():
        regex = d.chance(0.4)
        return {
            **_in_and_out(d),
            "use_regex": "yes" if regex else "no",
            "replace_string": d.one(r"\s+", r"[^0-9]", "^$", "(.)$", ".*")
            if regex
            else d.one(",", ".", "a", " ", "12", None),
            "replace_by_string": d.one(None, None, ".", "0", " ", "${P}"),
            "set_empty_string": d.chance(0.1),
            "replace_field_by_string": d.maybe(0.15, d.field()),
            "whole_word": d.one("no", "no", "yes"),
            "case_sensitive": d.one("no", "yes"),
        }

    return listing(d.some(line))


def string_operations(d):
    def line():
        padding = {"padding_type": d.one("none", "none", "left", "right"), "pad_char": d.one("0", " ", None)}
        case = {"lower_upper": d.one("none", "upper", "lower"), "init_cap": d.one("no", "no", "N", "yes")}
        digits = d.one("none", "none", "digits_only", "remove_digits")
        return {**_in_and_out(d), "trim_type": d.trim(), **padding, "pad_len": d.one(None, 8), **case, "digits": digits}

    return listing(d.some(line))


def string_cut(d):
    return listing(
        d.some(lambda: {**_in_and_out(d), "cut_from": d.one(0, 0, 1, 4, -1), "cut_to": d.one(2, 4, 10, -3, None)})
    )


def if_null(d):
    def filler(kind):
        mask = d.mask(kind, 0.5 if kind in DATES else 0.1)
        return {"value": d.maybe(0.9, d.literal(kind, mask)), "mask": mask}

    by = d.one("field", "field", "field", "type", "all")
    fields = [{"name": name, **filler(d.types[name]), "set_empty_string": d.chance(0.1)} for name in d.fields()]
    types = [{"name": kind, **filler(kind)} for kind in dict.fromkeys(d.some(lambda: d.choice(TYPES)))]
    switches = {"selectFields": by == "field" or d.chance(0.02), "selectValuesType": by == "type"}
    everything = {"replaceAllByValue": d.one("0", None), "setEmptyStringAll": d.chance(0.1)}
    return {**everything, **switches, "valuetypes": {"valuetype": types}, **listing(fields)}


def null_if(d):
    return listing([{"name": name, "value": d.maybe(0.9, d.value_of(name))} for name in d.fields()])


def value_mapper(d):
    name, target = d.field(d.one(TEXT, TEXT, None)), d.maybe(0.5, d.new_name())
    kind = "String" if target else d.types[name]
    sources = dict.fromkeys(d.some(lambda: d.maybe(0.85, d.value_of(name)), 4))
    pairs = [{"source_value": source, "target_value": d.maybe(0.9, d.literal(kind))} for source in sources]
    return {
        "field_to_use": name,
        "target_field": target,
        "non_match_default": d.maybe(0.4, d.literal(kind)),
        **listing(pairs),
    }


def set_value_constant(d):
    def line(name):
        mask = d.mask(d.types[name], 0.3)
        return {
            "name": name,
            "value": d.maybe(0.8, d.value_of(name, mask)),
            "mask": mask,
            "set_empty_string": d.chance(0.15),
        }

    return listing([line(name) for name in d.fields(2)])


def set_value_field(d):
    return listing([{"name": name, "replaceby": d.field([d.types[name]])} for name in d.fields(2)])


def concat_fields(d):
    def line(name):
        kind = d.types[name] if d.chance(0.9) else d.one("String", "None")
        return {"name": name, "type": kind, **d.formats(kind), "nullif": d.maybe(0.1, "-"), "trim_type": d.trim()}

    target = {
        "targetFieldName": d.new_name(),
        "targetFieldLength": d.one(0, 0, 20),
        "removeSelectedFields": d.chance(0.2),
    }
    file = {"name": "file", "pad": d.chance(0.1), "fast_dump": d.chance(0.1), "splitevery": 0}
    quoting = {
        "separator": d.one(None, ";", " ", "-", ","),
        "enclosure": d.one(None, '"'),
        "enclosure_forced": d.chance(0.1),
    }
    switches = {
        "enclosure_fix_disabled": False,
        "header": False,
        "footer": False,
        "format": "DOS",
        "compression": "None",
    }
    return {**quoting, **switches, "file": file, **listing([line(name) for name in d.fields()]), "ConcatFields": target}


def _part(d):
    kind = d.one("String", "String", "String", d.choice(TYPES))
    nulls = {"nullif": d.maybe(0.1, "x", "1"), "ifnull": d.maybe(0.1, "0")}
    return {"name": d.new_name(), "type": kind, **d.formats(kind), **nulls, "trimtype": d.trim()}


def field_splitter(d):
    return {
        "splitfield": d.field(TEXT),
        "delimiter": d.one(",", " ", "-", ".", "/"),
        **listing(d.some(lambda: _part(d))),
    }


def split_field_to_rows3(d):
    numbering = {"rownum": d.chance(0.4), "rownum_field": d.new_name(), "resetrownumber": d.chance(0.7)}
    return {"splitfield": d.field(TEXT), "delimiter": d.one(",", " ", "-"), "newfield": d.new_name(), **numbering}


def regex_eval(d):
    script, groups = d.one((r"(\d+).*", 1), (r"(.*?)[ ,-](.*)", 2), (r"\s*(\w*)(\W)?.*", 2), (r"[a-z]+", 0))
    captures = {
        "allowcapturegroups": groups > 0,
        "replacefields": d.chance(0.5),
        **listing([_part(d) for _ in range(groups)]),
    }
    return {
        "script": script,
        "matcher": d.field(TEXT),
        "resultfieldname": d.one(d.new_name(), "result", None),
        **captures,
    }


def normaliser(d):
    kinds, norm = [d.types[d.field()]], d.new_name()
    entries = [{"name": name, "value": name.upper(), "norm": norm} for name in d.fields(4, kinds)]
    return {"typefield": d.new_name(), **listing(entries)}


def number_range(d):
    bounds = [
        ("-1.7976931348623157E308", "1.0", "low"),
        ("1.0", "20.0", "5"),
        ("100.0", "1.7976931348623157E308", "high"),
    ]
    rules = [{"lower_bound": low, "upper_bound": high, "value": value} for low, high, value in bounds]
    names = {"inputField": d.field(NUMERIC), "outputField": d.new_name()}
    return {**names, "fallBackValue": d.one("unknown", None), "rules": {"rule": rules}}


def check_sum(d):
    kind = {"checksumtype": d.one("CRC32", "MD5"), "resultType": "hexadecimal", "compatibilityMode": d.chance(0.3)}
    method = d.one(None, "BYTES", "PENTAHO_STRINGS", "NATIVE_STRINGS")
    return {
        **kind,
        "evaluationMethod": method,
        "resultfieldName": d.new_name(),
        **listing([{"name": n} for n in d.fields()]),
    }


def add_xml(d):
    def line(name):
        return {
            "name": name,
            "element": name,
            "type": d.types[name],
            **d.formats(d.types[name]),
            "attribute": d.chance(0.2),
        }

    file = {"omitXMLheader": d.chance(0.7), "omitNullValues": d.chance(0.3)}
    names = {"encoding": "UTF-8", "valueName": d.new_name(), "xml_repeat_element": "Row"}
    return {**names, "file": file, **listing([line(name) for name in d.fields()])}


def write_to_log(d):
    return {"loglevel": "log_level_basic", "displayHeader": True, **listing([{"name": name} for name in d.fields()])}


def validator(d):
    name = d.field()
    kind = d.one(d.types[name], d.types[name], "None")
    nulls = {"null_allowed": d.chance(0.6), "only_null_allowed": False, "only_numeric_allowed": d.chance(0.2)}
    bounds = {"max_length": d.maybe(0.3, 4), "min_length": d.maybe(0.2, 2), "min_value": d.maybe(0.2, d.value_of(name))}
    allowed = {"value": d.some(lambda: d.value_of(name), 4) if d.chance(0.2) else []}
    types = {"data_type": kind, "data_type_verified": d.chance(0.2), "conversion_mask": d.mask(kind, 0.2)}
    rule = {"name": name, "validation_name": "rule", **nulls, **bounds, **types, "allowed_value": allowed}
    return {
        "validate_all": d.chance(0.5),
        "concat_errors": d.chance(0.3),
        "concat_separator": "|",
        "validator_field": rule,
    }
