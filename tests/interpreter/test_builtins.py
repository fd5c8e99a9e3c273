"""Each built-in function of numbers, on edge values, against the device."""

import re
from itertools import product

import numpy as np
import pytest
from interpreter.running import interpret

import clkit
from clkit.source.numeric_types import DTYPES

WHOLE = [name for name, dtype in DTYPES.items() if dtype.kind != "f"]
# By the error that the specification allows a device, in units in the last place.
MATHS = {
    0: "ceil(a) floor(a) trunc(a) rint(a) round(a) fabs(a) copysign(a,b) nextafter(a,b) fmod(a,b) "
    "fdim(a,b) fma(a,b,c) ldexp(a,n) logb(a) ilogb(finite) remainder(a,b) step(a,b) sign(a) "
    "fmax(a,b)+0 fmin(a,b)+0 maxmag(a,b)+0 minmag(a,b)+0 max(finite,1)+0 min(finite,1)+0 "
    "clamp(finite,-1,2)+0 isnan(nan(code)) fract(a,&t) (fract(a,&t),t) modf(a,&t) (modf(a,&t),t) "
    "frexp(a,&e) (frexp(finite,&e),e) remquo(a,b,&e) (remquo(small,3,&e),e%8) "
    "(lgamma_r(small+0.125f,&e),e) isequal(a,b) isnotequal(a,b) isgreater(a,b) isgreaterequal(a,b) "
    "isless(a,b) islessequal(a,b) islessgreater(a,b) isordered(a,b) isunordered(a,b) isfinite(a) "
    "isinf(a) isnan(a) isnormal(a) signbit(a) bitselect(a,b,c) a+b a-b a*b -a !a a<b",
    2: "cbrt(a) log1p(a) rsqrt(a) degrees(small) radians(small) mad(small,3,100)",
    3: "a/b sqrt(a) exp(a) exp2(a) exp10(a) expm1(a) log(a) log2(a) log10(a)",
    4: "acos(a) acosh(a) asin(a) asinh(a) cos(a) cosh(a) cospi(a) hypot(a,b) sin(a) sinh(a) "
    "sinpi(a) sincos(a,&t) (sincos(a,&t),t) mix(small,100,0.25f) smoothstep(-1,2,small)",
    6: "acospi(a) asinpi(a) atan(a) atanh(a) atanpi(a) tan(a) tanh(a) atan2(a,b) atan2pi(a,b) "
    "tanpi(a)",
    16: "erf(a) erfc(a) pow(a,b) pown(a,n) powr(a,b) rootn(a,n) tgamma(a) lgamma(fabs(a)+3) "
    "lgamma_r(fabs(a)+3,&e)",
}
ONE_ARGUMENT = "cos sin tan exp exp2 exp10 log log2 log10 sqrt rsqrt recip"
FAST = [
    f"{prefix}_{name}"
    for prefix in ("half", "native")
    for name in (
        *(f"{one}(fabs(small)+0.25f)" for one in ONE_ARGUMENT.split()),
        "divide(small,3)",
        "powr(fabs(small)+1,2.5f)",
    )
]
INTEGERS = (
    "abs(a) abs_diff(a,b) add_sat(a,b) sub_sat(a,b) mad_sat(a,b,c) hadd(a,b) rhadd(a,b) max(a,b) "
    "min(a,b) clamp(a,min(b,c),max(b,c)) clz(a) popcount(a) mul_hi(a,b) mad_hi(a,b,c) rotate(a,b) "
    "bitselect(a,b,c) select(a,b,c) a<<b a>>b ~a !a a<b a&&b"
)
# PoCL gives some of these functions' zeros the wrong sign, so the specification is their judge.
SIGNED_ZEROS = {
    "fract(-zero,&t)": -0.0,
    "cospi(zero+0.5f)": 0.0,
    "sinpi(zero+1)": 0.0,
    "sinpi(zero-1)": -0.0,
    "tanpi(zero+1)": -0.0,
    "atanpi(-zero)": -0.0,
    "tgamma(zero-88.5f)": -0.0,
}


def edges(name):
    dtype = DTYPES[name]
    if dtype.kind != "f":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = {0, 1, 2, 7, 33, 100, high, high - 1, high // 2, high // 2 + 2, high // 255 + 2}
        return np.array(sorted(values | {max(low, -n - 1) for n in values}), dtype)
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 1e-3, 0.3, 0.5, 1, 1 + limits.eps, 1.5]
    sizes += [2, 2.5, 3, 10.7, 88.5, 127.5, 255.5, 65519, 2.0**31, 2.0**63, limits.max, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)


def evaluate(name, expressions, result, setup="", width=""):
    """Each expression of a, b and c, on every pair of edge values, by both executors."""
    values, lanes = edges(name), int(width or 1)
    a, b = np.array(list(product(values, values)), values.dtype).T
    count = -(-len(a) // lanes)
    operands = np.array([np.resize(x, count * lanes) for x in (a, b, np.roll(a[::-1], 5))])
    load = f"vload{width}(%s, x)" if width else "x[%s]"
    store = f"vstore{width}(convert_{result}{width}(%s), %s, y);" if width else "y[%s] = %s;"
    lines = [
        store % ((text, f"{n * count} + i") if width else (f"{n * count} + i", f"({text})"))
        for n, text in enumerate(expressions)
    ]
    names = ", ".join(f"{v} = {load % f'{n * count} + i'}" for n, v in enumerate("abc"))
    text = f"""typedef {name}{width} T;
    kernel void each(global const {name} *x, global {result} *y) {{
        const int i = get_global_id(0);
        const T {names};
        {setup}
        {chr(10).join(lines)}
    }}"""
    y = np.zeros((len(expressions), count * lanes), DTYPES[result])
    plan = clkit.Kernel(text, options="-w").plan(operands, y, global_size=count, local_size=1)
    return operands, interpret(plan)["y"], plan.run()["y"]


def disagreements(expressions, operands, got, want, ulps):
    with np.errstate(all="ignore"):
        same = got == want
        if got.dtype.kind == "f":
            # The interpreter's own rounding adds to the device's error.
            room = (ulps + (ulps > 0))[:, None] * np.spacing(np.minimum(abs(got), abs(want)))
            apart = {text.partition("(")[0] for text in SIGNED_ZEROS}
            unsigned = np.array([[text.partition("(")[0] in apart] for text in expressions])
            same &= unsigned | (np.signbit(got) == np.signbit(want))
            same |= (got != want) & (abs(got - want) <= room) | np.isnan(got) & np.isnan(want)
    return {
        text: [(*operands[:, n].tolist(), got[row, n], want[row, n]) for n in wrong[:4]]
        for row, text in enumerate(expressions)
        if len(wrong := np.flatnonzero(~same[row]))
    }


def typed(text):
    """A bare number in an argument takes the type that is being tested."""
    return re.sub(r"(?<=[(,])(-?[\d.]+f?)(?=[,)])", r"(T)\1", text)


@pytest.mark.parametrize("name", ["float", pytest.param("double", marks=pytest.mark.slow)])
def test_maths(name):
    rows = [(ulps, typed(text)) for ulps, texts in MATHS.items() for text in texts.split()]
    rows += [(8192, typed(text)) for text in FAST if name == "float"]
    ulps, expressions = zip(*rows, strict=True)
    setup = (
        "T t, finite = isfinite(a) && a != 0 ? a : 1, small = fabs(a) < 11 ? a : 0; "
        f"int e, n = i % 43 - 21; {'uint' if name == 'float' else 'ulong'} code = i;"
    )
    results = evaluate(name, expressions, name, setup)
    assert disagreements(expressions, *results, np.array(ulps)) == {}


def test_the_signs_of_zeros():
    _, got, _ = evaluate("float", list(SIGNED_ZEROS), "float", "T t, zero = 0;")
    assert got[:, 0].tobytes() == np.float32(list(SIGNED_ZEROS.values())).tobytes()


def quick(*names):
    return [
        pytest.param(n, marks=[pytest.mark.slow] * (n not in names)) for n in DTYPES if n != "half"
    ]


@pytest.mark.parametrize("name", quick("char", "ulong")[: len(WHOLE)])
@pytest.mark.parametrize("width", ["", pytest.param("3", marks=pytest.mark.slow)])
def test_integers(name, width):
    expressions = INTEGERS.split()
    if "long" not in name:
        expressions.append(f"upsample(a,as_u{name.removeprefix('u')}{width}(b))")
    if "int" in name:
        expressions += ["mul24(a>>9,b>>9)", "mad24(a>>20,b>>20,c>>1)"]
    results = evaluate(name, expressions, "long", width=width)
    assert disagreements(expressions, *results, None) == {}


@pytest.mark.parametrize("name", quick("float", "long"))
def test_conversions(name):
    modes = ["", "_rte", "_rtz", "_rtp", "_rtn"]
    whole = [f"convert_{to}_sat{mode}(a)" for to in WHOLE for mode in modes]
    whole += [f"convert_{to}(a)" for to in WHOLE if name in WHOLE]
    operands, got, want = evaluate(name, whole, "long")
    want[:, np.isnan(operands[0])] = 0  # as specified, and as PoCL 7.1 has it, but not PoCL 3.0
    assert disagreements(whole, operands, got, want, None) == {}
    real = [f"convert_{to}{mode}(a)" for to in ("float", "double") for mode in modes]
    if name not in WHOLE:
        real += [f"(vstore_half{mode}(a, 0, h), vload_half(0, h))" for mode in modes]
    results = evaluate(name, real, "double", "ushort bits; half *h = (half *)&bits;")
    assert disagreements(real, *results, np.zeros(len(real))) == {}


def test_functions_of_whole_vectors():
    exact = "isless(a,b) isnan(a) signbit(a) a==b a&&b !a select(a,b,as_int4(c)) as_int4(c)?a:b"
    exact += " (T)any(as_int4(a)) (T)all(as_int4(a)) shuffle(a,as_uint4(b)>>23) (T)(bool)i"
    exact += " shuffle2(a,b,as_uint4(c)>>22) fmax(p,2.0f) step(0.5f,p) ldexp(p,2) (int4)(bool)i"
    near = "(T)dot(p,q) (T)dot(p.x,q.y) cross(p,-q.wzyx) cross(p.xyz,-q.zyx).xyzz (T)length(p) "
    near += "(T)distance(p,-q) normalize(p) normalize(p-p) mix(p,q,0.5f) (T)length(-p.x)"
    fast = "(T)fast_length(p) (T)fast_distance(p,-q) fast_normalize(p)"
    rows = [
        (u, text) for u, texts in ((0, exact), (8, near), (8192, fast)) for text in texts.split()
    ]
    ulps, expressions = zip(*rows, strict=True)
    setup = "T p = fmin(rint(fabs(a)), 9) + 1, q = fmin(rint(fabs(b)), 7) + 0.5f;"
    results = evaluate("float", expressions, "float", setup, width="4")
    assert disagreements(expressions, *results, np.array(ulps)) == {}
