import psutil
from samples import small_run

from denser import Grammar
from denser.workers import close_workers

# Nearly every sample is a new network, and trains in a few steps.
GRAMMAR = Grammar.parse("""
<network> ::= <convolution> <softmax> <learning>
<convolution> ::= layer:conv [num-filters,int,1,2,8] [filter-shape,int,1,1,3]
<softmax> ::= layer:fc act:softmax
<learning> ::= learning:adam [lr,logfloat,1,0.001,0.1]
""")


def megabytes():
    kernel = psutil.Process()
    return {one.pid: one.memory_info().rss / 1e6 for one in (kernel, *kernel.children())}


def test_memory_after_200_real_evaluations_is_about_that_after_20(tmp_path):
    close_workers()  # those of earlier tests would dilute any growth
    run = small_run(tmp_path, 1, GRAMMAR, strategy="random", population=20, epochs=1)
    run.step()
    early = megabytes()
    run.evolve(10)
    assert len(run.statistics.progress()) >= 195
    assert all(now < 1.1 * early[pid] for pid, now in megabytes().items())
