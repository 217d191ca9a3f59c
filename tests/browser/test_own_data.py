"""A researcher's way, with real training: from her table to answers for new rows."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from denser import Run
from scripts.browser import press


def visits(patients, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"patient": np.repeat([f"p{seed}-{n}" for n in range(patients)], 4)})
    frame["pressure"] = rng.choice([110, 160], len(frame)) + rng.normal(size=len(frame)).round(1)
    frame["ward"] = rng.choice(["east", "west"], len(frame))
    return frame.assign(risk=np.where(frame.pressure > 135, "high", "low"))


def test_from_a_table_with_groups_to_predictions_on_a_new_file(lab):
    old, new = visits(40, 0), visits(5, 1)
    old.to_csv(lab.folder / "visits.csv", index=False)
    new.drop(columns="risk").to_csv(lab.folder / "new.csv", index=False)
    lab.open(
        # As on one core, so that one worker does all the work. test_main_job.py uses all cores.
        'import os; os.environ["LOKY_MAX_CPU_COUNT"] = "1"\n'
        'from denser.widgets import Lab\nLab(data="visits.csv", folder="own", population=2)'
    )
    widget = lab.widget()

    press(widget, "Data", "tab")
    widget.get_by_label("Role of patient").select_option("groups")
    expect(widget.locator(".dn-notes")).to_contain_text("Each value of “patient” is in only one")
    press(widget, "Step")
    expect(widget.get_by_role("status")).to_contain_text("Generation 0 is finished")
    widget.get_by_role("button", name="Retrain", exact=True).dblclick()
    expect(widget.locator("#retraining-1")).to_have_attribute("data-status", "ok")

    press(widget, "Use")
    press(widget, "Keras (.keras)")
    expect(widget.locator("#download")).to_contain_text("run-1-model-1.keras was saved")
    with lab.page.expect_download() as download:
        press(widget, "Download")
    assert download.value.suggested_filename == "run-1-model-1.keras"
    assert download.value.path().read_bytes() == (lab.folder / "run-1-model-1.keras").read_bytes()
    widget.get_by_label("New examples").fill("new.csv")
    press(widget, "Predict")
    expect(widget.locator("#predictions b")).to_have_text(new.risk.tolist())
    press(widget, "Save 20 predictions")
    assert pd.read_csv(lab.folder / "new-predictions.csv").prediction.tolist() == new.risk.tolist()

    run = Run.open(lab.folder / "own" / "run-1")
    assert (run.settings.folds, len(run.retrainings), run.tests) == (5, 1, [])
    press(widget, "‹ Back")
    press(widget, "Test")
    expect(widget.locator("#baselines")).to_contain_text("does not beat a linear model")
