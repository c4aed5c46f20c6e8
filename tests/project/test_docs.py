import re
import runpy
import subprocess
import sys
from pathlib import Path

from tests.support.ktr import chain, step, with_error_hop

ROOT = Path(__file__).parents[2]


def test_the_table_of_steps_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "make_step_table.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run docs/make_step_table.py"


def test_links_between_pages_lead_somewhere():
    links = [
        (page, target)
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
        for target in re.findall(r"\]\((?!http)([\w./-]+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []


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
