import pytest

from kettle_bridge import StepError, execute
from tests.support.ktr import chain, step
from tests.support.readers import (
    ADDITIONAL,
    NAME_AND_NUMBER,
    check_both_hops,
    check_read,
    fields,
    file_names,
    listed,
    one_after_another,
)

ORDERS = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE all SYSTEM "none.dtd">
<all day="1" xmlns:x="urn:x"><order id="1"><who> Ann &amp; é </who><sum>1.50</sum><x:n>a</x:n><l>1</l><l>2</l></order>
<order id="2"><who>B<!-- c --><i>o</i><![CDATA[<b>]]></who><e/></order><order><sum/></order></all>""".encode("latin-1")


def paths(**described):
    lines = {name: {"xpath": each} if isinstance(each, str) else each for name, each in described.items()}
    return fields(**{name: {"repeat": False, **line} for name, line in lines.items()})


def xml_input(loop, described, **options):
    return step("getXMLData", "Read", **{"file": listed(""), "loopxpath": loop, "fields": described, **options})


def test_paths(oracle):
    described = paths(
        id={"xpath": "id", "element_type": "attribute", "type": "Integer", "repeat": True},
        who={"xpath": "who", "trim_type": "both"},
        sum={"xpath": "sum", "type": "Number"},
        day="../@day",
        n="x:n",
        first="l",
        last="l[last()]/text()",
        count="count(l)",
        third="sum(l) div 4",
        has="boolean(e)",
        name="name(*[1])",
        all=".",
        top="/all/order[2]/@id",
    )
    read = xml_input("all/order", described, **NAME_AND_NUMBER, **ADDITIONAL)
    assert len(check_read(oracle, read, {"a b.xml": ORDERS, "c.xml": ORDERS})) == 6


@pytest.mark.parametrize("ignores", [False, True])
def test_single_nodes(oracle, ignores):
    text = "<r><a z='1' b='\"&lt;>'>\n t &amp; > ' <b/><c></c><!-- n --><![CDATA[<x>]]>é</a></r>"
    described = paths(
        **{
            name: {"xpath": path, "result_type": "singlenode"}
            for name, path in zip("abc", [".", "@z", "no"], strict=True)
        }
    )
    assert check_read(oracle, xml_input("/r/a", described, ignorecomments=ignores), {"a.xml": text})


@pytest.mark.parametrize("aware", [False, True])
def test_default_namespace(oracle, aware):
    text = '<r xmlns="urn:a" xmlns:p="urn:p"><a k="1"><b>x</b><p:c>y</p:c><d xmlns="urn:d"><e>z</e></d></a></r>'
    read = xml_input("/r/a", paths(k="@k", b="b", c="p:c", e="d/e", up="../a/b"), namespaceaware=aware)
    assert len(check_read(oracle, read, {"a.xml": text})) == aware


@pytest.mark.parametrize(
    "options", [{"prunePath": "/r/g/a"}, {"prunePath": "r/g"}, {"limit": 2}, {"IsIgnoreEmptyFile": True}]
)
def test_pruning_and_limits(oracle, options):
    files = {"a.xml": "<r><g k='1'><a>1</a><a>2</a></g><g k='2'><a>3</a></g></r>"}
    files |= {"b.xml": ""} if "IsIgnoreEmptyFile" in options else {}
    assert check_read(oracle, xml_input("/r/g/a", paths(v=".", k="../@k"), **options), files)


def test_tokens(oracle):
    read = xml_input("/r/a", paths(k="@k", v="../b[@k=@_k-]"), usetoken=True)
    assert check_read(oracle, read, {"a": "<r><a k='2'/><b k='1'>x</b><b k='2'>y</b></r>"}) == [["2", "y"]]


def test_files_named_in_a_field(oracle):
    options = {"IsInFields": True, "IsAFile": True, "XmlField": "filename", **NAME_AND_NUMBER, **ADDITIONAL}
    assert (
        len(check_read(oracle, [file_names(""), xml_input("//order", paths(id="@id"), **options)], {"a": ORDERS})) == 3
    )


@pytest.mark.parametrize(
    "texts", [['<?xml version="1.0" encoding="UTF-16"?><r><a>é</a><a/></r>', "<r/>"], [None], ["<r>"]]
)
def test_text_in_a_field(oracle, texts):
    read = xml_input("/r/a", paths(v={"xpath": ".", "repeat": True}), IsInFields=True, XmlField="x")
    oracle.check(chain(read), {"x": ["<r><a/></r>", *texts]})


def test_error_hop(oracle):
    read = xml_input(
        "/r/a",
        paths(s="@s", i={"xpath": ".", "type": "Integer"}, t="@s"),
        file=listed("in"),
        rownum=True,
        rownum_field="nr",
    )
    left = check_both_hops(oracle, read, {"in/a": "<r><a s='p'>x</a><a s='q'>2</a></r>"}, descriptions_valuename="why")
    assert "GetXMLData001" in left["REJECTED"]


LAUGHS = "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(12))


@pytest.mark.parametrize(
    "text",
    [
        f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><r>&e12;</r>',
        '<!DOCTYPE r [<!ENTITY e SYSTEM "t.ktr">]><r>&e;</r>',
        "<r>" * 100_000,
        "<r><a>cut",
    ],
    ids=["bomb", "external", "deep", "cut"],
)
def test_hostile_and_damaged_files(tmp_path, text):
    (tmp_path / "a.xml").write_text(text)
    ktr = one_after_another(xml_input("/r", paths(v="."), file=listed("a.xml"))).write(tmp_path / "t.ktr")
    with pytest.raises(StepError, match=r"step 'Read'.*a\.xml': it is not XML that can be read"):
        execute(ktr, engine="arrow", variables={"DIR": tmp_path})
