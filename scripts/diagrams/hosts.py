"""The diagrams of lesson 24."""

from canvas import Canvas, diagram


@diagram(250)
def host_and_queue(c: Canvas) -> None:
    c.left(10, 14, "The host: your Python", "title")
    c.left(300, 14, "The queue: commands, in order", "title")
    c.left(590, 14, "The device", "title")
    steps = [
        ("x, a NumPy array", "b", "1. copy x in", "a buffer for x"),
        ("source, arguments, grid", "g", "2. launch the kernel", "work-items run"),
        ("y, a NumPy array", "o", "3. copy y out", "a buffer for y"),
    ]
    for y, (host, hue, command, device) in zip((36, 96, 156), steps, strict=True):
        c.box(10, y, 190, 36, host, hue)
        c.box(300, y, 190, 36, command)
        c.box(590, y, 180, 36, device, hue)
        for left in 204, 494:
            start, end = (left + 92, left) if hue == "o" else (left, left + 92)
            c.arrow(start, y + 18, end, y + 18)
    c.arrow(680, 74, 680, 94)
    c.arrow(680, 134, 680, 154)
    c.frame(300, 96, 190, 36)
    c.text(
        390,
        224,
        "A capture writes down the framed command, and what the buffers hold at that moment.\n"
        "That is all that the kernel will ever know.",
    )
