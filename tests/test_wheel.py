import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
FOLDERS = ("denser", "grammars", "notebooks", "widgets")
USE = """
import sys; sys.path.insert(0, sys.argv[1])
from pathlib import Path
import denser, denser.widgets, denser.cli.lab, denser.notebooks
assert denser.widgets.__file__.startswith(sys.argv[1]), denser.widgets.__file__
denser.cli.lab.copy_notebooks(Path("lab"))
print(len(list(Path("lab").iterdir())), denser.notebooks.recorded_run().generations > 0)
denser.export(denser.notebooks.recorded_run(), "report.html")
assert 'role="alert"' not in str(denser.widgets.GrammarEditor().answer({}))
"""


def test_the_wheel_holds_every_file_and_works_outside_the_checkout(tmp_path):
    source, leave_out = (
        tmp_path / "checkout",
        shutil.ignore_patterns("js", "source", "__pycache__", ".*"),
    )
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=leave_out)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    files = [path.relative_to(source) for name in FOLDERS for path in (source / name).rglob("*.*")]
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        expected = {f"denser/{path.as_posix().removeprefix('denser/')}" for path in files}
        assert {name for name in wheel.namelist() if name.startswith("denser/")} == expected
    found = subprocess.check_output([sys.executable, "-c", USE, tmp_path / "site"], cwd=tmp_path)
    assert found.split() == [b"15", b"True"]
