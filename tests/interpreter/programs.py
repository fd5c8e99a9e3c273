"""Random OpenCL C with no undefined behaviour, so that a device is a fair judge of it.

A program is a function. Each work-item starts its variables from the input, runs some random
statements, and stores them all. Work-items take different paths, and share local memory.
"""

import numpy as np

from clkit.source.numeric_types import DTYPES

ITEMS, GROUP, WORDS, RESULTS = 12, 6, 32, 64
WHOLE = [name for name, dtype in DTYPES.items() if dtype.kind != "f"]
SWIZZLES = {1: "x y z w s2 lo.y odd.x", 2: "xy wx lo hi even odd s31", 3: "xyz wzy s023", 4: "wzyx"}
PREAMBLE = f"""\
#pragma OPENCL FP_CONTRACT OFF
#define WIDE(value) ((ulong)(value))
typedef struct {{ uchar tag; short2 pair; uint list[3];
                  union {{ uint word; uchar bytes[4]; }}; }} Box;
constant uint table[2][4] = {{{{3, 1, 4}}, 1, 5, 9, 2}};
uint early(uint a, uint b) {{
    for (uint k = 0; k < 4; k++) if ((a >> k) % 3 == 0) return b + k;
    return a ^ b;
}}
void swap(uint *a, uint *b) {{ const uint kept = *a; *a = *b; *b = kept; }}
Box turned(Box box, uint by) {{ box.list[by % 3] += by; box.pair = box.pair.yx; return box; }}
#define PROGRAM(name) __attribute__((noinline)) \\
    void name(global const uint *x, global ulong *y, global float *z, local uint *shared)
#define RUN(name, n) \\
    name(x + get_global_id(0) * {WORDS}, y + (n * {ITEMS} + get_global_id(0)) * {RESULTS}, \\
         z + (n * {ITEMS} + get_global_id(0)) * 5, shared); \\
    barrier(CLK_LOCAL_MEM_FENCE); shared[get_local_id(0)] += (uint)y[n * {ITEMS * RESULTS} \\
        + get_global_id(0) * {RESULTS} + 5]; barrier(CLK_LOCAL_MEM_FENCE);
"""


def unsigned(name):
    return name if name.startswith("u") else f"u{name}"


class Generator:
    def __init__(self, seed):
        self.rng, self.names = np.random.default_rng(seed), 0

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def index(self, bound, depth=1):
        return f"{self.number('uint', depth)} % {bound}u"

    def number(self, name, depth):
        """An expression of exactly this integer type, in parentheses."""
        if depth <= 0:
            limits = np.iinfo(DTYPES[name])
            edge = self.pick(0, 1, 2, 7, limits.max, limits.max // 2 + 1, self.rng.integers(99))
            leaves = f"v_{name}", f"v_{self.pick(*WHOLE)}", f"{edge}ul", "get_local_id(0)"
            return f"(({name}){self.pick(*leaves, f'v_{name}')})"
        other = self.pick(*WHOLE)

        def a():
            return self.number(name, depth - 1)

        def b():
            return self.number(other, depth - 1)

        form = self.pick(
            lambda: f"WIDE({a()}) {self.pick(*'+-*')} {b()}",
            lambda: f"(uint){a()} {self.pick(*'+-*')} (uint){b()}",
            lambda: f"{a()} {self.pick(*'&|^')} {b()}",
            lambda: f"{a()} {self.pick(*'/%')} {self.pick('', '-')}(({b()} & 14) + 2)",
            lambda: f"{a()} {self.pick('<<', '>>')} {b()}",
            lambda: f"{a()} {self.pick('<', '>=', '==', '!=', '&&', '||')} {b()}",
            lambda: f"{self.pick('~', '!', '-(ulong)')}{a()}",
            lambda: f"{self.test(depth - 1)} ? {a()} : {b()}",
            lambda: f"{self.pick('min', 'max', 'add_sat', 'rotate', 'mul_hi')}({a()}, {a()})",
            lambda: f"convert_{name}_sat{self.pick('', '_rte', '_rtn')}({self.real(depth - 1)})",
            lambda: f"convert_{name}_sat({b()})",
            lambda: f"{self.vector(other, 4, depth - 1)}.{self.pick(*SWIZZLES[1].split())}",
            lambda: self.place(depth - 1),
            lambda: f"x[{self.index(WORDS, depth - 1)}]",
            lambda: f"((global const {other} *)x)[{self.index(WORDS // 2, depth - 1)}]",
            lambda: f"shared[{self.index(GROUP, depth - 1)}]",
            lambda: f"table[{self.index(2, 0)}][{self.index(4, 0)}]",
            lambda: f"early({a()}, {b()})",
            lambda: f"turned(box, {a()}).{self.pick('pair.x', 'list[1]', 'word')}",
            lambda: f"as_{other}({self.vector('uchar', DTYPES[other].itemsize, depth - 1)})",
        )
        return f"(({name})({form()}))"

    def vector(self, name, width, depth):
        if width == 1:
            return self.number(name, depth)
        if width == 8:
            return f"(({name}8)({self.vector(name, 4, depth)}, {self.vector(name, 4, 0)}))"
        c_type, twin = f"{name}{width}", f"{unsigned(name)}{width}"
        if depth <= 0:
            source = self.pick("w_uint", "w_char", "w_long")
            return f"convert_{c_type}({source}.{self.pick(*SWIZZLES[width].split())})"

        def a():
            return self.vector(name, width, depth - 1)

        form = self.pick(
            lambda: f"as_{c_type}(as_{twin}({a()}) {self.pick(*'+-*^')} as_{twin}({a()}))",
            lambda: f"{a()} {self.pick('<<', '>>', '&')} {self.pick(a(), self.number(name, 0))}",
            lambda: f"as_{c_type}({a()} {self.pick('<', '==', '&&', '||')} {a()})",
            lambda: f"{a()} {self.pick(*'/%')} (({a()} & ({name})7) + ({name})1)",
            lambda: (
                f"({c_type})({self.number(name, 1)}, {self.vector(name, width - 1, depth - 1)})"
            ),
            lambda: f"({c_type})({self.number(name, depth - 1)})",
            lambda: f"{a()} > {a()} ? {a()} : ~{a()}",
            lambda: f"select({a()}, {a()}, {a()})",
            lambda: f"convert_{c_type}(vload{width}({self.index(5, 0)}, x + 1))",
            lambda: f"convert_{c_type}_sat({self.vector(self.pick(*WHOLE), width, depth - 1)})",
        )
        return f"({form()})"

    def real(self, depth):
        if depth <= 0:
            return self.pick("f", "w_float.y", "w_float.s3", "0.3f", "-2.5f", "(float)v_short")
        a, b = self.real(depth - 1), self.real(depth - 1)
        form = self.pick(
            f"{a} {self.pick(*'+-*')} {b}",
            f"{a} / (fabs({b}) + 0.75f)",
            f"{self.pick('floor', 'rint', 'trunc', 'fabs', '-')}({a})",
            f"fma({a}, {b}, f)",
            f"{a} < {b} ? {a} : {b}",
            f"(float){self.number(self.pick(*WHOLE), depth - 1)}",
        )
        return f"({form})"

    def test(self, depth):
        a, b = self.number(self.pick(*WHOLE), depth), self.number(self.pick(*WHOLE), 0)
        return f"({self.pick(f'{a} & 1', f'{a} < {b}', f'{a} % 3 && {b} & 2', f'f > {a}')})"

    def place(self, depth):
        return self.pick(
            f"v_{self.pick(*WHOLE)}",
            f"grid[{self.index(2, depth)}][{self.index(3, 0)}]",
            f"box.{self.pick('tag', 'word', 'pair.y')}",
            f"box.bytes[{self.index(4, depth)}]",
            f"(&box)->list[{self.index(3, depth)}]",
            f"w_{self.pick('uint', 'char', 'long')}.{self.pick(*'xyzw')}",
            "*cursor",
        )

    def statement(self, depth, jumps=()):
        letters = self.pick(*SWIZZLES[width := self.pick(2, 3, 4)].split())
        name = self.pick("uint", "char", "long")
        simple = (
            lambda: f"{self.place(1)} = {self.number(self.pick(*WHOLE), 3)};",
            lambda: f"{self.place(1)} {self.pick('^=', '|=', '>>=')} {self.number('uint', 2)};",
            lambda: f"v_{unsigned(name)} {self.pick('+=', '*=', '<<=')} {self.number('ulong', 2)};",
            lambda: f"v_ulong += {self.pick('v_uchar++', '--v_ushort', '(*cursor)--')};",
            lambda: f"w_{name}.{letters} {self.pick('=', '^=')} {self.vector(name, width, 2)};",
            lambda: f"{self.pick('f', 'w_float.y')} {self.pick('=', '+=', '*=')} {self.real(2)};",
            lambda: f"w_float = w_float.wxyz * 0.5f + {self.real(1)};",
            lambda: f"cursor = {self.test(1)} ? &grid[1][{self.index(3, 0)}] : box.list + 2;",
            lambda: f"swap(cursor, &grid[0][{self.index(3)}]);",
            lambda: f"box = turned(box, {self.number('uint', 1)});",
            *(lambda jump=jump: f"if {self.test(1)} {jump};" for jump in jumps),
        )
        if depth <= 0 or self.rng.random() < 0.4:
            return self.pick(*simple)()

        def block(*more):
            count = self.rng.integers(1, 4)
            inner = (self.statement(depth - 1, (*jumps, *more)) for _ in range(count))
            return "{\n" + "\n".join(inner) + "\n}"

        k, label, turns = self.fresh("k"), self.fresh("label"), self.index(4)
        loop = "break", "continue"
        return self.pick(
            lambda: f"if {self.test(2)} {block()}",
            lambda: f"if {self.test(2)} {block()} else {block()}",
            lambda: f"for (uint {k} = 0; {k} < {turns}; {k}++) {block(*loop)}",
            lambda: f"{{ int {k} = {turns}; while ({k}-- > 0) {block(*loop)} }}",
            lambda: f"{{ uint {k} = 0; do {block(*loop)} while (++{k} < {turns}); }}",
            lambda: (
                f"switch ({turns}) {{ case 2: {block('break')} default: {block('break')} break; "
                f"case 0: {block('break')} }}"
            ),
            lambda: f"{{ {block(f'goto {label}')} {block()} {label}: ; }}",
            lambda: f"{{ uint {k} = 0; {label}: {block()} if (++{k} < {turns}) goto {label}; }}",
        )()

    def program(self, name):
        scalars = [f"{c} v_{c} = *(global const {c} *)(x + {2 * n});" for n, c in enumerate(WHOLE)]
        kept = [f"v_{c}" for c in WHOLE]
        kept += [f"w_{c}.{letter}" for c in ("uint", "char", "long") for letter in "xyzw"]
        kept += [f"grid[{n // 3}][{n % 3}]" for n in range(6)]
        kept += [f"box.{m}" for m in ("tag", "pair.x", "pair.y", "list[0]", "list[2]", "word")]
        lines = [
            f"PROGRAM({name}) {{",
            *scalars,
            "uint4 w_uint = vload4(4, x); char4 w_char = as_char4(x[20]);",
            "long4 w_long = (long4)(v_long, v_int, -3, x[21]);",
            "float f = v_char * 0.25f; float4 w_float = convert_float4(w_char);",
            "uint grid[2][3] = {{x[22]}, {1, x[23]}}, *cursor = &grid[0][1];",
            "Box box = {.pair = as_short2(x[24]), {x[25], 2}, .tag = 9};",
            *(self.statement(2, ("goto end",) * (n > 3)) for n in range(6)),
            "end:",
            *(f"y[{n}] = {value};" for n, value in enumerate(kept)),
            "z[4] = f; vstore4(w_float, 0, z);\n}",
        ]
        return "\n".join(lines)


def source(seeds):
    """One kernel that runs a program for each seed."""
    programs = [Generator(seed).program(f"program_{seed}") for seed in seeds]
    calls = "\n".join(f"RUN(program_{seed}, {n})" for n, seed in enumerate(seeds))
    kernel = f"""
kernel void programs(global const uint *x, global ulong *y, global float *z, local uint *shared) {{
    shared[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    {calls}
}}"""
    return "\n".join([PREAMBLE, *programs, kernel])
