"""Where each option that Metadata Injection can set lies in a step's XML. A path with `*` is a line of a table."""


def _keys(text: str, **tables: str) -> dict[str, str]:
    """Each word is KEY:tag, or a tag whose key is the same in capitals. A table's name is its path, with _ for /."""

    def pairs(words: str, above: str = "") -> dict[str, str]:
        return {word.partition(":")[0].upper(): above + word.rpartition(":")[2] for word in words.split()}

    found = pairs(text)
    for path, words in tables.items():
        found |= pairs(words, path.replace("_", "/") + "*")
    return found


def _formats(prefix: str) -> str:
    return " ".join(f"{prefix}{tag}:{tag}" for tag in "type format length precision currency decimal group".split())


KEYS = {
    "CsvInput": _keys(
        "filename filename_field include_filename ROW_NUM_FIELD:rownum_field HEADER_PRESENT:header DELIMITER:separator "
        "enclosure BUFFERSIZE:buffer_size lazy_conversion parallel newline_possible add_filename_result encoding",
        fields_field=f"FIELD_NAME:name FIELD_TRIM_TYPE:trim_type {_formats('FIELD_')}",
    ),
    "TextFileInput": _keys(
        "separator enclosure ESCAPE_CHAR:escapechar HEADER_PRESENT:header NR_HEADER_LINES:nr_headerlines "
        "HAS_FOOTER:footer NR_FOOTER_LINES:nr_footerlines NO_EMPTY_LINES:noempty INCLUDE_FILENAME:include "
        "FILENAME_FIELD:include_field INCLUDE_ROW_NUMBER:rownum ROW_NUMBER_FIELD:rownum_field FILE_FORMAT:format "
        "encoding ROW_LIMIT:limit date_format_lenient FILE_TYPE:file/type COMPRESSION_TYPE:file/compression",
        fields_field="FIELD_NAME:name FIELD_POSITION:position FIELD_REPEAT:repeat FIELD_NULL_STRING:nullif "
        f"FIELD_IF_NULL:ifnull FIELD_TRIM_TYPE:trim_type {_formats('FIELD_')}",
    )
    | {"FILENAME": "file/name*", "FILEMASK": "file/filemask*", "FILE_REQUIRED": "file/file_required*"},
    "ExcelInput": _keys(
        "spreadsheet_type",
        fields_field=f"name repeat trim_type {_formats('')}",
        sheets_sheet="SHEET_NAME:name SHEET_START_ROW:startrow SHEET_START_COL:startcol",
    )
    | {"FILENAME": "file/name*", "FILEMASK": "file/filemask*", "FILE_REQUIRED": "file/file_required*"},
    "TableInput": _keys(
        "sql limit EXECUTE_FOR_EACH_ROW:execute_each_row REPLACE_VARIABLES:variables_active CONNECTIONNAME:connection"
    ),
    "SelectValues": _keys(
        "SELECT_UNSPECIFIED:fields/select_unspecified",
        fields_field="FIELD_NAME:name FIELD_RENAME:rename FIELD_LENGTH:length FIELD_PRECISION:precision",
        fields_remove="REMOVE_NAME:name",
        fields_meta="META_NAME:name META_RENAME:rename META_TYPE:type META_LENGTH:length META_PRECISION:precision "
        "META_CONVERSION_MASK:conversion_mask META_DECIMAL:decimal_symbol META_GROUPING:grouping_symbol "
        "META_CURRENCY:currency_symbol META_ENCODING:encoding META_DATE_FORMAT_LOCALE:date_format_locale "
        "META_DATE_FORMAT_TIMEZONE:date_format_timezone",
    ),
    "SortRows": _keys(
        "ONLY_PASS_UNIQUE_ROWS:unique_rows",
        # Whatever its name says, IGNORE_CASE sets whether case matters.
        fields_field="name SORT_ASCENDING:ascending IGNORE_CASE:case_sensitive presorted",
    ),
    "TextFileOutput": _keys(
        "create_parent_folder separator enclosure FORCE_ENCLOSURE:enclosure_forced header footer encoding format "
        "FILENAME:file/name EXTENSION:file/extention APPEND:file/append RIGHT_PAD_FIELDS:file/pad "
        "FAST_DATA_DUMP:file/fast_dump ADD_TO_RESULT:file/add_to_result_filenames",
        fields_field=f"OUTPUT_FIELDNAME:name OUTPUT_NULL:nullif OUTPUT_TRIM:trim_type {_formats('OUTPUT_')}",
    ),
    "TableOutput": _keys(
        "TARGET_SCHEMA:schema TARGET_TABLE:table COMMIT_SIZE:commit TRUNCATE_TABLE:truncate CONNECTIONNAME:connection "
        "SPECIFY_DATABASE_FIELDS:specify_fields IGNORE_INSERT_ERRORS:ignore_errors USE_BATCH_UPDATE:use_batch",
        fields_field="DATABASE_FIELD_NAME:column_name DATABASE_STREAM_NAME:stream_name",
    ),
    "InsertUpdate": _keys(
        "SCHEMA_NAME:lookup/schema TABLE_NAME:lookup/table COMMIT_SIZE:commit DO_NOT:update_bypassed "
        "CONNECTIONNAME:connection",
        lookup_key="KEY_STREAM:name KEY_LOOKUP:field KEY_CONDITION:condition KEY_STREAM2:name2",
        lookup_value="UPDATE_LOOKUP:name UPDATE_STREAM:rename UPDATE_FLAG:update",
    ),
}
# Kettle's older kind of injection, which replaces a table rather than changing its lines.
REPLACES_TABLES = ("CsvInput",)
FLAGS = frozenset(
    """include_filename header lazy_conversion parallel newline_possible add_filename_result footer noempty include
    rownum date_format_lenient repeat execute_each_row variables_active select_unspecified unique_rows ascending
    case_sensitive presorted create_parent_folder enclosure_forced append pad fast_dump add_to_result_filenames
    truncate specify_fields ignore_errors use_batch update_bypassed update""".split()
)
# What Kettle's new line has, where the XML's missing tag would mean something else.
NEW_LINES = {("SelectValues", "fields/meta"): {"length": "-1", "precision": "-1"}}
