"""Real Pig and Hive in local mode, and Rhino. Maven fetches their jars on first use, into `.runtimes/`."""

import fcntl
import hashlib
import os
import subprocess
from pathlib import Path

from tests.support.java import BRIEF_JVM

HERE = Path(__file__).parent
CACHE = HERE.parents[1] / ".runtimes"
_JAVA = ["java", *BRIEF_JVM.split(), "-Xmx1g", "-Dfile.encoding=UTF-8"]
_HIVE_SETTINGS = {
    "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:m;create=true",
    "datanucleus.schema.autoCreateAll": "true",
    "hive.execution.engine": "mr",
    "mapreduce.framework.name": "local",
    "hive.exec.counters.pull.interval": "50",
    "hive.metastore.schema.verification": "false",
    "hive.metastore.client.cache.v2.enabled": "false",
    "hive.async.log.enabled": "false",
    "hive.exec.submit.local.task.via.child": "false",
    "hive.query.results.cache.enabled": "false",
    "hive.stats.autogather": "false",
    "hive.stats.column.autogather": "false",
    "hive.merge.mapfiles": "false",
}


def jars(host):
    """The class path that the pom in the folder of that name gives."""
    pom = HERE / host / "pom.xml"
    folder = CACHE / f"{host}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    CACHE.mkdir(exist_ok=True)
    with open(CACHE / f"{host}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
            subprocess.run(["mvn", "-B", "-q", "-f", pom, goal, f"-DoutputDirectory={partial}"], check=True, stdout=2)
            partial.rename(folder)
    return os.pathsep.join(map(str, sorted(folder.glob("*.jar"))))


def pig_command(scratch):
    folders = (
        "java.io.tmpdir",
        "hadoop.tmp.dir",
        "pig.temp.dir",
        "mapreduce.jobtracker.staging.root.dir",
        "pig.logfile",
    )
    properties = [*(f"-D{name}={scratch}" for name in folders), "-Dmapreduce.client.completion.pollinterval=50"]
    return [*_JAVA, *properties, "-cp", jars("pig"), "org.apache.pig.Main", "-x", "local", "-stop_on_failure"]


def hive_command(scratch):
    folders = (
        "hive.metastore.warehouse.dir",
        "hive.exec.scratchdir",
        "hadoop.tmp.dir",
        "mapreduce.jobtracker.staging.root.dir",
    )
    settings = _HIVE_SETTINGS | {name: Path(scratch, name) for name in folders}
    opened = [f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in ("net", "util", "util.concurrent.atomic")]
    return [
        *(*_JAVA, *opened, f"-Djava.io.tmpdir={scratch}", f"-Dderby.stream.error.file={scratch}/derby.log"),
        *("-cp", jars("hive"), "org.apache.hadoop.hive.cli.CliDriver"),
        *(word for name, value in settings.items() for word in ("--hiveconf", f"{name}={value}")),
    ]


COMMANDS = {"pig": pig_command, "hive": hive_command}
