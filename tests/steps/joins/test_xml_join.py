import pyarrow as pa
import pytest

from tests.support.ktr import step
from tests.support.spanning import check_meeting

TARGET = '<?xml version="1.0" encoding="UTF-8"?>'
TARGET += '<!--a--><r z="1" a="&quot;é">\n <o id="1"><l/></o><o id="2"><l/></o><e><f/></e></r>'
PARTS = {
    "part": ["<p>é€😀 &amp; &gt;<q/></p>", "<?xml version='1.0'?><p b='2' a='1'><?pi x?></p>", "<p/>"],
    "key": [2, 1, 2],
}


@pytest.mark.parametrize(
    "options",
    [
        {"targetXPath": "//l"},
        {"targetXPath": "r/e", "omitXMLHeader": True, "omitNullValues": True},
        {"targetXPath": "//o[@id='?']/l", "complexJoin": True, "joinCompareField": "key", "encoding": "ISO-8859-1"},
        {"targetXPath": "//lost"},
    ],
)
@pytest.mark.parametrize("targets", [[TARGET, "<unused/>"], [TARGET.partition("?>")[2]], []])
def test_join(oracle, options, targets):
    steps = {"targetXMLstep": "L ready", "sourceXMLstep": "R ready", "targetXMLfield": "xml", "sourceXMLfield": "part"}
    join = step("XMLJoin", valueXMLfield="joined", **steps, **options)
    check_meeting(oracle.check, join, [[], []], {"xml": pa.array(targets, pa.string())}, PARTS)
