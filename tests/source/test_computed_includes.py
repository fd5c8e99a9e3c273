"""`#include MACRO` names the header that a compiler's own preprocessor would."""

import numpy as np
import pytest

import clkit
from clkit.source import Source

HEADERS = {
    "one.h": "#define VALUE 1",
    "two.h": "#define VALUE 2",
    "ops/three.h": "#define VALUE 3",
    "next.h": '#define NEXT "two.h"\n#include NEXT',
}
KERNEL = "\nkernel void k(global int *y) { y[0] = VALUE; }"
CHOICE = '#if FAST\n#define H "one.h"\n#else\n#define H \\\n "two.h"\n#endif\n#include H'
QUOTED = "#define TEXT(x) #x\n#define QUOTE(x) TEXT(x)\n#include QUOTE(ops/NAME.h)"


def value(text, defines, device=None, **settings):
    kernel = clkit.Kernel(Source(text + KERNEL, headers=HEADERS), defines=defines, **settings)
    return kernel.plan(np.zeros(1, "int32"), global_size=1, device=device).run()["y"][0]


@pytest.mark.parametrize("device", [pytest.param(None, marks=pytest.mark.thorough), "interpreter"])
@pytest.mark.parametrize(
    ("text", "defines", "want"),
    [
        ("#include H /* a comment\n that goes on */", {"H": '"one.h"'}, 1),
        ("#define H <ops/three.h>\n#include H", {}, 3),
        (CHOICE, {"FAST": 1}, 1),
        (CHOICE, {}, 2),
        ('#ifndef H\n#define H "one.h"\n#endif\n#include H', {"H": '"two.h"'}, 2),
        ('#undef H\n#define H "one.h"\n#include H', {"H": '"absent.h"'}, 1),
        (QUOTED, {"NAME": "three"}, 3),
        ("#include H", {"H": '"next.h"'}, 2),
        ("#ifdef H\n#include H\n#else\n#define VALUE 4\n#endif", {}, 4),
    ],
)
def test_the_definition_in_force_names_the_header(text, defines, want, device):
    assert value(text, defines, device) == want


def test_it_works_with_a_preset():
    assert value(CHOICE, {"FAST": 1}, vendor="mnn") == 1


@pytest.mark.parametrize(
    ("defines", "message"),
    [
        ({}, ":2: .*names no file"),
        ({"H": "one.h"}, ":2: .*double quotes"),
        ({"H": '"no.h"'}, "no.h  line 2"),
    ],
)
def test_a_macro_that_names_no_header_is_refused_at_its_line(defines, message):
    with pytest.raises(clkit.BuildError, match=message):
        value("\n#include H", defines)


def test_a_header_that_includes_itself_ends():
    source = Source("#include H", headers={"self.h": "#include H"})
    with pytest.raises(clkit.ArgumentError, match="levels deep"):
        source._program({"H": '"self.h"'})
