"""Source as people really bring it builds, and what does not build points at their own line."""

import numpy as np
import pytest

import clkit

FILL = "kernel void fill(global int *y)\n{\n    y[0] = VALUE;\n}\n"


def value_of(kernel):
    y = np.zeros(1, "int32")
    kernel(y, global_size=1)
    return y[0]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FILL.replace("\n", "\r\n").rstrip(),
        FILL.replace("\n", "\r"),
        FILL.replace(" ", "\xa0").replace("VALUE", "\u200bVALUE\u2009"),
        FILL.replace("{", "{  // 输入/输出 − “quoted” 输入/"),
    ],
    ids=["mark-crlf-no-newline", "cr", "no-break-spaces", "comment"],
)
def test_text_from_editors_and_web_pages(text, tmp_path):
    (tmp_path / "k.cl").write_bytes(text.encode())
    assert value_of(clkit.Kernel(text, defines={"VALUE": 7})) == 7
    assert value_of(clkit.Kernel.from_file(tmp_path / "k.cl", defines={"VALUE": 7})) == 7


def test_a_comment_in_an_old_encoding(tmp_path):
    (tmp_path / "k.cl").write_bytes(f"// © Åsa\n{FILL}".encode("cp1252"))
    assert value_of(clkit.Kernel.from_file(tmp_path / "k.cl", defines={"VALUE": 7})) == 7


@pytest.mark.parametrize(
    ("value", "name"), [("−1", "MINUS SIGN.*type - "), ("‘a’", "LEFT SINGLE QUOTATION MARK")]
)
def test_a_typographic_character_is_named_at_its_line(value, name):
    with pytest.raises(clkit.BuildError, match=f"<source>:3: error: {value[0]} .*{name}"):
        clkit.Kernel(FILL.replace("VALUE", value))


def test_a_terminals_colour_codes_are_named_and_not_replayed():
    with pytest.raises(clkit.BuildError, match=r"<source>:3: error: ␛ \(U\+001B") as caught:
        clkit.Kernel(FILL.replace("VALUE", "\x1b[32m7\x1b[0m"))
    assert "\x1b" not in str(caught.value)


def test_a_header_in_a_folder_with_a_space_is_read_anew_for_each_build(tmp_path):
    folder = tmp_path / "my headers"
    folder.mkdir()
    source = f'#include "value.h"\n{FILL}'
    (folder / "value.h").write_text("#define VALUE 1")
    first = clkit.Kernel(source, include_dirs=folder)
    (folder / "value.h").write_text("#define VALUE 2")
    second = clkit.Kernel(source, options=f"-I '{folder}'")
    assert (value_of(first), value_of(second)) == (1, 2)


def test_an_error_points_at_the_line_of_the_file_that_holds_it(tmp_path):
    (tmp_path / "a.h").write_text("// a\n\nint f() { return unknown; }\n")
    (tmp_path / "k.cl").write_text(f'#include "a.h"\n#line 900 "generated.cl"\n{FILL}')
    with pytest.raises(clkit.BuildError) as caught:
        clkit.Kernel.from_file(tmp_path / "k.cl", defines={"A": 1, "B": 2})
    message = str(caught.value)
    assert f"{tmp_path / 'a.h'}:3: error: use of undeclared identifier 'unknown'" in message
    assert f"{tmp_path / 'k.cl'}:5: error: use of undeclared identifier 'VALUE'" in message
    assert "    5 |     y[0] = VALUE;\n      |            ^" in message


def test_a_warning_points_at_its_line_however_often_it_is_built():
    clkit.ops.matmul([[1]], [[1]], variant="naive", isolated=True)  # A quiet build comes first.
    for blank_lines in (0, 2, 2):
        with pytest.warns(clkit.BuildWarning, match=f"<source>:{3 + blank_lines}: warning: "):
            clkit.Kernel("\n" * blank_lines + FILL.replace("VALUE", "1 / 0"))


def test_a_missing_header_matters_only_where_it_is_used():
    source = f'#ifdef NEEDED\n#include "absent.h"\n#endif\n{FILL}'
    assert clkit.Kernel(source, options="-DVALUE=7").name == "fill"
    with pytest.raises(clkit.BuildError, match=r"<source>:2: error: .*absent\.h.*include_dirs"):
        clkit.Kernel(source, options=["-DVALUE=7", "-D NEEDED"])


def test_a_function_that_is_never_defined_is_named():
    with pytest.raises(clkit.BuildError, match="absent"):
        clkit.Kernel("int absent(void);\n" + FILL, defines={"VALUE": "absent()"})


def test_half_arithmetic_on_a_device_without_it_gets_advice(device):
    source = "kernel void f(global half *y) { half h = y[0]; y[0] = h * h; }"
    if device._is_pocl and "cl_khr_fp16" not in device.extensions:
        with pytest.raises(clkit.BuildError, match="vload_half"):
            clkit.Kernel(source)
    else:
        assert clkit.Kernel("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source).name == "f"


@pytest.mark.parametrize("source", ["", f"#if WANTED\n{FILL}#endif", "void f() {}"])
def test_source_without_a_kernel_says_so(source):
    with pytest.raises(clkit.BuildError, match=r"no kernel under the defines {'WANTED': False}"):
        clkit.Kernel(source, defines={"WANTED": False})


@pytest.mark.parametrize("name", [None, "third"])
def test_several_kernels_need_a_name(name):
    with pytest.raises(clkit.ArgumentError, match="Name one of: first, second"):
        clkit.Kernel("kernel void first() {}\nkernel void second() {}", name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": "my kernels/k.cl"}, "from_file"),
        ({"source": b"kernel void f() {}"}, "must be a str"),
        ({"defines": ["A"]}, "give a dict"),
        ({"defines": {"A B": 1}}, "'A B' is not a macro name"),
        ({"options": "-I 'open"}, "Cannot read the options"),
        ({"options": "-cl-no-such-thing"}, "-cl-no-such-thing"),
        ({"include_dirs": [4]}, "include_dirs"),
    ],
    ids=str,
)
def test_bad_settings(arguments, message):
    with pytest.raises(clkit.Error, match=message):
        clkit.Kernel(**{"source": "kernel void f() {}"} | arguments)


def test_include_dirs_must_be_folders():
    with pytest.raises(clkit.ArgumentError, match="include_dirs is None"):
        clkit.Kernel("kernel void k() {}", include_dirs=None)
