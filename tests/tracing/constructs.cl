// Ways to reach memory. One work-item runs each kernel, with 64 floats in each of x and y.
//
// A comment after `=>` lists the accesses of its line, in any order: r or w, the array, the byte
// offset, and after a colon the size.
#include "constructs.h"
#define KERNEL(name) kernel void name(global const float *restrict x, global float y[], int one)
#define NEGATIVE -1
#define HALF_OF(f) (0.5f * (f))
#define AT(array, row, column) \
    array[(row) * 8 + (column)]

typedef struct { char tag; float weight; float3 place; int list[2]; } Record;
typedef struct { global const float *start; int pitch; } Rows;
typedef global float *Target;
struct Pair { float first, second; };

constant float table[4] = {1, 2, 3, 4};
constant int LENGTH = 2;

KERNEL(operators) {
    y[0] = x[1];                                    // => r x 4:4, w y 0:4
    *(y + 1) = *x + one[x];                         // => r x 0:4, r x 4:4, w y 4:4
    y[2] += 1;                                      // => r y 8:4, w y 8:4
    ++y[3]; (y[4])--;                               // => r y 12:4, w y 12:4, r y 16:4, w y 16:4
    y[5] = y[6] = x[(int)x[2]];                     // => r x 8:4, r x 8:4, w y 24:4, w y 20:4
    y[7] = one ? x[3] : x[4];                       // => r x 12:4, w y 28:4
    y[8] = !one && x[5] > 0;                        // => w y 32:4
    y[9] = sizeof(x[6]) + sizeof x[7] + vec_step(x[0]);  // => w y 36:4
    global const float *p = &x[8], *q = &*p;
    y[10] = *p++ + *++q;                            // => r x 32:4, r x 36:4, w y 40:4
    y[11] = as_float(as_int(x[10]) ^ 1);            // => r x 40:4, w y 44:4
    y[12] = (x[11], p - x);                         // => r x 44:4, w y 48:4
    float values[2] = {x[12], x[13]};               // => r x 48:4, r x 52:4
    y[13] = values[one];                            // => w y 52:4
    prefetch(x, 8);
#ifndef __NV_CL_C_VERSION  // NVIDIA's compiler takes only a private pointer.
    __builtin_prefetch(x + 1000000);
#endif
}

KERNEL(macros_and_control) {
    AT(y, 1, 2) = HALF_OF(AT(x, 0, -NEGATIVE));     // => r x 4:4, w y 40:4
    y[0] = TWICE(x[2]);                             // => r x 8:4, r x 8:4, w y 0:4
#if defined(__OPENCL_C_VERSION__) && __OPENCL_VERSION__ >= 100 && !defined(__NO_SUCH_DRIVER__)
    y[1] = FLT_MAX;                                 // => w y 4:4
#else
    #error "not this branch"
#endif
    #pragma unroll 2
    for (int k = 0; x[k] < 1; k++)                  // => r x 0:4, r x 4:4
        if (one) y[3] = k; else y[4] = k;           // => w y 12:4
    if (!one) while (one) y[5] = 0; else y[6] = 0;  // => w y 24:4
    do y[7] = 1; while (x[0] > 0);                  // => w y 28:4, r x 0:4
    do{y[10] = 1;}while(0);                         // => w y 40:4
    do*(y + 11) = 1;while(0);                       // => w y 44:4
    switch ((int)x[1]) { case 1: y[8] = 1; break; default: y[9] = 1; }  // => r x 4:4, w y 32:4
    int k = 0;
again:
    y[12 + k] = 0;                                  // => w y 48:4, w y 52:4
    if (++k < LENGTH) goto again;
    printf("%s é %f\n", "text", x[3]);              // => r x 12:4
}

static float cell(Rows rows, int row);
static Target further(Target p) { return p + 2; }
static int origin(void) { return get_global_id(0); }

KERNEL(helpers) {
    const Rows rows = {x + 1, 8};
    global const float *both[2] = {y + 20, x + 30};
    further(y)[origin()] = cell(rows, 2);           // => w y 8:4
    y[0] = *both[one] + both[0][1];                 // => r x 120:4, r y 84:4, w y 0:4
    y[1] = *(global const float *)((size_t)x + 8);  // => r x 8:4, w y 4:4
    y[3] = from_header(x);                          // => w y 12:4
}

static float cell(Rows rows, int row)
{
    return rows.start[row * rows.pitch];            // helpers => r x 68:4
}

KERNEL(vectors) {
    global const float4 *v = (global const float4 *)x;
    global float4 *w = (global float4 *)y;
    w[0] = v[1];                                    // => r x 16:16, w y 0:16
    w[1].y = v->z;                                  // => r x 8:4, w y 20:4
    w[2].xz = (*v).wy;                              // => r x 4:4, r x 12:4, w y 32:4, w y 40:4
    (w + 3)->hi += v[2].s01.yx;                     // => r x 32:8, r y 56:8, w y 56:8
    y[16] = ((global const float16 *)x)[1].odd.hi.s2;  // => r x 116:4, w y 64:4
    ((global float3 *)y)[5] = (v[0] + v[1]).xyz;    // => r x 0:16, r x 16:16, w y 80:16
    w[6] = (float4)(x[0], v[3].lo, x[1]);           // => r x 0:4, r x 48:8, r x 4:4, w y 96:16
    y[28] = ((global const uchar *)x)[7];           // => r x 7:1, w y 112:4
}

typedef float loose4 __attribute__((ext_vector_type(4), aligned(4)));
typedef global loose4 *Loose;
typedef union { float4 whole; float lanes[4]; } Either;

KERNEL(clang_extensions) {
    const Loose odd = (Loose)(y + 1);
    *odd = *(global const loose4 *)(x + 3);         // => r x 12:16, w y 4:16
    odd[1].hi = odd->xy;                            // => r y 4:8, w y 28:8
    const int4 whole = __builtin_convertvector(odd[0], int4);  // => r y 4:16
    __builtin_nontemporal_store(x[whole.x], y + 10);  // => r x 12:4, w y 40:4
    y[11] = __builtin_nontemporal_load(&x[5]);      // => r x 20:4, w y 44:4
    global Either *both = (global Either *)y;
    both[4].lanes[one] = both[5].whole.w;           // => r y 92:4, w y 68:4
}

KERNEL(vector_functions) {
    global half *h = (global half *)y;
    float own[4];
    vstore3(vload3(2, x), 1, y + 1);                // => r x 24:12, w y 16:12
    vstore4(vload4((int)x[1], x + 1), 0, own);      // => r x 4:4, r x 20:16
    vstore_half_rte(own[one], 1, h);                // => w y 2:2
    vstore_half4(vload8(0, x).lo, 5, h);            // => r x 0:32, w y 40:8
    vstorea_half3(vloada_half3(5, h), 6, h);        // => r y 40:6, w y 48:6
    y[20] = vload_half(1, h);                       // => r y 2:2, w y 80:4
    y[21] = modf(x[3] / 2, &y[22]);                 // => r x 12:4, w y 84:4, w y 88:4
    y[23] = vload2(1, table).y;                     // => r table 8:8, w y 92:4
}

KERNEL(structs) {
    global Record *r = (global Record *)y;
    r->weight = x[2];                               // => r x 8:4, w y 4:4
    r[1].place.z = r[0].list[one];                  // => r y 36:4, w y 72:4
    (*r).tag++;                                     // => r y 0:1, w y 0:1
    const Record copy = r[1];                       // => r y 48:1, r y 52:4, r y 64:12, r y 80:8
    y[60] = copy.place.z;                           // => w y 240:4
    ((global struct Pair *)y)[31] = *(global const struct Pair *)x;  // => r x 0:8, w y 248:8
}

KERNEL(atomics) {
    volatile global int *n = (volatile global int *)y;
    local uint count;
    atomic_xchg(&count, 3);                         // => r count 0:4, w count 0:4
    atomic_add(n + 1, atomic_dec(&count));          // => r count 0:4, w count 0:4, r y 4:4, w y 4:4
    atomic_cmpxchg(&n[2], 0, 5);                    // => r y 8:4, w y 8:4
    atomic_xchg(y + 3, x[2]);                       // => r x 8:4, r y 12:4, w y 12:4
}

KERNEL(local_and_constant) {
    local float tile[2][3], single;
    local struct { int count; float sums[2]; } totals;
    local float line[4], *cursor = line + 1;
    local float *local kept;
    constant short steps[3] = {5, 6, 7};
    tile[1][2] = single = table[one];               // => r table 4:4, w single 0:4, w tile 20:4
    totals.sums[one] = sizeof(tile) / sizeof tile[0];  // => w totals 8:4
    totals.count = 2;                               // => w totals 0:4
    kept = cursor;                                  // => w kept 0:8
    *kept = steps[2];                               // => r kept 0:8, r steps 4:2, w line 4:4
    constant float *either = one ? table : table + 1;
    y[0] = line[1] + either[3] + *&LENGTH;          // => r line 4:4, r table 12:4, r LENGTH 0:4, w y 0:4
    { float single = 1; y[1] = single; }            // => w y 4:4
    y[2] = *(tile[1] + 2) + totals.sums[1];         // => r tile 20:4, r totals 8:4, w y 8:4
}

KERNEL(copies) {
    local float2 tile[4];
    event_t done = async_work_group_copy(tile, (global const float2 *)x + 1, 1, 0);  // => r x 8:8, w tile 0:8
    done = async_work_group_strided_copy(tile + 1, (global const float2 *)x, 2, 3, done);  // => r x 0:8, r x 24:8, w tile 8:8, w tile 16:8
    wait_group_events(1, &done);
    done = async_work_group_strided_copy(y, (local float *)tile, 2, 5, 0);  // => r tile 0:4, r tile 4:4, w y 0:4, w y 20:4
    wait_group_events(1, &done);
}

typedef struct __attribute__((packed)) { char tag; float values[2]; } Packed;
constant float *constant second = table + 1;

KERNEL(oddities) {
    ((global float4 *)y)[1][one] = *second;         // => r table 4:4, w y 20:4
    ((global Packed *)y)->values[one] = 1;          // => w y 5:4
    y[8] = ({ int twice = x[2]; twice + twice; }) ?: (int)x[3];  // => r x 8:4, w y 32:4
    float2 pairs[3] = {x[6], {1, 2}};               // => r x 24:4
    vstore4((float4)(pairs[0], pairs[one]), 3, y);  // => w y 48:16
    ((global float4 *)y)[4].hi[one] = 5;            // => w y 76:4
    int bits;
    __builtin_memcpy(&bits, x + 7, sizeof bits);    // => r x 28:4
    y[10] = __builtin_popcount(bits) + __builtin_fabsf(-one);  // => w y 40:4
    const int índice = __builtin_choose_expr(1, 9, 0);
    y[índice] = (float[]){4, x[5]}[one];            // => r x 20:4, w y 36:4
}

KERNEL(called) {
    y[one] = x[5];                                  // called, calling => r x 20:4, w y 4:4
}

KERNEL(calling) {
    called(x, y, one);
}
