"""Paths as they are on Windows, checked on any system."""

from pathlib import PurePosixPath, PureWindowsPath

import pytest

from kettle_bridge.documents.java_options import properties_in, split_options
from kettle_bridge.documents.variables import internal_variables, local_path, substitute
from kettle_bridge.udfs.filters.dialect import quotable
from kettle_bridge.udfs.filters.shipping import ShippedFile

MAIN = PureWindowsPath(r"C:\etl\main.ktr")


@pytest.mark.parametrize(
    ("folder", "uri"),
    [
        (r"C:\etl", "file:///C:/etl"),
        (r"d:\My Jobs\100%\é", "file:///d:/My Jobs/100%25/é"),
        (r"C:\a%20b", "file:///C:/a%2520b"),
        ("C:\\", "file:///C:/"),
        (r"\\server\share\etl", "file://///server/share/etl"),
    ],
)
def test_a_file_finds_its_neighbour(folder, uri):
    path = PureWindowsPath(folder, "main.ktr")
    variables = internal_variables(path, "main")
    assert variables["Internal.Entry.Current.Directory"] == uri
    for written in ("/sub.ktr", "\\sub.ktr", "/old/../sub.ktr"):
        location = substitute("${Internal.Entry.Current.Directory}" + written, variables)
        assert local_path(location, path) == path.with_name("sub.ktr")


@pytest.mark.parametrize(
    ("location", "meant"),
    [
        (r"D:\x\sub.ktr", r"D:\x\sub.ktr"),
        ("D:/x/sub.ktr", r"D:\x\sub.ktr"),
        ("file:///D:/x/my%20sub.ktr", r"D:\x\my sub.ktr"),
        ("file://D:/x/sub.ktr", r"D:\x\sub.ktr"),
        ("FILE:/D:/x/sub.ktr", r"D:\x\sub.ktr"),
        (r"file:///D:\x\sub.ktr", r"D:\x\sub.ktr"),
        (r"\\server\share\sub.ktr", r"\\server\share\sub.ktr"),
        ("file:////server/share/sub.ktr", r"\\server\share\sub.ktr"),
        (r"..\shared\sub.ktr", r"C:\shared\sub.ktr"),
        ("/x/sub.ktr", r"C:\x\sub.ktr"),
    ],
)
def test_names_as_people_write_them(location, meant):
    assert local_path(location, MAIN) == PureWindowsPath(meant)


def test_a_name_written_on_windows_is_found_elsewhere():
    assert local_path(r"file:///etl\sub\x.ktr", PurePosixPath("/etl/main.ktr")) == PurePosixPath("/etl/sub/x.ktr")


def test_a_script_can_name_a_file_on_a_drive():
    shipped = ShippedFile(PureWindowsPath(r"C:\Users\RUNNER~1\x.pyz"))
    assert (quotable(shipped.source), shipped.name) == ("file:///C:/Users/RUNNER~1/x.pyz", "x.pyz")


def test_java_options_as_spoon_bat_quotes_them():
    options = split_options(r"""  "-Xmx2g" "-DDATA=C:\My Data\in" -DLOG="D:\a b" -DWHO=it's """, windows=True)
    assert properties_in(options) == {"DATA": r"C:\My Data\in", "LOG": r"D:\a b", "WHO": "it's"}
