// Keep tensors in any type, and compute in float (or int, for the 8-bit types).
//
// Without the cl_khr_fp16 extension `half` is for storage only: it is read with vload_half and
// written with vstore_half. These macros hide that, so one kernel serves every type.
//
// ELEMENT: the type that the tensors are stored in: float, half, char or uchar.
// ALIGNED (0): whether every vector of floats or halves starts at a multiple of its size.
#pragma once

#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)

// For a function that fills a private variable through a cast of its address. If that is inlined
// into a kernel with barriers, PoCL can give every work-item the address of the same one's variable.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define FILLS_BY_CAST __attribute__((noinline)) static inline
#else
#define FILLS_BY_CAST static inline
#endif

#define LOAD(buffer, index) LOAD_AS(ELEMENT, buffer, index)
#define STORE(buffer, index, value) STORE_AS(ELEMENT, buffer, index, value)

// n consecutive elements, the first of them at `index`.
#define LOAD_N(n, buffer, index) PASTE(LOAD_N_, ELEMENT)(n, (buffer) + (index))
#define STORE_N(n, buffer, index, value) PASTE(STORE_N_, ELEMENT)(n, (buffer) + (index), value)

// For a buffer whose type is not ELEMENT.
#define LOAD_AS(type, buffer, index) PASTE(LOAD_, type)(buffer, index)
#define STORE_AS(type, buffer, index, value) PASTE(STORE_, type)(buffer, index, value)

#define LOAD_float(buffer, index) (buffer)[index]
#define STORE_float(buffer, index, value) (buffer)[index] = (value)
#define LOAD_half(buffer, index) vload_half(index, buffer)
#define STORE_half(buffer, index, value) vstore_half(value, index, buffer)

// A GPU moves a vector in one instruction only if it is aligned, which vloadN does not promise.
#define LOAD_ALIGNED_float(n, place) (*(global const PASTE(float, n) *)(place))
#define STORE_ALIGNED_float(n, place, value) (*(global PASTE(float, n) *)(place) = (value))
#define LOAD_ALIGNED_half(n, place) PASTE(vloada_half, n)(0, place)
#define STORE_ALIGNED_half(n, place, value) PASTE(vstorea_half, n)(value, 0, place)

#if ALIGNED
#define LOAD_N_float LOAD_ALIGNED_float
#define STORE_N_float STORE_ALIGNED_float
#define LOAD_N_half LOAD_ALIGNED_half
#define STORE_N_half STORE_ALIGNED_half
#else
#define LOAD_N_float(n, place) PASTE(vload, n)(0, place)
#define STORE_N_float(n, place, value) PASTE(vstore, n)(value, 0, place)
#define LOAD_N_half(n, place) PASTE(vload_half, n)(0, place)
#define STORE_N_half(n, place, value) PASTE(vstore_half, n)(value, 0, place)
#endif

// A value that is stored in 8 bits must already be in range.
#define LOAD_char(buffer, index) (int)(buffer)[index]
#define STORE_char(buffer, index, value) (buffer)[index] = (char)(value)
#define LOAD_N_char(n, place) PASTE(convert_int, n)(PASTE(vload, n)(0, place))
#define STORE_N_char(n, place, value) PASTE(vstore, n)(PASTE(convert_char, n)(value), 0, place)

#define LOAD_uchar LOAD_char
#define STORE_uchar(buffer, index, value) (buffer)[index] = (uchar)(value)
#define LOAD_N_uchar LOAD_N_char
#define STORE_N_uchar(n, place, value) PASTE(vstore, n)(PASTE(convert_uchar, n)(value), 0, place)
