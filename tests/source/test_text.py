"""Includes, line maps, limits and signatures. None of this needs a device."""

import numpy as np
import pytest

import clkit
from clkit.source import Source
from clkit.source.signatures import signature
from clkit.source.text import MAX_CHARACTERS, MAX_INCLUDE_DEPTH


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.h").write_text(text)


def words(source):
    return source._program({}).text.split()


def parameters(text, extensions=(), **defines):
    return signature(Source(text)._program(defines), "f", frozenset(extensions))


def test_a_header_is_sought_beside_its_includer_first(tmp_path):
    write(tmp_path, a='#include "sub\\b.h"\n#include <c.h>', c="outer")
    write(tmp_path / "sub", b='# include "c.h"', c="inner")
    assert words(Source.from_file(tmp_path / "a.h")) == ["inner", "outer"]


def test_an_include_in_a_comment_is_left_and_comments_around_one_stay_whole():
    text = '// #include "a.h"\n/*\n#include "a.h"\n*/ #include "a.h" /* one\ntwo */'
    assert words(Source(text, headers={"a.h": "pasted"}))[-6:] == [
        *("*/", "pasted", "/*", "one", "two", "*/")
    ]
    assert words(Source(text, headers={"a.h": "pasted"})).count("pasted") == 1


def test_headers_may_include_each_other_and_say_pragma_once(tmp_path):
    write(
        tmp_path, a='#pragma once\n#include "b.h"\ntypedef struct { int n; } A;', b='#include "a.h"'
    )
    text = f'#include "{tmp_path}/a.h"\n#include "{tmp_path}/b.h"\nkernel void f(A a) {{}}'
    assert parameters(text)[0].dtype.names == ("n",)


def test_the_limit_on_depth(tmp_path):
    write(tmp_path, h0="bottom", **{f"h{n + 1}": f'#include "h{n}.h"' for n in range(40)})
    assert words(Source.from_file(tmp_path / f"h{MAX_INCLUDE_DEPTH}.h")) == ["bottom"]
    with pytest.raises(clkit.ArgumentError, match="more than 32 levels"):
        Source.from_file(tmp_path / f"h{MAX_INCLUDE_DEPTH + 1}.h")


def test_the_limit_on_size(tmp_path):
    assert words(Source(" " * MAX_CHARACTERS)) == []
    with pytest.raises(clkit.ArgumentError, match="2,000,000 characters"):
        clkit.Kernel(" " * (MAX_CHARACTERS + 1))
    with (tmp_path / "huge.cl").open("wb") as file:
        file.truncate(2**33)
    with pytest.raises(clkit.ArgumentError, match="2,000,000 characters"):
        clkit.Kernel.from_file(tmp_path / "huge.cl")


def test_headers_that_double_at_each_level_are_refused(tmp_path):
    write(tmp_path, h0="", **{f"h{n + 1}": f'#include "h{n}.h"\n' * 2 for n in range(30)})
    with pytest.raises(clkit.ArgumentError, match="more than 5,000 includes"):
        Source.from_file(tmp_path / "h30.h")


def test_what_is_not_a_text_file(tmp_path):
    (tmp_path / "wide.cl").write_text("kernel void f() {}", encoding="utf-16")
    for name, message in [
        ("wide.cl", "Save it as UTF-8"),
        ("no.cl", "no.cl"),
        (".", "Cannot read"),
    ]:
        with pytest.raises(clkit.ArgumentError, match=message):
            clkit.Kernel.from_file(tmp_path / name)
    with pytest.raises(clkit.ArgumentError, match="Kernel\\(source\\)"):
        clkit.Kernel.from_file("kernel void f()\n{}")


def test_parameters_from_macros_conditions_and_typedefs():
    text = """
    #define IMAGE(name) global const T *restrict name##_data, uint name##_stride
    typedef T number;
    __kernel void f(IMAGE(x), /* global int *old, */ __global number y[], // int older,
    #ifdef BIAS
        __constant float4 *bias,
    #endif
    #ifdef cl_khr_fp64
        double wide,
    #endif
        local half *tile) {}
    """
    found = parameters(text, T="short", BIAS=None)
    assert [(p.name, p.space, p.dtype.name, p.lanes, p.const) for p in found] == [
        ("x_data", "global", "int16", 1, True),
        ("x_stride", "private", "uint32", 1, False),
        ("y", "global", "int16", 1, False),
        ("bias", "constant", "float32", 4, True),
        ("tile", "local", "float16", 1, False),
    ]
    found = parameters(text, ["cl_khr_fp64"], T="float")
    assert [p.name for p in found] == ["x_data", "x_stride", "y", "wide", "tile"]
    assert found[2].dtype == np.float32


@pytest.mark.parametrize(
    ("declaration", "dtype", "const"),
    [
        ("global const float x[]", "float32", True),
        ("global float *const x", "float32", False),
        ("global const float (*x)[8]", "float32", True),
        ("volatile global unsigned *x", "uint32", False),
        ("global const void *x", "uint8", True),
        ("global atomic_int *x", "int32", False),
    ],
)
def test_ways_to_write_a_pointer(declaration, dtype, const):
    (x,) = parameters(f"kernel void f({declaration}) {{}}")
    assert (x.space, x.dtype, x.const) == ("global", dtype, const)


def test_an_image_is_refused_by_name():
    with pytest.raises(clkit.Unsupported, match="image2d_depth_t picture"):
        parameters("kernel void f(read_only image2d_depth_t picture) {}")


def test_a_type_that_cannot_be_read_is_not_taken_for_int():
    for text in ("kernel void f(exotic a) {}", "typedef exotic T;\nkernel void f(T a) {}"):
        with pytest.raises(clkit.BuildError, match="exotic"):
            parameters(text)


@pytest.mark.parametrize(
    "declaration",
    [
        "typedef mystery T;",
        "typedef struct { int a; mystery b; } T;",
        "typedef float T __attribute__((ext_vector_type(mystery)));",
    ],
)
def test_a_type_that_cannot_be_read_is_not_guessed(declaration):
    program = Source(declaration + "\nkernel void k(global T *y) {}")._program({})
    with pytest.raises(clkit.BuildError, match=r"<source>:1: .*mystery"):
        signature(program, "k", frozenset())
