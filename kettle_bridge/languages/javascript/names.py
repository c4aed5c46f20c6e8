"""The global names that a script finds in PDI."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


STANDARD = _names("""
    Function Object Error decodeURI decodeURIComponent encodeURI encodeURIComponent escape eval isFinite isNaN
    parseFloat parseInt unescape NaN Infinity undefined EvalError RangeError ReferenceError SyntaxError TypeError
    URIError InternalError Array String Boolean Number Date Math JSON RegExp
""")
# Kettle's functions that cannot tell a field's wrapper object from the plain value.
VALUE_FUNCTIONS = _names("""
    ltrim rtrim trim upper lower removeCRLF lpad rpad fillString substr indexOf replace str2RegExp isRegExp
    getOcuranceString getDigitsOnly removeDigits initCap escapeXml unEscapeXml escapeHtml unEscapeHtml escapeSQL
    protectXMLCDATA isEmpty isMailValid LuhnCheck abs ceil floor isNum num2str str2num isDate year month quarter
    week isWorkingDay getDayNumber getNextWorkingDay dateAdd dateDiff getFiscalDate date2str str2date
    getVariable getEnvironmentVar setVariable writeToLog print println Alert
""")
LOGGING = _names("writeToLog print println Alert")
KETTLE = VALUE_FUNCTIONS | _names("""
    decode trunc truncDate getTransformationName getProcessCount LoadScriptFromTab getInputRowMeta getOutputRowMeta
    createRowCopy fireToDB putRow row rowMeta _TransformationName_
    CONTINUE_TRANSFORMATION SKIP_TRANSFORMATION ABORT_TRANSFORMATION ERROR_TRANSFORMATION
""")
JAVA = _names("Packages java javax org com edu net getClass JavaAdapter JavaImporter JavaException _step_")
OUTSIDE_WORLD = _names("""
    appendToFile fileExists touch sendMail setEnvironmentVar LoadScriptFile resolveIP deleteFile createFolder
    copyFile getFileSize isFile isFolder getShortFilename getFileExtension getParentFoldername getLastModifiedTime
    moveFile execProcess loadFileContent
""")
REFUSED = (
    JAVA
    | OUTSIDE_WORLD
    | _names("""
        XML XMLList Namespace QName isXMLName uneval ConversionError With Call Script Iterator StopIteration
        Continuation isCodepage
    """)
)

# The last digit of their results differs from one implementation to the next.
INEXACT_MATH = _names("acos asin atan atan2 cos exp log sin tan")

# Methods of a field in compatibility mode.
VALUE_CHANGERS = _names("""
    setValue setNull nvl trim upper lower substr leftstr rightstr replace dat2str str2dat num2str str2num first_day
    last_day
""")
REFUSED_VALUE_MEMBERS = _names("""
    abs acos add_days add_months and asin atan atan2 bool_and bool_not bool_or bool_xor byteToHexEncode ceil
    charToHexEncode clearValue compare convertString cos dat2num different divide e equal equalValueType exp floor
    getBytes getClassName getLength getOrigin getPrecision getSerializable getType getValueInterface getXML greater
    greater_equal hexToByteDecode hexToCharDecode initcap isEqualTo isSerializableType length like log lpad ltrim merge
    minus mod multiply num2dat or pi plus power round rpad rtrim setLength setName setOrigin setPrecision
    setSerializedValue setType setValueInterface sign sin smaller smaller_equal sqrt startsWith sysdate tan
    toStringMeta trunc v_decode v_if xor
    string number integer date boolean bigNumber binary bytes null empty numeric name type typeDesc precision origin
    value stringLength XML
""")
