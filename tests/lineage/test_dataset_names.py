"""OpenLineage names. Where the official client has a class for a store, that gives the expected name."""

import json

import pytest
from openlineage.client.naming import dataset as naming

from tests.lineage.projects import analyzed, csv, table
from tests.support.ktr import step

TNS = "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=ora)(PORT=1522))(CONNECT_DATA=(SERVICE_NAME=sales)))"
REDSHIFT = "dwh.c1a2b3.eu-west-1.redshift.amazonaws.com"


def native(type, server, port, database, **attributes):
    listed = [{"code": code, "attribute": value} for code, value in attributes.items()]
    address = {"server": server, "port": port, "database": database}
    return {"name": "db", "type": type, **address, "username": "scott", "attributes": {"attribute": listed}}


def generic(url):
    return native("GENERIC", None, None, None, CUSTOM_URL=url)


def oracle(port, service):
    return naming.Oracle("ora", port, service, "SCOTT", "T")


def name_in(lineage, folder, side):
    lineage.write(folder / "events.jsonl")
    (dataset,) = json.loads((folder / "events.jsonl").read_text())[side]
    return dataset["namespace"], dataset["name"]


def as_pair(expected):
    return expected if isinstance(expected, tuple) else (expected.get_namespace(), expected.get_name())


TABLES = [
    (native("POSTGRESQL", "PG", None, "shop"), naming.Postgres("pg", "5432", "shop", "public", "t")),
    (native("POSTGRESQL", "pg", 5432, "shop", PORT_NUMBER=6432), naming.Postgres("pg", "6432", "shop", "public", "t")),
    (generic("jdbc:postgresql://pg/shop?user=me&currentSchema=dw"), naming.Postgres("pg", "5432", "shop", "dw", "t")),
    (generic("jdbc:postgresql://[::1]:6432/shop"), naming.Postgres("[::1]", "6432", "shop", "public", "t")),
    (native("MARIADB", "my", 3306, "shop?useSSL=false"), naming.MySQL("my", "3306", "shop", "t")),
    (generic("jdbc:mysql://me:pw@my:3307/shop?useSSL=false"), naming.MySQL("my", "3307", "shop", "t")),
    (generic("jdbc:mariadb://my,standby/shop"), naming.MySQL("my", "3306", "shop", "t")),
    (native("ORACLE", "ora", 1521, "orcl"), oracle("1521", "ORCL")),
    (native("ORACLE", "ora", 1521, ":orcl"), oracle("1521", "ORCL")),
    (native("ORACLE", "ora", 1521, "/sales.example.org"), oracle("1521", "SALES.EXAMPLE.ORG")),
    (native("ORACLE", None, -1, TNS), oracle("1522", "SALES")),
    (generic("jdbc:oracle:thin:@ora:1522:orcl"), oracle("1522", "ORCL")),
    (generic("jdbc:oracle:thin:scott/tiger@//ora/sales"), oracle("1521", "SALES")),
    (generic(f"jdbc:oracle:thin:@{TNS}"), oracle("1522", "SALES")),
    (native("MSSQLNATIVE", "ms", None, "shop"), ("mssql://ms:1433", "shop.dbo.t")),
    (generic("jdbc:sqlserver://ms:1444;databaseName=shop;encrypt=true"), ("mssql://ms:1444", "shop.dbo.t")),
    (generic("jdbc:sqlserver://ms\\two;database=shop"), ("mssql://ms:1433/two", "shop.dbo.t")),
    (generic("jdbc:jtds:sqlserver://ms/shop"), ("mssql://ms:1433", "shop.dbo.t")),
    (native("REDSHIFT", REDSHIFT, 5439, "shop"), naming.Redshift("dwh", "eu-west-1", "5439", "shop", "public", "t")),
    (generic(f"jdbc:redshift://{REDSHIFT}/shop"), naming.Redshift("dwh", "eu-west-1", "5439", "shop", "public", "t")),
    (
        native("SNOWFLAKEHV", "acme-prod.snowflakecomputing.com", 443, "shop"),
        naming.Snowflake("acme", "prod", "SHOP", "PUBLIC", "T"),
    ),
    (
        generic("jdbc:snowflake://acme-prod.snowflakecomputing.com/?db=shop&schema=dw"),
        naming.Snowflake("acme", "prod", "SHOP", "DW", "T"),
    ),
    (
        native("SNOWFLAKEHV", "xy123.eu-west-1.snowflakecomputing.com", 443, "shop"),
        ("snowflake://xy123.eu-west-1.aws", "SHOP.PUBLIC.T"),
    ),
    (
        native("SNOWFLAKEHV", "xy123.snowflakecomputing.com", 443, "shop"),
        ("snowflake://xy123.us-west-1.aws", "SHOP.PUBLIC.T"),
    ),
    (generic("jdbc:hive2://hive:10000/shop;auth=noSasl"), naming.Hive("hive", "10000", "shop", "t")),
    (generic("jdbc:teradata://td/DATABASE=shop,DBS_PORT=1026"), naming.Teradata("td", "1026", "shop", "t")),
    (generic("jdbc:db2://ibm:50000/shop:currentSchema=dw;"), naming.DB2("ibm", "50000", "shop", "dw", "t")),
    (generic("jdbc:trino://trino:8080/lake/dw"), naming.Trino("trino", "8080", "lake", "dw", "t")),
    (native("SQLITE", None, -1, "/data/Shop.db"), ("sqlite:///data/Shop.db", "t")),
    (generic("jdbc:sqlite:/data/Shop.db"), ("sqlite:///data/Shop.db", "t")),
]
FILES = [
    ("/data/a.csv", naming.LocalFileSystem("/data/a.csv")),
    ("file:///data/a.csv", naming.LocalFileSystem("/data/a.csv")),
    ("file://localhost/data/a.csv", naming.LocalFileSystem("/data/a.csv")),
    ("file:///C:/data/a.csv", naming.LocalFileSystem("C:/data/a.csv")),
    ("file://nas/share/a.csv", naming.RemoteFileSystem("nas", "/share/a.csv")),
    ("\\\\nas\\share\\a.csv", naming.RemoteFileSystem("nas", "/share/a.csv")),
    ("hdfs://me:pw@nn:8020/data/a.csv", naming.HDFS("nn", "8020", "/data/a.csv")),
    ("s3://lake/data/a.csv", naming.S3("lake", "data/a.csv")),
    ("s3a://lake/data/a.csv", naming.S3("lake", "data/a.csv")),
    ("s3n://lake/data/a.csv", naming.S3("lake", "data/a.csv")),
    ("gs://lake/data/a.csv", naming.GCS("lake", "data/a.csv")),
    ("abfss://raw@acme.dfs.core.windows.net/data/a.csv", naming.ABFSS("raw", "acme", "/data/a.csv")),
    ("wasbs://raw@acme.dfs.core.windows.net/data/a.csv", naming.WASBS("raw", "acme", "data/a.csv")),
]


@pytest.mark.parametrize(("connection", "expected"), TABLES)
def test_tables(tmp_path, connection, expected):
    lineage = analyzed(tmp_path, csv("a"), table("t"), connection=connection)
    assert name_in(lineage, tmp_path, "outputs") == as_pair(expected)


@pytest.mark.parametrize(("location", "expected"), FILES)
def test_files(tmp_path, location, expected):
    assert name_in(analyzed(tmp_path, csv("a", file=location)), tmp_path, "inputs") == as_pair(expected)


def test_a_topic_is_named_by_the_first_server(tmp_path):
    producer = step("KafkaProducerOutput", directBootstrapServers="one:9092,two:9092", topic="orders", messageField="a")
    assert name_in(analyzed(tmp_path, csv("a"), producer), tmp_path, "outputs") == as_pair(
        naming.Kafka("one", "9092", "orders")
    )
