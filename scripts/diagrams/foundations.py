"""The diagrams of lessons 1 to 6."""

from canvas import Canvas, diagram


@diagram(200)
def loop_and_kernel(c: Canvas) -> None:
    for x, title in (
        (40, "A loop: one worker takes six turns"),
        (440, "A kernel: six work-items, one turn each"),
    ):
        c.left(x, 16, title, "title")
        c.grid(x + 20, 36, "b" * 6, range(6), 28, 44)
        c.grid(x + 20, 160, "o" * 6, range(6), 28, 44)
        c.right(x + 10, 50, "x", "code")
        c.right(x + 10, 174, "y", "code")
    c.box(148, 98, 44, 28, "i = 2", "G", "small")
    c.arrow(170, 66, 170, 96)
    c.arrow(170, 128, 170, 158)
    c.arrow(198, 112, 300, 112, above="then 3, 4, 5")
    for i in range(6):
        c.box(462 + 44 * i, 98, 40, 28, f"i = {i}", "G", "small")
        c.arrow(482 + 44 * i, 66, 482 + 44 * i, 96)
        c.arrow(482 + 44 * i, 128, 482 + 44 * i, 158)


@diagram(170)
def three_questions(c: Canvas) -> None:
    questions = "1. Which output is mine?", "2. Does it exist?", "3. What does it need?"
    answers = "i = get_global_id(0)", "if (i >= n) return;", "x[i] - x[i - 1]"
    for x, question, answer in zip((20, 285, 550), questions, answers, strict=True):
        c.left(x, 16, question, "title")
        c.left(x, 154, answer, "code")
    c.grid(20, 96, "..O...", range(6), 30)
    c.box(80, 40, 30, 30, "2", "G")
    c.arrow(95, 72, 95, 94)
    c.grid(285, 96, "ooooo", range(5), 30, 28)
    c.grid(285, 40, "GGGGG...", range(8), 30, 28)
    c.text(467, 110, "spare", "note")
    for i in range(5):
        c.arrow(299 + 28 * i, 72, 299 + 28 * i, 94)
    c.grid(550, 40, ".BB...", range(6), 30)
    c.grid(550, 96, "..O...", range(6), 30)
    c.arrow(595, 72, 619, 94)
    c.arrow(625, 72, 625, 94)


@diagram(240)
def work_groups(c: Canvas) -> None:
    c.right(130, 30, "10 elements")
    c.right(130, 74, "global id")
    c.right(130, 102, "local id")
    for group, hue in enumerate("bog"):
        x, real = 140 + 180 * group, min(4, 10 - 4 * group)
        c.grid(x, 16, "." * real, range(4 * group, 12), 28, 40)
        ids = [*range(4 * group, 4 * group + 4), *range(4)]
        c.grid(x, 60, [hue * real + "x" * (4 - real)] * 2, ids, 28, 40)
        c.frame(x, 60, 160, 56)
        c.text(x + 80, 130, f"work-group {group}")
    c.left(670, 88, "spare: a guard\nstops these two", "note")
    c.right(130, 206, "compute units")
    c.box(220, 186, 150, 40, "group 0, then 2")
    c.box(430, 186, 150, 40, "group 1")
    c.arrow(220, 142, 270, 184)
    c.arrow(400, 142, 490, 184)
    c.arrow(570, 142, 340, 184)
    c.left(600, 206, "Any group, to any unit,\nin any order", "note")


@diagram(240)
def sectors(c: Canvas) -> None:
    cases = (
        (1, "Neighbouring addresses: 1 sector, all of it used"),
        (4, "Addresses 4 apart: 4 sectors, a quarter used"),
    )
    for y, (stride, title) in zip((0, 122), cases, strict=True):
        c.left(10, y + 12, title, "title")
        c.right(76, y + 40, "lanes")
        c.right(76, y + 96, "memory")
        c.grid(86, y + 30, "G" * 8, range(8), 21)
        wanted = range(0, 8 * stride, stride)
        c.grid(
            86,
            y + 86,
            "".join("B" if n in wanted else "b" if n < 8 * stride else "." for n in range(32)),
            cell=21,
        )
        for lane, word in enumerate(wanted):
            c.arrow(96.5 + 21 * lane, y + 52, 96.5 + 21 * word, y + 85)
        for sector in range(stride):
            c.frame(86 + 168 * sector, y + 86, 168, 21)
    c.left(
        430,
        46,
        "A frame is a sector of 32 bytes, which moves whole.\n"
        "Only 8 of the warp's 32 lanes are drawn.",
        "note",
    )


@diagram(250)
def compute_unit(c: Canvas) -> None:
    c.box(10, 10, 590, 230, fill="x")
    c.left(22, 28, "One compute unit holds many warps, and runs whichever is ready", "title")
    warps = [
        ("o" * 32, "waits for memory"),
        ("GGGG...." * 4, "runs one side of an if"),
        ("o" * 32, "waits for memory"),
        ("g" * 32, "is ready, and is next"),
        ("x" * 32, "no registers are left"),
    ]
    for number, (lanes, state) in enumerate(warps):
        y = 54 + 32 * number
        c.right(74, y + 10, f"warp {number}")
        c.grid(82, y, lanes, cell=20, wide=11)
        c.left(444, y + 10, state, "note")
    c.text(258, 222, "32 lanes, which share one instruction", "note")
    c.box(680, 44, 90, 104, "global\nmemory", "b")
    c.arrow(602, 64, 678, 64)
    c.arrow(602, 128, 678, 128)
    c.text(640, 96, "hundreds\nof cycles", "note")


@diagram(250)
def three_orders(c: Canvas) -> None:
    c.left(10, 14, "One tensor: 3 channels of 4 pixels", "title")
    for channel, hue in enumerate("bog"):
        c.right(80, 46 + 24 * channel, f"channel {channel}")
        c.grid(88, 34 + 24 * channel, hue * 4, "ABCD", 24, 30)
    c.left(
        250,
        70,
        "A colour is a channel, and a letter is a pixel.\n"
        "Memory is one row, so it must put them in some order.",
        "note",
    )
    c.right(80, 142, "nchw", "code")
    c.grid(88, 130, "bbbboooogggg", "ABCD" * 3, 24, 28)
    c.left(550, 142, "a channel at a time", "note")
    c.right(80, 182, "nhwc", "code")
    c.grid(88, 170, "bog" * 4, "AAABBBCCCDDD", 24, 28)
    c.left(550, 182, "a pixel at a time", "note")
    c.right(80, 222, "nChw2c", "code")
    c.grid(88, 210, "bo" * 4 + "gx" * 4, "AABBCCDDA B C D ", 24, 28)
    c.frame(88, 210, 56, 24)
    c.left(550, 222, "in blocks of 2 slots, as framed;\na dashed slot is spare", "note")


@diagram(250)
def roofline(c: Canvas) -> None:
    c.arrow(120, 210, 120, 14)
    c.arrow(120, 210, 740, 210)
    c.right(110, 100, "operations\neach second")
    c.text(430, 230, "operations for each byte moved (intensity)", "note")
    c.line(120, 200, 420, 56, hue="b")
    c.line(420, 56, 730, 56, hue="o")
    c.text(220, 84, "Memory is the limit:\nmove fewer bytes")
    c.text(580, 30, "Arithmetic is the limit: keep the units busy")
    c.text(404, 38, "ridge", "note")
    c.box(204, 164, 12, 12, fill="G")
    c.arrow(222, 168, 330, 116)
    c.left(270, 172, "fuse, or reuse", "note")
    c.box(594, 164, 12, 12, fill="G")
    c.arrow(600, 160, 600, 66)
    c.left(612, 120, "room to gain", "note")


@diagram(300)
def tiles_and_blocks(c: Canvas) -> None:
    plain = "." * 12
    c.grid(190, 14, ["....bbbb...."] * 4 + ["....BBBB...."] * 4, cell=13)
    c.grid(66, 134, ["." * 8] * 4 + ["bbbbBBBB"] * 4 + ["." * 8] * 4, cell=13)
    c.grid(
        190, 134, [plain] * 4 + ["....OOoo...."] * 2 + ["....oooo...."] * 2 + [plain] * 4, cell=13
    )
    c.frame(242, 186, 52, 52)
    c.right(180, 66, "b", "code")
    c.right(56, 212, "a", "code")
    c.left(352, 282, "output", "code")
    c.left(430, 24, "A work-group owns a tile", "title")
    c.left(
        430,
        70,
        "All its outputs need the same band of a and the\n"
        "same band of b. It fetches them once, a square\n"
        "at a time, into local memory.",
    )
    c.left(430, 150, "A work-item owns a block", "title")
    c.grid(486, 172, "BB", cell=24)
    c.grid(450, 208, ["B", "B"], cell=24)
    c.grid(486, 208, ["OO", "OO"], cell=24)
    c.left(556, 216, "2 + 2 numbers, in registers,\nfeed 2 × 2 sums.")
