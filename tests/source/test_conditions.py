"""Whatever reads a source takes the driver's branches, and no macro can fill the memory."""

import numpy as np
import pytest

import clkit
from clkit import ops

BOTH = """{head}
#if {condition}
typedef int chosen;
#define SIDE 1
#else
typedef short chosen;
#define SIDE 2
#endif
kernel void side(global int *y, chosen unused) {{ y[SIDE] = SIDE; }}
"""
CONDITIONS = {
    "ternary": ("#define V (N%8==0 ? 8 : N%4==0 ? 4 : 1)", "V==8", "-DN=16"),
    "true": ("", "true", ""),
    "defined as true": ("", "ON", "-DON=true"),
    "images": ("", "defined(__IMAGE_SUPPORT__)", ""),
    "an option's macro": ("", "defined(__FAST_RELAXED_MATH__)", "-cl-fast-relaxed-math"),
    "the header's macro": ("", "CHAR_BIT == 8 && defined(MAXFLOAT)", ""),
    "unsigned": ("", "-1 < 0u", ""),
    "through a comment": ("#define TWO 1 /* one\n and */ + 1", "TWO /* is\n */ == 2", ""),
    "a space after a backslash": ("", "0 || \\ \n 1", "-w"),
    "keywords defined away": ("#ifndef __kernel\n#define __kernel\n#endif", "1", ""),
    "pasted": ("#define CAT(a, b) a##b\n#define AB 1", "CAT(A, B)", ""),
}


@pytest.mark.parametrize(("head", "condition", "options"), CONDITIONS.values(), ids=CONDITIONS)
def test_everything_takes_the_drivers_branch(head, condition, options):
    source, y = BOTH.format(head=head, condition=condition), np.zeros(3, "int32")
    plain, ported = (clkit.Kernel(source, options=options, vendor=v) for v in (None, "mnn"))
    want = plain.plan(y, 0, global_size=1).run()["y"].tolist()
    is_first = want == [0, 1, 0]
    assert is_first or want == [0, 0, 2]

    for kernel in plain, ported:
        plan = kernel.plan(y, 0, global_size=1)
        assert plan.run()["y"].tolist() == clkit.trace(plan).result()["y"].tolist() == want
        assert kernel.parameters[1].dtype == ("int32" if is_first else "int16")
        dimmed = {source.split("\n")[number - 1] for number in kernel.listing().inactive}
        assert f"#define SIDE {2 if is_first else 1}" in dimmed and len(dimmed) == 2


def doubling(times):
    chain = "".join(f"#define A{n + 1} (A{n} + A{n})\n" for n in range(times))
    return f"#define A0 1\n{chain}"


NESTED = "#define TWICE(x) (x + x)\n"
KERNEL = "kernel void big(global int *y) {{ y[0] = {}; }}"


@pytest.mark.parametrize("vendor", [None, "mnn"])
@pytest.mark.parametrize(
    ("source", "line"),
    [
        (doubling(40) + KERNEL.format("A40"), 42),
        (doubling(40) + "#if A40\n#endif\n" + KERNEL.format(1), 42),
        (NESTED + KERNEL.format("TWICE(" * 40 + "1" + ")" * 40), 2),
        (NESTED + "#define D(x) TWICE(TWICE(x))\n" + KERNEL.format("D(" * 20 + "1" + ")" * 20), 3),
        (NESTED + "#define G TWICE\n" + KERNEL.format("G(" * 40 + "1" + ")" * 40), 3),
        ("#define V(...) __VA_ARGS__ __VA_ARGS__\n" + KERNEL.format("V(0, " * 40 + ")" * 40), 2),
    ],
    ids=["chain", "in a condition", "nested", "through another", "alias", "variadic"],
)
def test_a_macro_that_doubles_forty_times_is_refused(source, line, vendor):
    with pytest.raises(clkit.BuildError, match=f":{line}: .*limit of 4,000,000 tokens"):
        clkit.Kernel(source, vendor=vendor)


def test_it_is_refused_in_an_edited_plan_too():
    plan = ops.matmul.plan([[1]], [[1]], variant="naive")
    edited = plan.with_source(doubling(40) + plan.source.replace("= sum", "= A40") + "int a = A40;")
    for use in edited.run, lambda: clkit.trace(edited):
        with pytest.raises(clkit.BuildError, match="limit of 4,000,000 tokens"):
            use()


def test_only_what_is_used_counts():
    y = np.zeros(1, "int32")
    source = doubling(40) + "#define SELF SELF\n#define FIRST(a, b) a\n"
    clkit.Kernel(source + KERNEL.format("FIRST(A8, A40)"))(y, global_size=1)
    assert y[0] == 256


@pytest.mark.parametrize("attribute", ["", "__attribute__((overloadable))"])
def test_a_function_that_is_missing_at_link_time_is_named_with_its_line(attribute):
    source = (
        f"{attribute} float twice(float);\nkernel void k(global float *y)\n{{ *y = twice(*y); }}"
    )
    with pytest.raises(clkit.BuildError, match=r":3: error: .* defines the function twice\n"):
        clkit.Kernel(source)(np.zeros(1, "float32"), global_size=1)
