"""The diagrams of the lessons on transformers."""

from canvas import Canvas, diagram


@diagram(220)
def three_patterns(c: Canvas) -> None:
    values = [3, 1, 0, 2, 1, 3, 3, 1]
    titles = "Reduce: fold in half", "Scan: reach twice as far", "Histogram: meet in bins"
    for x, title in zip((20, 285, 550), titles, strict=True):
        c.left(x, 14, title, "title")
        c.grid(x, 34, "b" * 8, values, 26)
    folded, scanned = values, values
    for turn, reach in enumerate((4, 2, 1)):
        y, far = 86 + 52 * turn, 2**turn
        folded = [folded[i] + folded[i + reach] for i in range(reach)]
        c.grid(20, y, ("O" if reach == 1 else "o") * reach, folded, 26)
        for i in range(reach):
            c.arrow(33 + 26 * (i + reach), y - 26, 36 + 26 * i, y - 1)
        scanned = [value + (scanned[i - far] if i >= far else 0) for i, value in enumerate(scanned)]
        c.grid(285, y, ("O" if reach == 1 else "o") * 8, scanned, 26)
        for i in range(far, 8):
            c.arrow(298 + 26 * (i - far), y - 26, 295 + 26 * i, y - 1)
    c.grid(574, 150, "OOOO", [values.count(value) for value in range(4)], 26, 40)
    for i, value in enumerate(values):
        c.arrow(563 + 26 * i, 60, 594 + 40 * value, 148)
    c.text(654, 196, "how many 0s, 1s, 2s and 3s", "note")


@diagram(170)
def softmax_steps(c: Canvas) -> None:
    steps = {
        "scores": "102 100 103",
        "less the greatest": "−1 −3 0",
        "exp": ".37 .05 1",
        "over their sum": ".26 .04 .71",
    }
    for x, hue, (title, numbers) in zip((10, 210, 410, 610), "bbgo", steps.items(), strict=True):
        c.text(x + 72, 16, title, "title")
        c.grid(x, 36, hue * 3, numbers.split(), 30, 48)
    for x in 160, 360, 560:
        c.arrow(x, 51, x + 44, 51)
    for x, words in (122, "the greatest: 103"), (522, "the sum: 1.42"):
        c.box(x, 110, 124, 30, words, "p")
        c.arrow(x, 68, x + 30, 108)
        c.arrow(x + 94, 108, x + 124, 68)
    c.text(390, 158, "Two reductions, and everything else is one element at a time.", "note")


@diagram(270)
def attention_tiles(c: Canvas) -> None:
    def cell(query: int, key: int) -> str:
        is_now = query // 4 == 2 and key // 4 == 1
        return (
            "x" if key > query else "G" if is_now else "g" if query // 4 == 2 and key < 4 else "."
        )

    c.grid(110, 24, ["bbbbBBBB...."] * 2, cell=15)
    c.grid(60, 70, [".."] * 8 + ["BB"] * 4, cell=15)
    c.grid(
        110, 70, ["".join(cell(query, key) for key in range(12)) for query in range(12)], cell=15
    )
    c.frame(170, 190, 60, 60)
    c.arrow(298, 220, 338, 220)
    c.grid(346, 70, [".."] * 8 + ["OO"] * 4, cell=15)
    c.text(200, 12, "keys and values", "note")
    c.right(54, 160, "queries")
    c.text(361, 56, "outputs", "note")
    c.left(420, 40, "Every query scores every earlier key", "title")
    c.left(
        420,
        80,
        "So twice the length is four times the scores.\n"
        "Dashed cells are the future, which is masked.",
    )
    c.left(420, 160, "But only one tile need exist at a time", "title")
    c.left(
        420,
        208,
        "A work-group owns some queries, and moves\n"
        "along their row of tiles. It keeps a running\n"
        "softmax, and throws each tile's scores away.",
    )


@diagram(200)
def quantised_block(c: Canvas) -> None:
    rows = [
        ("float32", "b" * 32, 18, "128 bytes"),
        ("float16", "b" * 32, 9, "64 bytes"),
        ("q8_0", "g" * 32, 4.5, "34 bytes: a scale, and levels from −127 to 127"),
        ("q4_0", "g" * 16, 4.5, "18 bytes: a scale, and levels from −8 to 7, two in a byte"),
    ]
    c.left(10, 14, "One block of 32 weights, drawn to scale", "title")
    for y, (name, cells, wide, words) in zip(range(36, 180, 36), rows, strict=True):
        c.right(76, y + 12, name, "code")
        start = 86 + 9 * name.startswith("q")
        c.box(86, y, start - 86, 24, fill="O")
        c.grid(start, y, cells, cell=24, wide=wide)
        c.left(start + wide * len(cells) + 12, y + 12, words, "note")
    c.left(86, 186, "weight ≈ scale × level", "code")


@diagram(260)
def llama_block(c: Canvas) -> None:
    ends = ("a token", "."), ("look it up", "b"), ("30 blocks", "g"), ("norm, product", "b")
    middles = c.chain(28, 34, *ends, ("softmax", "b"), ("the next token", "o"), gap=20)
    c.arrow(middles[-1], 26, middles[-1], 10, middles[0], 10, middles[0], 26)
    c.line(middles[2] - 40, 64, 10, 108)
    c.line(middles[2] + 40, 64, 770, 108)
    first = (
        ("norm", "b"),
        ("product", "g"),
        ("rotate", "b"),
        ("attention", "p"),
        ("product, + x", "g"),
    )
    attention = c.chain(110, 34, *first)[3]
    c.box(attention - 70, 166, 140, 24, "keys and values so far", "x", "small")
    c.arrow(attention, 164, attention, 146)
    c.chain(212, 34, ("norm", "b"), ("product", "g"), ("gate", "b"), ("product, + x", "g"))
    c.left(10, 158, "Each token gathers from those before it,", "note")
    c.left(10, 200, "and then works on what it has.", "note")
