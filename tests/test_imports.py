import subprocess
import sys

EXPLORE = """
import sys, denser
run = denser.Run.open(sys.argv[1])
run.table(), run.best.network.graph, run.statistics.diversity(), denser.survey(run.space, 5)
print(*sys.modules)
"""


def test_importing_denser_and_exploring_a_run_load_neither_tensorflow_nor_widgets(run):
    run.step()
    output = subprocess.check_output([sys.executable, "-c", EXPLORE, run.path], text=True)
    heavy = {"tensorflow", "keras", "torch", "ipywidgets", "anywidget", "denser.widgets"}
    assert "denser" in output.split()
    assert not heavy & set(output.split())
