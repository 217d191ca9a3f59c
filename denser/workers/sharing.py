"""How several workers share the memory of one GPU.

A backend never returns GPU memory. So even an idle worker holds as much as its largest training
took, and it lets go only when its process ends. It starts again when a job needs it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from denser.training import Demand
from denser.workers.placement import Placement


class Tenant(NamedTuple):
    """A worker on a GPU."""

    peak: float  # the gigabytes of its largest training so far
    demand: Demand | None  # that of its job, or None if it is idle
    end: Callable[[], None]  # ends its process


def fit_together(placement: Placement, tenants: Sequence[Tenant]) -> bool:
    """Whether one GPU can hold all these `tenants`."""
    demands = [tenant.demand or Demand() for tenant in tenants]
    gigabytes = [max(t.peak, demand.gigabytes) for t, demand in zip(tenants, demands, strict=True)]
    return not any(demand.alone for demand in demands) and placement.fits_on_card(gigabytes)


def make_room(
    placement: Placement, newcomer: Tenant, own: Sequence[Tenant], foreign: Sequence[Tenant]
) -> bool:
    """Say whether a `newcomer` can start its job now. If so, end the idle workers in its way.

    Args:
        placement: The rules of its pool.
        newcomer: The worker, with the demand of its next job. On an idle GPU it may always try.
        own: The other workers of its pool on the same GPU.
        foreign: The workers of other pools on that GPU, such as those of a search that came before
            a retraining. They are unlikely to be needed soon, so the idle ones are always ended.
    """
    busy = [tenant for tenant in (*own, *foreign) if tenant.demand]
    if busy and not fit_together(placement, [newcomer, *busy]):
        return False
    staying = [*busy, *(tenant for tenant in own if not tenant.demand)]
    is_crowded = not fit_together(placement, [newcomer, *staying])
    for tenant in (*foreign, *own) if is_crowded else foreign:
        if not tenant.demand:
            tenant.end()
    return True
