"""The limits of containers and of Slurm jobs, from mock control groups."""

import pytest

from denser.workers import Compute, machine

GB = 10**9
NO_LIMIT = 9223372036854771712  # as version 1 writes it
JOB = "system.slice/slurmstepd.scope/job_7"


@pytest.mark.parametrize(
    ("groups", "files", "gigabytes"),
    [
        ("0::/", {"memory.max": "max"}, 256),
        ("0::/", {"memory.max": 16 * GB}, 16),
        (
            f"0::/{JOB}/step_batch/user/task_0",
            {
                f"{JOB}/memory.max": 16 * GB,
                f"{JOB}/step_batch/user/task_0/memory.max": "max",
                f"{JOB}0/memory.max": 4 * GB,  # another job's
            },
            16,
        ),
        (
            "5:cpu,cpuacct:/\n4:memory:/slurm/uid_1/job_7/step_0\n0::/",
            {
                "memory/memory.limit_in_bytes": NO_LIMIT,
                "memory/slurm/uid_1/job_7/memory.limit_in_bytes": 16 * GB,
            },
            16,
        ),
        ("4:memory:/docker/a1b2", {"memory/memory.limit_in_bytes": 16 * GB}, 16),
    ],
)
def test_the_workers_fit_the_limit_of_the_processs_own_group_or_one_above(
    mock_machine, tmp_path, monkeypatch, groups, files, gigabytes
):
    mock_machine()
    for name, text in {**files, "own": groups}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    assert machine.usable_gigabytes() == gigabytes - 3
    assert Compute().at_once() == (32 if gigabytes == 256 else 10)
