"""The entries that work on files, against Kitchen."""

import io
import random
import zipfile

import pytest

from kettle_bridge import KettleBridgeError, execute
from tests.support.jobs import call, check_job, entry, giving_rows, in_turn, table, verdicts
from tests.support.sinks import grid
from tests.support.whole import files_in


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return buffer.getvalue()


TREE = {
    **{
        name: name
        for name in ("in/a.txt", "in/b c.csv", "in/sub/d.txt", "in/sub/deep/e.csv", "out/a.txt", "aside/a.txt")
    },
    "in/empty": None,
    "out/sub": None,
    "zips/x.zip": zipped(**{"a.txt": "new", "sub/n.csv": "nested", "dir/": ""}),
    "zips/y.zip": zipped(**{"y.txt": "y"}),
    "zips/not.zip": "text",
}
PLACES = ["in", "in/a.txt", "in/sub", "in/empty", "out", "out/a.txt", "new", "new/deep/f.txt"]
WILDCARDS = [None, None, r".*\.txt", "b.*"]
CONDITIONS = ["success_if_no_errors", "success_if_errors_less", "success_when_at_least"]


def with_archives_opened(folder):
    found = files_in(folder)
    for name in found:
        if zipfile.is_zipfile(folder / name):
            with zipfile.ZipFile(folder / name) as archive:
                found[name] = {each: archive.read(each).decode("latin-1") for each in archive.namelist()}
    return found


def random_entry(kind, chance):
    def place(choices=PLACES):
        return "${DIR}/" + chance.choice(choices)

    def flags(names):
        return {name: chance.random() < 0.5 for name in names.split()}

    def lines(**makers):
        return table(*({tag: make() for tag, make in makers.items()} for _ in range(chance.randint(1, 2))))

    def wildcard():
        return chance.choice(WILDCARDS)

    def transfers():
        sources, destinations = [*PLACES[:4], "in", "gone"], [*PLACES[4:], "out"]
        return lines(
            source_filefolder=lambda: place(sources),
            destination_filefolder=lambda: place(destinations),
            wildcard=wildcard,
        )

    condition = {"success_condition": chance.choice(CONDITIONS)}
    options = {
        "FILE_EXISTS": lambda: {"filename": place()},
        "FILES_EXIST": lambda: {"fields": lines(name=place)},
        "FOLDER_IS_EMPTY": lambda: {
            "foldername": place(),
            "wildcard": "e.*",
            **flags("include_subfolders specify_wildcard"),
        },
        "CREATE_FILE": lambda: {"filename": place(), **flags("fail_if_file_exists add_filename_result")},
        "CREATE_FOLDER": lambda: {"foldername": place(), **flags("fail_of_folder_exists")},
        "WRITE_TO_FILE": lambda: {
            "filename": place(),
            "content": chance.choice(["é€ ${DIR}\r\n", "é€", None]),
            "encoding": chance.choice([None, "ISO-8859-1"]),
            **flags("createParentFolder appendFile"),
        },
        "DELETE_FILE": lambda: {"filename": place(), **flags("fail_if_file_not_exists")},
        "DELETE_FILES": lambda: {"fields": lines(name=place, filemask=wildcard), **flags("include_subfolders")},
        "DELETE_FOLDERS": lambda: {"fields": lines(name=place), "limit_folders": 1, **condition},
        "ADD_RESULT_FILENAMES": lambda: {"fields": lines(name=place, filemask=wildcard), **flags("include_subfolders")},
        "COPY_FILES": lambda: {
            "fields": transfers(),
            "destination_is_a_file": chance.random() < 0.25,
            **flags("copy_empty_folders overwrite_files include_subfolders remove_source_files"),
            **flags("add_result_filesname create_destination_folder"),
        },
        # Which files are moved before the first error depends on the order of a folder's listing.
        "MOVE_FILES": lambda: {
            "fields": transfers(),
            "destination_is_a_file": chance.random() < 0.25,
            "iffileexists": chance.choice("do_nothing overwrite_file delete_file move_file fail".split()),
            "ifmovedfileexists": chance.choice("do_nothing overwrite_file fail".split()),
            "destinationFolder": place(["aside", "other"]),
            "success_condition": chance.choice(CONDITIONS[1:]),
            "nr_errors_less_than": 20,
            "date_time_format": "'_x'",
            **flags("include_subfolders move_empty_folders add_result_filesname create_destination_folder"),
            **flags("SpecifyFormat AddDateBeforeExtension DoNotKeepFolderStructure create_move_to_folder"),
        },
        "ZIP_FILE": lambda: {
            "sourcedirectory": place([*PLACES[:4], "in", "gone"]),
            "zipfilename": place(["zips/y.zip", "z.zip", "new/z.zip"]),
            "ifzipfileexists": chance.choice([1, 2, 3]),
            "afterzip": chance.choice([0, 1, 2]),
            "movetodirectory": place(["aside", "other"]),
            "wildcard": wildcard(),
            "wildcardexclude": chance.choice([None, ".*csv"]),
            "date_time_format": "'_x'",
            **flags("addfiletoresult createparentfolder createMoveToDirectory include_subfolders SpecifyFormat"),
        },
        "UNZIP": lambda: {
            "zipfilename": place(["zips/x.zip", "zips/x.zip", "zips", "zips/not.zip", "gone.zip"]),
            "wildcardSource": r".*/[xy]\.zip",
            "targetdirectory": place(["out", "out", "new"]),
            "iffileexists": chance.choice("SKIP OVERWRITE FAIL OVERWRITE_DIFF_SIZE OVERWRITE_ZIP_BIG_SMALL".split()),
            "afterunzip": chance.choice([0, 1, 2]),
            "movetodirectory": place(["aside"]),
            "wildcard": chance.choice([None, r".*\.txt"]),
            "success_condition": chance.choice(CONDITIONS[1:]),
            "nr_limit": 5,
            "date_time_format": "'_x'",
            **flags("addfiletoresult rootzip createfolder SpecifyFormat"),
        },
    }
    return entry(kind, **options[kind]())


SIMPLE = "FILE_EXISTS FILES_EXIST FOLDER_IS_EMPTY CREATE_FILE CREATE_FOLDER WRITE_TO_FILE DELETE_FILE DELETE_FILES"
COUNTS = {
    **dict.fromkeys([*SIMPLE.split(), "DELETE_FOLDERS", "ADD_RESULT_FILENAMES"], 8),
    **dict.fromkeys(["COPY_FILES", "MOVE_FILES", "ZIP_FILE", "UNZIP"], 25),
}


@pytest.mark.parametrize("kind", COUNTS)
def test_random_options(oracle, kind):
    chance, ended = random.Random(kind), []
    for _ in range(COUNTS[kind]):
        chosen = random_entry(kind, chance)
        ended += verdicts(check_job(oracle, in_turn(chosen), TREE, observe=with_archives_opened))
    assert any(ended)


def test_names_from_the_previous_rows(oracle):
    def using(kind, rows, **options):
        names = {f"f{at}": "String" for at in range(len(rows[0]))}
        job = in_turn(call("rows.ktr"), entry(kind, arg_from_previous=True, **options))
        return check_job(oracle, job, TREE | {"rows.ktr": giving_rows(grid(rows, **names))})

    moving = {"iffileexists": "fail", "success_condition": "success_if_no_errors"}
    ended = [
        using("COPY_FILES", [["${DIR}/in", "${DIR}/out", ".*csv"], [None, None, None]]),
        using("MOVE_FILES", [["${DIR}/in/a.txt", "${DIR}/out", None], ["${DIR}/in", "${DIR}/out", None]], **moving),
        using("DELETE_FILES", [["${DIR}/in", "a.*"]]),
        using("ADD_RESULT_FILENAMES", [["${DIR}/in", None]]),
        using("COPY_FILES", [["too", "few"]]),
    ]
    assert [each["success"] for each in ended] == [True, False, True, True, False]


def test_deleting_result_files(oracle):
    adding = entry("ADD_RESULT_FILENAMES", include_subfolders=True, fields=table({"name": "${DIR}/in"}))
    for options, left in (({}, 0), ({"specify_wildcard": True, "wildcard": ".*csv", "wildcardexclude": "e.*"}, 3)):
        assert (
            len(check_job(oracle, in_turn(adding, entry("DELETE_RESULT_FILENAMES", **options)), TREE)["files"]) == left
        )


def test_processing_result_files(oracle):
    adding = entry("ADD_RESULT_FILENAMES", fields=table({"name": "${DIR}/in"}))
    usual = {"destination_folder": "${DIR}/out", "success_condition": "success_if_no_errors"}
    for options in (
        {"action": "copy", "AddDestinationFilename": True},
        {"action": "move", "OverwriteFile": True, "RemovedSourceFilename": True},
        {"action": "delete", "specify_wildcard": True, "wildcard": "a.*"},
        {"action": "copy", "destination_folder": "${DIR}/gone"},
    ):
        ended = check_job(oracle, in_turn(adding, entry("COPY_MOVE_RESULT_FILENAMES", **usual | options)), TREE)
        assert ended["success"] == ("destination_folder" not in options)


def test_waiting_for_a_file(oracle):
    def waiting(name, **options):
        return entry("WAIT_FOR_FILE", filename="${DIR}/" + name, maximum_timeout=1, check_cycle_time=1, **options)

    job = in_turn(waiting("in/a.txt", add_filename_result=True), waiting("gone"))
    assert verdicts(check_job(oracle, job, TREE)) == [True, False]


@pytest.mark.parametrize("name", ["../outside.txt", "a/../../outside.txt", "..\\outside.txt", "link/outside.txt"])
def test_unzipping_never_writes_outside_its_target(tmp_path, name):
    (tmp_path / "target").mkdir()
    (tmp_path / "target/link").symlink_to(tmp_path)
    (tmp_path / "x.zip").write_bytes(zipped(**{name: "text"}))
    job = in_turn(entry("UNZIP", zipfilename=tmp_path / "x.zip", targetdirectory=tmp_path / "target"))
    with pytest.raises(KettleBridgeError, match="outside"):
        execute(job.write(tmp_path / "x.kjb"), engine="arrow")
    assert not (tmp_path / "outside.txt").exists()
