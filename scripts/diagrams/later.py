"""The diagrams of lessons 7 to 18."""

from canvas import Canvas, diagram


@diagram(220)
def mixing_channels(c: Canvas) -> None:
    for x, title in (
        (20, "O filters of C weights"),
        (230, "C channels, each one long row of pixels"),
        (560, "O channels"),
    ):
        c.left(x, 16, title, "title")
    c.grid(40, 60, ["....", "GGGG", "...."])
    c.text(180, 96, "×", "title")
    c.grid(240, 48, ["...B...."] * 4)
    c.text(496, 96, "=", "title")
    c.grid(560, 60, ["........", "...O....", "........"])
    c.text(88, 166, "one filter", "note")
    c.text(324, 166, "one pixel, in every channel", "note")
    c.text(644, 166, "one output", "note")
    c.text(
        390,
        202,
        "Every filter needs the same pixels. So fetch them once, and let the filters share them.",
    )


@diagram(200)
def pad_multiply_bias(c: Canvas) -> None:
    c.grid(14, 60, ["bogx"] * 5, cell=18)
    c.arrow(94, 105, 176, 105, above="transpose\nand pad")
    c.grid(184, 69, ["bbbbb...", "ooooo...", "ggggg...", "........"], "     000" * 3 + "0" * 8, 18)
    c.frame(184, 69, 144, 72)
    c.arrow(336, 105, 436, 105, above="multiply by\nthe weights")
    c.grid(444, 33, ["pp.."] * 5 + ["...."] * 3, cell=18)
    c.frame(444, 33, 72, 144)
    c.arrow(524, 105, 656, 105, above="crop, add the bias,\nand activate")
    c.grid(664, 60, ["PPxx"] * 5, cell=18)
    for x, title in (50, "tensor"), (256, "K × M matrix"), (480, "M × N matrix"), (700, "tensor"):
        c.text(x, 16, title, "title")
    c.text(56, 176, "5 pixels,\n3 channels", "note")
    c.text(256, 176, "whole tiles, so the product\nneed not test for an edge", "note")
    c.text(700, 176, "5 pixels,\n2 channels", "note")


@diagram(210)
def pooling_bytes(c: Canvas) -> None:
    c.left(10, 14, "A window becomes one number", "title")
    c.grid(20, 36, ["xxxxx", "xBB..", "xBB..", "x....", "x...."], "      37   15", 26)
    c.frame(20, 36, 78, 78)
    c.arrow(156, 76, 206, 76)
    c.left(212, 76, "maximum: 7\naverage: 16/4,\nor 16/9?")
    c.left(20, 186, "Dashed cells are padding.", "note")
    c.left(380, 14, "Every channel and image has the same windows", "title")
    for image in range(4):
        c.right(436, 60 + 22 * image, f"image {image}")
    c.grid(444, 49, ["bbbbBBBB" + "b" * 24] * 4, cell=22, wide=10)
    c.frame(484, 49, 40, 88)
    c.text(604, 38, "32 channels of one pixel, a byte each", "note")
    c.left(
        444,
        170,
        "So store them side by side. One work-item\nloads 4 bytes at a time, and pools 16 at once.",
        "note",
    )


@diagram(210)
def sharing_weights(c: Canvas) -> None:
    c.left(10, 14, "One sample: each weight is used once", "title")
    c.grid(30, 50, ["....", ".G..", "....", "...."])
    c.text(150, 98, "×", "title")
    c.grid(176, 50, [".", "B", ".", "."])
    c.text(130, 184, "1 load of a weight, 1 multiplication", "note")
    c.left(370, 14, "A batch: each weight serves every sample", "title")
    c.grid(390, 50, ["....", ".G..", "....", "...."])
    c.text(510, 98, "×", "title")
    c.grid(536, 50, ["." * 8, "B" * 8, "." * 8, "." * 8])
    c.text(560, 184, "1 load of a weight, 8 multiplications", "note")
    for x, words in (
        (78, "weights"),
        (188, "inputs"),
        (438, "weights"),
        (632, "inputs of 8 samples"),
    ):
        c.text(x, 160, words, "note")


@diagram(230)
def shuffled_tile(c: Canvas) -> None:
    c.left(10, 14, "The layer's outputs: 16 samples × 32 neurons", "title")
    c.grid(80, 50, ["oo" + "O" + "o" * 5 + "." * 24] * 8 + ["." * 32] * 8, cell=10)
    for across in range(4):
        for down in range(2):
            c.frame(80 + 80 * across, 50 + 80 * down, 80, 80)
    c.text(240, 38, "neurons", "note")
    c.right(72, 130, "samples")
    c.left(
        424,
        66,
        "A frame is a work-group. The strong column is\none work-item: 8 samples of 1 neuron.",
    )
    c.left(
        424,
        122,
        "Each frame reads its samples' inputs once. So an\n"
        "input is read once for each frame across.",
    )
    c.left(
        424,
        178,
        "Each frame reads its neurons' weights once. So a\n"
        "weight is read once for each frame down.",
    )


@diagram(170)
def evaluate_and_interpolate(c: Canvas) -> None:
    c.box(20, 14, 220, 44, "two polynomials,\nas coefficients", "b")
    c.box(540, 14, 220, 44, "their product,\nas coefficients", "o")
    c.box(20, 116, 220, 44, "their values at 4 points", "b")
    c.box(540, 116, 220, 44, "its values at those points", "o")
    c.arrow(244, 36, 536, 36, above="directly: 3 × 2 = 6 multiplications")
    c.arrow(244, 138, 536, 138, above="point by point: 4 multiplications")
    c.arrow(130, 60, 130, 114)
    c.arrow(650, 114, 650, 60)
    c.left(140, 87, "evaluate: only sums", "note")
    c.right(640, 87, "interpolate: sums and constants")


@diagram(270)
def turning_the_recipe(c: Canvas) -> None:
    diagonal = ["G...", ".G..", "..G.", "...G"]
    c.left(10, 12, "A product of polynomials: the recipe runs from right to left", "title")
    c.grid(70, 30, ["o.", "oo", "oo", ".o"], ["g₀", "", "g₁", "g₀", "g₂", "g₁", "", "g₂"], 20, 24)
    c.grid(220, 30, ["pppp"] * 4, cell=20)
    c.grid(380, 30, diagonal, cell=20)
    c.grid(560, 30, ["bb"] * 4, cell=20)
    names = "T", "C: interpolate", "diag(Vg g): multiply", "Vh: evaluate"
    for x, name in zip((94, 260, 420, 580), names, strict=True):
        c.text(x, 122, name, "note")
    c.left(10, 152, "Transposed: a filter, with the same 4 multiplications in the middle", "title")
    c.grid(46, 190, ["ooo.", ".ooo"], ["g₀", "g₁", "g₂", "", "", "g₀", "g₁", "g₂"], 20, 24)
    c.grid(220, 190, ["bbbb"] * 2, cell=20)
    c.grid(380, 170, diagonal, cell=20)
    c.grid(540, 170, ["pppp"] * 4, cell=20)
    for x, name in zip((94, 260, 420, 580), ("Tᵀ", "Vhᵀ", "the same diagonal", "Cᵀ"), strict=True):
        c.text(x, 261, name, "note")
    for y in 70, 210:
        for x, sign in (180, "="), (340, "×"), (500, "×"):
            c.text(x, y, sign, "title")


@diagram(230)
def winograd_stages(c: Canvas) -> None:
    c.grid(14, 56, ["bbbbBBgggg"] * 6, cell=14)
    c.frame(14, 56, 84, 84)
    c.frame(70, 56, 84, 84)
    c.arrow(162, 98, 226, 98, above="Bᵀ d B")
    c.grid(234, 56, ["bbbbbb", "bBbbbb"] + ["bbbbbb"] * 4, cell=14)
    c.arrow(326, 98, 496, 98, above="⊙, summed over channels")
    c.grid(504, 56, ["oooooo", "oOoooo"] + ["oooooo"] * 4, cell=14)
    c.arrow(596, 98, 650, 98, above="Aᵀ M A")
    c.grid(658, 70, ["OOOOoooo"] * 4, cell=14)
    c.frame(658, 70, 56, 56)
    c.grid(368, 136, ["pppppp", "pPpppp"] + ["pppppp"] * 4, cell=14)
    c.arrow(410, 134, 410, 104)
    c.right(358, 190, "the filter, as G g Gᵀ")
    c.left(
        470,
        190,
        "Each of the 36 places meets only itself,\nso each is a matrix product of its own.",
        "note",
    )
    titles = "6 × 6 patches\noverlap by 2", "36 values", "36 sums", "4 × 4 tiles\ndo not overlap"
    for x, title in zip((84, 276, 546, 714), titles, strict=True):
        c.text(x, 26, title, "title")


@diagram(190)
def cancellation(c: Canvas) -> None:
    c.left(10, 14, "Direct: small terms, small errors", "title")
    c.left(340, 14, "Winograd: large terms cancel, and their errors stay", "title")
    for x, bars in (90, (40, 24, 64)), (420, (300, 236, 64)):
        for y, width, words in zip(
            (44, 80, 132),
            bars,
            ("a term", "+ another" if x < 100 else "− another", "= output"),
            strict=True,
        ):
            error = (3 if x < 100 else 16) * (2 if y > 100 else 1)
            c.right(x - 8, y + 11, words)
            c.box(x, y, width, 22, fill="b")
            c.box(x + width - error, y, error, 22, fill="O")
        c.line(x, 117, x + max(bars), 117)
    c.left(
        10,
        178,
        "Orange is what rounding has made uncertain. It grows with the number that is rounded.",
        "note",
    )


@diagram(200)
def two_witnesses(c: Canvas) -> None:
    c.text(300, 14, "trace finds nothing", "title")
    c.text(610, 14, "trace has a finding", "title")
    c.right(136, 68, "check passes", "title")
    c.right(136, 152, "check fails", "title")
    c.box(150, 30, 300, 76, "Right, for this input and these options.\nTry others.", "g")
    c.box(
        460,
        30,
        300,
        76,
        "Right by luck: a race, an overflow\nor a bad cast that did no harm today.",
        "o",
    )
    c.box(150, 114, 300, 76, "Legal, but not what you meant.\nAsk why a value is what it is.", "o")
    c.box(460, 114, 300, 76, "Start with the first finding.\nIt names the line.", "p")


@diagram(170)
def search(c: Canvas) -> None:
    stages = (
        "Every choice\nof options",
        "Drop those that\nare wrong",
        "Time each,\nbriefly",
        "Time the leaders\nagain",
        "Keep one, for this\ndevice and shape",
    )
    middles = c.chain(10, 50, *((words, ".") for words in stages), gap=24)
    left = (
        ["bbb"] * 3,
        ["bbb", "bbx", "xbb"],
        ["bGb", "bGx", "xbG"],
        [".g.", ".Gx", "x.g"],
        ["   ", " G ", "   "],
    )
    for x, rows in zip(middles, left, strict=True):
        c.grid(x - 36, 80, rows)


@diagram(230)
def residual_network(c: Canvas) -> None:
    stages = [("photograph\n3 × 224²", "."), ("7×7, pool\n64 × 56²", "b")]
    stages += [(f"2 blocks\n{64 << n} × {56 >> n}²", "g") for n in range(4)]
    middles = c.chain(10, 50, *stages, ("pool, linear\n1000 scores", "o"), gap=18)
    c.line(middles[3] - 40, 62, 110, 110)
    c.line(middles[3] + 40, 62, 670, 110)
    c.box(110, 110, 560, 110, fill="x")
    c.box(170, 126, 150, 36, "3×3, then ReLU", "g")
    c.box(360, 126, 110, 36, "3×3", "g")
    c.box(510, 126, 120, 36, "add, then ReLU", "p")
    for start, end in (120, 168), (322, 358), (472, 508), (632, 662):
        c.arrow(start, 144, end, 144)
    c.arrow(140, 144, 140, 200, 570, 200, 570, 164)
    c.text(355, 188, "the shortcut: a block's input is added to its output", "note")


@diagram(210)
def half_a_program(c: Canvas) -> None:
    c.text(130, 14, "The library's host code", "title")
    c.text(650, 14, "In its place", "title")
    c.box(310, 30, 160, 170, "The .cl file,\nunchanged", "g")
    theirs = "pastes in headers", "defines macros", "lays out arguments", "picks its own hardware"
    ours = (
        "a preset's headers",
        "macros from your arrays",
        "arguments in its order",
        "stand-ins for instructions",
    )
    for row, (left, right) in enumerate(zip(theirs, ours, strict=True)):
        y = 30 + 44 * row
        c.box(20, y, 220, 38, left, "x")
        c.box(540, y, 220, 38, right, "b")
        c.arrow(244, y + 19, 306, y + 19)
        c.arrow(536, y + 19, 474, y + 19)


@diagram(190)
def pipeline(c: Canvas) -> None:
    rows = [
        ("One buffer: memory and arithmetic take turns", "B   B   B   B", "  G   G   G   G"),
        ("Two buffers: the next copy runs during this product", "B B B B", "  G G G G"),
    ]
    for y, (title, copies, products) in zip((0, 96), rows, strict=True):
        c.left(10, y + 12, title, "title")
        for down, (name, steps) in enumerate({"copy": copies, "multiply": products}.items()):
            c.right(80, y + 42 + 28 * down, name)
            starts = [place for place, fill in enumerate(steps) if fill != " "]
            for step, start in enumerate(starts):
                c.box(
                    90 + 42 * start,
                    y + 30 + 28 * down,
                    84,
                    24,
                    f"tile {step}",
                    steps[start],
                    "small",
                )
    c.arrow(600, 160, 760, 160, above="time")


@diagram(240)
def fragments(c: Canvas) -> None:
    def lane_5(hue: str, row: int, column: int) -> str:
        return hue.upper() if row % 8 == 1 and column % 8 // 2 == 1 else hue

    c.grid(20, 36, ["".join(lane_5("b", r, k) for k in range(16)) for r in range(16)], cell=11)
    c.text(220, 124, "×", "title")
    c.grid(244, 36, ["".join(lane_5("g", n, k) for n in range(8)) for k in range(16)], cell=11)
    c.text(362, 124, "→", "title")
    c.grid(392, 36, ["".join(lane_5("o", r, n) for n in range(8)) for r in range(16)], cell=11)
    for x, title in (
        (108, "a: 16 × 16 halves"),
        (288, "b: 16 × 8 halves"),
        (446, "16 × 8 float sums"),
    ):
        c.text(x, 18, title, "title")
    c.left(
        510,
        124,
        "One instruction makes all 2,048\n"
        "multiply-adds, for a whole warp.\n\n"
        "The matrices are in no memory. They\n"
        "are spread over the lanes' registers,\n"
        "and the strong cells are lane 5's.",
    )
