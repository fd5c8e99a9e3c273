"""Let scratch buffers take turns in memory, where no launch needs two of them at once."""

from collections import defaultdict

from clkit.runtime.plan import Buffer, Plan


def allocations(plan: Plan) -> list[list[Buffer]]:
    """The plan's buffers, in groups that each live in the memory of their first and largest."""
    # Reading a shared buffer runs the plan again, which must find its inputs as they were.
    if not plan._shares_scratch or any(buffer.role == "inout" for buffer in plan.buffers):
        return [[buffer] for buffer in plan.buffers]

    passing = {b.name: b for b in plan.buffers if b.role == "scratch" and b.contents is None}
    last = {name: number for number, launch in enumerate(plan.launches) for name in launch._buffers}
    groups = [[b] for b in plan.buffers if b.name not in passing or b.name not in last]
    free: list[list[Buffer]] = []
    ending: dict[int, list[list[Buffer]]] = defaultdict(list)
    for number, launch in enumerate(plan.launches):
        born = [passing.pop(name) for name in launch._buffers if name in passing]
        for buffer in sorted(born, key=lambda buffer: -buffer.nbytes):
            group = _best_fit(free, buffer.nbytes)
            groups += [] if group else [group]
            group.insert(0 if group and group[0].nbytes < buffer.nbytes else len(group), buffer)
            ending[last[buffer.name]].append(group)
        free += ending.pop(number, ())
    return groups


def _best_fit(free: list[list[Buffer]], nbytes: int) -> list[Buffer]:
    """Take the smallest that is large enough, or else the largest, which then grows."""
    if not free:
        return []
    spare = [group[0].nbytes - nbytes for group in free]
    return free.pop(min(range(len(free)), key=lambda place: (spare[place] < 0, abs(spare[place]))))
