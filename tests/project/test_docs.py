import re
import runpy
import shutil
import subprocess
import sys

import pytest

from tests.support.ktr import chain, step, with_error_hop
from tests.support.manual import ROOT, follow
from tests.support.warehouse import EXAMPLE, write_sources

PAGES = {page.stem: page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
# The first three are about working on the project. test_installing.py follows the tutorial.
NOT_FOLLOWED_ALONE = {"architecture", "benchmarks", "testing", "tutorial", "README", "spark", "spark-clusters"}
SPARK_SESSION = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[1]").getOrCreate()
df = spark.createDataFrame([("ada", "Lovelace")], ["firstname", "lastname"])
"""


def test_the_table_of_steps_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "make_step_table.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run docs/make_step_table.py"


def test_links_between_pages_lead_somewhere():
    def exists(path, anchor):
        if not anchor or not path.exists():
            return path.exists()
        titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return anchor in {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    links = [
        (page.parent / (target or page.name), anchor)
        for page in PAGES.values()
        for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for link in links if not exists(*link)] == []


def test_the_readme_lists_every_page():
    readme = PAGES["README"].read_text(encoding="utf-8")
    assert [name for name in PAGES if f"docs/{name}.md" not in readme] == ["README"]


@pytest.fixture
def project(tmp_path):
    """What the pages take for granted: the shipped transformations, and the tutorial's warehouse with its first day."""
    shutil.copytree(ROOT / "transforms", tmp_path / "transforms")
    shutil.copytree(EXAMPLE, tmp_path / "warehouse")
    write_sources(tmp_path / "warehouse-work", 1, 10_000)
    (tmp_path / "people.csv").write_text("firstname,lastname\nada,Lovelace\n")
    return tmp_path


@pytest.mark.parametrize("name", sorted(set(PAGES) - NOT_FOLLOWED_ALONE))
@pytest.mark.slow
def test_the_code_on_a_page_runs(project, name):
    follow(PAGES[name].read_text(encoding="utf-8"), project)


@pytest.mark.server
def test_the_code_on_the_readme_and_sparks_page_runs(project):
    shutil.rmtree(project / "warehouse")
    text = "".join(PAGES[name].read_text(encoding="utf-8") for name in ("README", "spark"))
    follow(text, project, prelude=SPARK_SESSION)


@pytest.mark.server
def test_spark_submit_runs_the_job(project):
    follow(PAGES["spark-clusters"].read_text(encoding="utf-8"), project)
    assert (project / "warehouse-work" / "out" / "rejects-1.csv").exists()


@pytest.mark.parametrize("block", ["sh\nfalse\ntrue\n", "console\n$ echo a\nb\n", "python\n1 / 0\n", "sh typo\ntrue\n"])
def test_a_wrong_block_is_noticed(tmp_path, block):
    with pytest.raises(AssertionError):
        follow(f"```{block}```\n", tmp_path)


def test_the_documented_step_works_through_an_entry_point(tmp_path):
    page = (ROOT / "docs" / "writing-a-step.md").read_text(encoding="utf-8")
    (tmp_path / "my_steps.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    metadata = tmp_path / "my_steps-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: my-steps\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[kettle_bridge.steps]\nMaskField = my_steps:mask_field\n")
    with_error_hop(chain(step("MaskField", field="card", result="shown")), "MaskField").write(tmp_path / "x.ktr")
    (tmp_path / "in.csv").write_text("card\nab123456\nab\n")

    def rows_at(output):
        arguments = ["run", "x.ktr", "--input", "in.csv", "--engine", "arrow", "--output-step", output]
        return subprocess.check_output([sys.executable, "-m", "kettle_bridge", *arguments], cwd=tmp_path, text=True)

    assert rows_at("OUTPUT") == "card,shown\nab123456,****3456\n"
    assert rows_at("REJECTED") == "card,errors,error_fields,error_codes\nab,1,card,MASK001\n"
