"""Plausible wrong answers: the solution with some text replaced, and how that must fail."""

from typing import NamedTuple

from clkit.course.exercises.exercise import find


class Mistake(NamedTuple):
    exercise: str
    name: str
    reason: str
    says: str
    edits: dict[str, str]

    @property
    def answer(self):
        text = find(self.exercise).solution
        for old, new in self.edits.items():
            assert old in text, f"{self.exercise}'s solution no longer has {old!r}"
            text = text.replace(old, new)
        return text


OUTSIDE, WRONG, BUDGET = "out-of-bounds", "wrong-values", "over-budget"
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
TREE = f"""for (int step = GROUP / 2; step > 0; step /= 2) {{
        {BARRIER}
        if (lane < step) partial[lane] += partial[lane + step];
    }}"""
SERIAL = f"{BARRIER} if (lane == 0) for (int k = 1; k < GROUP; k++) partial[0] += partial[k];"

# Stubs that are not here write nothing.
STUB_REASONS = {
    "scale_rows": BUDGET,
    "tiled_transpose": BUDGET,
    "polynomial": BUDGET,
    "column_spread": BUDGET,
    "tiled_matmul": WRONG,
    "shared_linear": WRONG,
    "compensated_sum": WRONG,
    "dropped_inputs": WRONG,
    "overrun_rows": OUTSIDE,
    "shared_staging": "race",
}

# fmt: off
_TABLE = {
    "add_vectors": [
        ("no guard", OUTSIDE, "n = 1 ", {"if (i < n) ": ""}),
        ("local id", "race", "n = 65 ", {"get_global_id": "get_local_id"}),
    ],
    "add_row": [
        ("bias by row", OUTSIDE, "rows = 2, columns = 1", {"bias[column];": "bias[row];"}),
        ("axes swapped", "unwritten", "rows = 9, columns = 1", {
            "column = get_global_id(0), row =": "row = get_global_id(0), column ="}),
    ],
    "reverse_strided": [
        ("off by one", OUTSIDE, "x[1]", {"x[n - 1 - i];": "x[n - i];"}),
        ("no loop", "unwritten", "n = 33 ", {"i += get_global_size(0)": "i = n"}),
        ("one does it all", BUDGET, "Work-item 0 reads 128", {
            "for (": "if (get_global_id(0) == 0) for (", "i += get_global_size(0)": "i++"}),
    ],
    "scale_rows": [
        ("divides by rows", OUTSIDE, "rows = 1, columns = 2", {
            "id / columns, column = id % columns": "id / rows, column = id % rows"}),
        ("columns in two passes", BUDGET, "sectors", {
            "column = id % columns":
            "c = id % columns, column = 2 * c < columns ? 2 * c : 2 * (columns - c) - 1"}),
    ],
    "group_sums": [
        ("no barrier", "race", "partial", {BARRIER: ""}),
        ("barrier in the branch", "barrier-divergence", "Only 32 of the 64", {
            BARRIER: f"if (lane < step) {BARRIER}"}),
        ("one lane adds", BUDGET, "local memory", {TREE: SERIAL}),
    ],
    "tiled_transpose": [
        ("no spare column", BUDGET, "32 work-items of a warp", {"TILE + 1": "TILE"}),
        ("no barrier", "race", "tile", {BARRIER: ""}),
    ],
    "pack_channels": [
        ("spare lanes skipped", "unwritten", "7 of its 8", {
            "pixel >= pixels": "pixel >= pixels || channel >= channels"}),
        ("spare lanes read", OUTSIDE, "channels = 1", {"channel < channels ?": "true ?"}),
    ],
    "channel_sums": [
        ("whole blocks", WRONG, "spare lane", {"channel < channels": "channel < 8 * blocks"}),
        ("blocks rounded down", WRONG, "images = 2", {"(channels + 7) / 8": "channels / 8"}),
    ],
    "polynomial": [
        ("x read again", BUDGET, "read 8 times", {
            "const float value = x[i];": "", "* value": "* x[i]"}),
        ("a term short", WRONG, "degree = 1", {"k <= degree": "k < degree"}),
    ],
    "column_spread": [
        ("starts from zero", WRONG, "rows = 1", {"-INFINITY": "0"}),
        ("two reads in one loop", BUDGET, "read twice", {
            "fmin(lowest, value)": "fmin(lowest, x[row * columns + column])"}),
    ],
    "naive_matmul": [
        ("adds to the output", "uninitialised", "output[0, 0]", {"] = sum": "] += sum"}),
        ("b transposed", WRONG, "columns = 2, depth = 2", {
            "* b[k * columns + column]": "* b[column * depth + k]"}),
    ],
    "tiled_matmul": [
        ("one barrier", "race", "depth = 9", {f"{BARRIER}  // the tiles may": "//"}),
        ("returns early", "barrier-divergence", "Only 1 of the 64", {
            "float sum": "if (row >= rows || column >= columns) return; float sum"}),
    ],
    "register_matmul": [
        ("unguarded stores", OUTSIDE, "output", {"if (top + i < rows && left + j < columns)": ""}),
        ("b not kept", BUDGET, "`b`", {
            "from_a[i] * from_b[j]": "from_a[i] * b[k * columns + min(left + j, columns - 1)]"}),
    ],
    "pointwise_conv": [
        ("rows not strided", WRONG, "stride = 2", {"row * stride": "row"}),
        ("output's width for x", WRONG, "stride = 2", {
            "* width + in_column] *": "* out_width + in_column] *"}),
    ],
    "half_conv": [
        ("sums in half", WRONG, "rounded away", {
            "channel++)": "channel++, vstore_half(sum, filter * pixels + pixel, output), "
                          "sum = vload_half(filter * pixels + pixel, output))"}),
        ("offset in bytes", OUTSIDE, "pixels = 2", {"(channel * pixels + pixel, x)":
                                                    "(2 * (channel * pixels + pixel), x)"}),
    ],
    "pad_channels": [
        ("padding skipped", "unwritten", "63 of its 64", {"image < batch;": "image < batch; "
                                                          "if (!is_real) return;"}),
        ("channels outermost", WRONG, "Axes 0 and 1 of `x` are swapped", {
            "? x[(image * channels + channel)": "? x[(channel * batch + image)"}),
    ],
    "bias_relu": [
        ("relu first", WRONG, "bias", {
            "value + bias[channel], 0.0f)": "value, 0) + bias[channel]"}),
        ("no pitch", WRONG, "from product[0, 1]", {
            "* pitch + channel];": "* channels + channel];"}),
    ],
    "max_pool_int8": [
        ("starts from zero", WRONG, "is 0, but should be -", {"CHAR_MIN": "0"}),
        ("starts from -127", WRONG, "is -127, but should be -128", {"CHAR_MIN": "-127"}),
    ],
    "average_pool_int8": [
        ("counts the padding", WRONG, "height = 1", {"const int nudge": "count = 9; int nudge"}),
        ("halves round up", WRONG, "off by one", {
            "(2 * sum + nudge) / (2 * count)": "floor((float)sum / count + 0.5f)"}),
    ],
    "batched_linear": [
        ("always four", OUTSIDE, "batch = 1", {"min(SAMPLES, batch - first)": "SAMPLES"}),
        ("weight read again", BUDGET, "read 8 times", {
            "const float weight = w[k * neurons + neuron];": "",
            "* weight": "* w[k * neurons + neuron]"}),
    ],
    "shared_linear": [
        ("one barrier", "race", "inputs = 9", {f"{BARRIER}  // the shelf may": "//"}),
        ("shelf unused", BUDGET, "`x`", {"shelf[k] *": "x[sample * inputs + start + k] *"}),
    ],
    "winograd_row": [
        ("a sign", WRONG, "Only the sign", {"(d2 - d1)": "(d1 - d2)"}),
        ("odd length", OUTSIDE, "n = 1 ", {"first + 1 < n": "true"}),
    ],
    "filter_transform": [
        ("transposed", WRONG, "Axes 1 and 2 of `g` are swapped", {
            "j++) output[(i * 4 + j)": "j++) output[(j * 4 + i)"}),
        ("filters outermost", WRONG, "filters = 2", {
            "output[(i * 4 + j) * filters + filter] =": "output[filter * 16 + i * 4 + j] ="}),
    ],
    "input_transform": [
        ("no overlap", WRONG, "height = 3", {"2 * tile_row": "4 * tile_row"}),
        ("left edge", OUTSIDE, "x[", {" && column >= 0": ""}),
    ],
    "output_transform": [
        ("odd width", OUTSIDE, "width = 1", {"if (column + 1 < width) ": ""}),
        ("a sign", WRONG, "height = 2, width = 1", {"- m[3]": "+ m[3]"}),
    ],
    "better_points": [
        ("integer division", WRONG, "output[1, 0]", {"2.0f / 3": "2 / 3"}),
        ("three digits", WRONG, "rounded away", {"2.0f / 3": "0.667f"}),
    ],
    "compensated_sum": [
        ("brackets dropped", WRONG, "rounded away", {"term - (next - sum)": "term + sum - next"}),
        ("double", BUDGET, "`double`", {
            "float sum": "double sum", "const float next": "double next"}),
    ],
    "dropped_inputs": [
        ("rounds the blocks up", OUTSIDE, "inputs = 1", {"< inputs / 8;": "< (inputs + 7) / 8;"}),
        ("tail from the start", WRONG, "inputs = 9", {
            "k = inputs / 8 * 8; k < inputs;": "k = 0; k < inputs % 8;"}),
    ],
    "overrun_rows": [
        ("drops the last rows", "unwritten", "rows = 1", {"first >= rows": "first + STEP > rows"}),
        ("guards the buffer only", "race", "channels = 2", {
            "min(first + STEP, rows)": "min(first + STEP, (channels - channel) * rows)",
            "= product[row *": "= product[min(row, rows - 1) *"}),
    ],
    "shared_staging": [
        ("still shared", "race", "staged", {"float staged": "local float staged"}),
        ("still the group's id", "race", "output", {"get_global_id(1)": "get_group_id(1)"}),
    ],
}
# fmt: on

MISTAKES = [Mistake(exercise, *row) for exercise, rows in _TABLE.items() for row in rows]
