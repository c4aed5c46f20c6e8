"""What `single_steps` runs, on the columns of its `distinct_rows`."""

from tests.support.ktr import Ktr, chain, step
from tests.support.spanning import grouping, named, sort_by


def _typed(**by_type: str) -> dict[str, str]:
    return {source.strip(): kind for kind, sources in by_type.items() for source in sources.split("|")}


FORMULAS = _typed(
    Number="[x]*[n]+1 | [x]*[y]+1 | [x]/[n] | ABS([x]-[b]) | MOD([i];7) | INT([x]) | MAX([x];[b]) "
    "| [e]-[d] | VALUE([hex])",
    Integer='YEAR([d]) | WEEKDAY([d]) | HOUR([d]) | LEN([s]) | FIND("-";[s]) | DAYS([d];[e]) | DATEDIF([d];[e];"y")',
    String='IF([x]>5000;"high";"low") | [s]&[i] | UPPER([s]) | PROPER([s]) | TRIM([s]) | LEFT([s];3) | RIGHT([s];3) '
    '| MID([s];2;[n]) | SUBSTITUTE([s];"a";"b") | REPLACE([s];2;3;"x")',
    Date="DATE(2000+[n];[n];MOD([i];28)) | DATEVALUE([d]+[n])",
)
JAVA_EXPRESSIONS = _typed(
    Number="x * y + 1 | Math.max(x, y) | Double.parseDouble(hex) | Math.pow(x, 2)",
    String='s.substring(0, s.indexOf(" ")) | s.replaceAll("[aeiou]", "*") | s.split(" ")[1] | s.trim().toUpperCase() '
    '| t + i + x | String.format("%08d", i) | s.equalsIgnoreCase(t) ? s : t',
)
SCRIPTS = _typed(
    Number="x * y + 1 | Math.round(x) | str2num(hex) | year(d) | dateDiff(d, e, 'd')",
    String="s.toUpperCase() + ' ' + t.substring(1, 4) | x > 5000 ? 'high' : 'low' | date2str(d, 'yyyy-MM-dd') "
    "| num2str(x, '#,##0.00') | trim(s) | replace(s, 'a', 'b') | lpad(hex, '0', 9) | s.split(' ')[1] "
    "| s.replace(/[aeiou]/g, '*')",
    Date="str2date(day, 'yyyy-MM-dd HH:mm') | dateAdd(d, 'm', n)",
)


def expression(step_type: str, source: str, kind: str) -> Ktr:
    return chain(step(step_type, formula=[{"field_name": "r", "formula_string": source, "value_type": kind}]))


def script(source: str, kind: str) -> Ktr:
    tab = {"jsScript_type": 0, "jsScript_name": "main", "jsScript_script": f"var r = {source};"}
    result = {"field": [{"name": "r", "rename": "r", "type": kind}]}
    return chain(step("ScriptValueMod", compatible=False, jsScripts={"jsScript": [tab]}, fields=result))


def _lines(step_type: str, *lines: dict, **options: object) -> Ktr:
    return chain(step(step_type, **options, fields={"field": list(lines)}))


def _converted(name: str, kind: str, mask: str) -> Ktr:
    return chain(step("SelectValues", fields={"meta": [{"name": name, "type": kind, "conversion_mask": mask}]}))


def _denormaliser(count: int) -> Ktr:
    targets = [
        {"field_name": "x", "key_value": at, "target_name": f"x{at}", "target_type": "Number"} for at in range(count)
    ]
    return _lines("Denormaliser", *targets, key_field="key", group=named("group"))


def _switch(count: int) -> Ktr:
    cases = [{"value": at, "target_step": f"T{at}"} for at in range(count)]
    ktr = chain(
        step(
            "SwitchCase", fieldname="key", case_value_type="String", default_target_step="OUTPUT", cases={"case": cases}
        )
    )
    ktr.steps += [step("Dummy", case["target_step"]) for case in cases]
    ktr.hops += [
        hop for case in cases for hop in (("SwitchCase", case["target_step"]), (case["target_step"], "OUTPUT"))
    ]
    return ktr


_CONDITION = {"condition": {"leftvalue": "x", "function": "<", "rightvalue": "y", "negated": False}}
STEPS = {
    "Select Values, Number to text": _converted("y", "String", "#,##0.00"),
    "Select Values, BigNumber to text": _converted("b", "String", "#,##0.00"),
    "Select Values, text to Date": _converted("day", "Date", "yyyy-MM-dd HH:mm"),
    "Select Values, Date to text": _converted("d", "String", "dd MMM yyyy"),
    "Filter Rows": chain(step("FilterRows", compare=_CONDITION)),
    "Switch / Case, 20 cases": _switch(20),
    "Split Fields": _lines(
        "FieldSplitter",
        *({"name": name, "type": "String", "trimtype": "both"} for name in "uv"),
        splitfield="s",
        delimiter=" ",
    ),
    "Split Field to Rows": chain(step("SplitFieldToRows3", splitfield="s", delimiter=" ", newfield="word")),
    "Concat Fields": _lines(
        "ConcatFields", *({"name": name} for name in "ixsd"), separator=";", ConcatFields={"targetFieldName": "r"}
    ),
    "Add a Checksum, MD5 of mixed types": _lines(
        "CheckSum",
        *({"name": name} for name in "ixsd"),
        checksumtype="MD5",
        resultfieldName="r",
        resultType="hexadecimal",
        compatibilityMode=False,
        oldChecksumBehaviour=False,
    ),
    "Add XML": _lines(
        "AddXML", *({"name": name} for name in "ixsd"), valueName="r", xml_repeat_element="row", encoding="UTF-8"
    ),
    "JSON Input": _lines(
        "JsonInput",
        {"name": "id", "path": "$.id", "type": "Integer"},
        {"name": "who", "path": "$.who.name", "type": "String"},
        IsInFields=True,
        valueField="json",
    ),
    "String Operations": _lines("StringOperations", {"in_stream_name": "s", "trim_type": "both", "init_cap": "yes"}),
    "Strings Cut": _lines("StringCut", {"in_stream_name": "s", "cut_from": 1, "cut_to": 4}),
    "Replace in String": _lines(
        "ReplaceString", {"in_stream_name": "s", "replace_string": "a", "replace_by_string": "b"}
    ),
    "Regex Evaluation": _lines(
        "RegexEval",
        {"name": "u", "type": "String"},
        script=r"(\w+)-.*",
        matcher="s",
        resultfieldname="r",
        allowcapturegroups=True,
    ),
    "Value Mapper": _lines(
        "ValueMapper", {"source_value": "1", "target_value": "one"}, field_to_use="hex", target_field="r"
    ),
    "Null If": _lines("NullIf", {"name": "hex", "value": "1"}),
    "If Null": _lines("IfNull", {"name": "s", "value": "none"}, selectFields=True),
    "Add Constants": _lines("Constant", {"name": "r", "type": "String", "nullif": "x"}),
    "Number Range": chain(
        step(
            "NumberRange",
            inputField="x",
            outputField="r",
            fallBackValue="high",
            rules={"rule": [{"lower_bound": 0, "upper_bound": 5000, "value": "low"}]},
        )
    ),
    "Add Sequence": chain(step("Sequence", valuename="r", use_counter=True, start_at=1, increment_by=1, max_value=0)),
    "Row Normaliser": _lines(
        "Normaliser", *({"name": name, "value": name, "norm": "r"} for name in "xy"), typefield="kind"
    ),
    "Row Denormaliser, 50 targets": _denormaliser(50),
    "Row Denormaliser, 500 targets": _denormaliser(500),
    "Sort Rows, three text keys": chain(sort_by("key", "t", "s")),
    "Unique Rows": chain(step("Unique", fields=named("group"))),
    "Unique Rows (HashSet)": chain(step("UniqueRowsByHashSet", fields=named("s"))),
    "Group By": chain(grouping("GroupBy", ["group"], ("SUM", "x"), ("MAX", "s"))),
    "Group By, BigNumbers": chain(grouping("GroupBy", ["group"], ("SUM", "b"), ("MAX", "b"))),
    "Memory Group By": chain(grouping("MemoryGroupBy", ["key"], ("AVERAGE", "x"), ("COUNT_DISTINCT", "t"))),
}
