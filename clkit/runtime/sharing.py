"""Let scratch buffers take turns in memory, where no launch needs two of them at once."""

from clkit.runtime.plan import Buffer, Plan


def allocations(plan: Plan) -> list[list[Buffer]]:
    """The plan's buffers, in groups that each live in the memory of their first and largest."""
    # Reading a shared buffer runs the plan again, which must find its inputs as they were.
    if not plan._shares_scratch or any(buffer.role == "inout" for buffer in plan.buffers):
        return [[buffer] for buffer in plan.buffers]

    # Bit n of a life is set if the buffer's contents must last through launch n.
    lives: dict[str, int] = {}
    for number, launch in enumerate(plan.launches):
        for name in launch._buffers:
            first = lives.get(name, 1 << number)
            lives[name] = (2 << number) - (first & -first)

    alone: list[list[Buffer]] = []
    shared: list[list[Buffer]] = []
    busy: list[int] = []
    for buffer in sorted(plan.buffers, key=lambda buffer: -buffer.nbytes):
        if buffer.role != "scratch" or buffer.contents is not None or buffer.name not in lives:
            alone.append([buffer])
            continue
        life = lives[buffer.name]
        place = next((n for n, taken in enumerate(busy) if not taken & life), len(busy))
        if place == len(busy):
            shared.append([])
            busy.append(0)
        shared[place].append(buffer)
        busy[place] |= life
    return alone + shared
