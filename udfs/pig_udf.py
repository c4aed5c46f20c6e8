"""A UDF for Pig's `streaming_python`: `REGISTER` this file, then call `RunKettleTrans('x.ktr', firstname, lastname)`.

Pig reads the result's schema from this file's text, so it suits a transformation that gives one String for each row.
For any other, `kettle-pig --udf` writes a file like it.
"""

from kettle_bridge.udfs.pig_any_file import call_file
from kettle_bridge.udfs.pig_calls import outputSchema


@outputSchema("value:chararray")
def RunKettleTrans(path: str, *values: object) -> object:
    return call_file(path, values)
