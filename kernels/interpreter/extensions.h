// The vendors' functions that the interpreter runs and libclang does not declare.

#define CLKIT_ANY __attribute__((overloadable))
#define CLKIT_WIDTHS(DECLARE, T) \
    DECLARE(T) DECLARE(T##2) DECLARE(T##3) DECLARE(T##4) DECLARE(T##8) DECLARE(T##16)

#define CLKIT_SHUFFLES(T)                                                                         \
    T CLKIT_ANY intel_sub_group_shuffle(T, uint);                                                 \
    T CLKIT_ANY intel_sub_group_shuffle_xor(T, uint);                                             \
    T CLKIT_ANY intel_sub_group_shuffle_up(T, T, uint);                                           \
    T CLKIT_ANY intel_sub_group_shuffle_down(T, T, uint);
CLKIT_WIDTHS(CLKIT_SHUFFLES, char) CLKIT_WIDTHS(CLKIT_SHUFFLES, uchar)
CLKIT_WIDTHS(CLKIT_SHUFFLES, short) CLKIT_WIDTHS(CLKIT_SHUFFLES, ushort)
CLKIT_WIDTHS(CLKIT_SHUFFLES, int) CLKIT_WIDTHS(CLKIT_SHUFFLES, uint)
CLKIT_WIDTHS(CLKIT_SHUFFLES, long) CLKIT_WIDTHS(CLKIT_SHUFFLES, ulong)
CLKIT_WIDTHS(CLKIT_SHUFFLES, half) CLKIT_WIDTHS(CLKIT_SHUFFLES, float)
CLKIT_WIDTHS(CLKIT_SHUFFLES, double)

#define CLKIT_BLOCK(suffix, T, N, space)                                                          \
    T##N CLKIT_ANY intel_sub_group_block_read##suffix##N(const space T *);                        \
    void CLKIT_ANY intel_sub_group_block_write##suffix##N(space T *, T##N);
#define CLKIT_BLOCKS(suffix, T, space)                                                            \
    CLKIT_BLOCK(suffix, T, , space) CLKIT_BLOCK(suffix, T, 2, space)                              \
    CLKIT_BLOCK(suffix, T, 4, space) CLKIT_BLOCK(suffix, T, 8, space)                             \
    CLKIT_BLOCK(suffix, T, 16, space)
#define CLKIT_BLOCKS_IN(space)                                                                    \
    CLKIT_BLOCKS(, uint, space) CLKIT_BLOCKS(_ui, uint, space) CLKIT_BLOCKS(_uc, uchar, space)    \
    CLKIT_BLOCKS(_us, ushort, space) CLKIT_BLOCKS(_ul, ulong, space)
CLKIT_BLOCKS_IN(global)
CLKIT_BLOCKS_IN(local)

// Myriad's copies: a line's length, the lines, and the gaps after a line in the source and the
// target; then, in 3-D, the planes and the gaps after a plane.
#define CLKIT_COPIES(TO, FROM)                                                                    \
    event_t CLKIT_ANY async_work_group_copy_2D2D(const TO void *, const FROM void *, size_t,      \
                                                 size_t, size_t, size_t, event_t);                \
    event_t CLKIT_ANY async_work_group_copy_3D3D(const TO void *, const FROM void *, size_t,      \
                                                 size_t, size_t, size_t, size_t, size_t, size_t,  \
                                                 event_t);
CLKIT_COPIES(local, global)
CLKIT_COPIES(global, local)

// Arm's and Qualcomm's dot products of integers.
#define CLKIT_ARM_DOTS(R, BYTES, SHORTS)                                                          \
    R CLKIT_ANY arm_dot(BYTES, BYTES); R CLKIT_ANY arm_dot_acc(BYTES, BYTES, R);                  \
    R CLKIT_ANY arm_dot_acc(SHORTS, SHORTS, R); R CLKIT_ANY arm_dot_acc_sat(BYTES, BYTES, R);
CLKIT_ARM_DOTS(int, char4, short2) CLKIT_ARM_DOTS(uint, uchar4, ushort2)
int qcom_dot8_acc(uint, uint, int);
int qcom_udot8_acc(uint, uint, int);

// NVIDIA's shfl instruction: the value, the lane or distance, and the clamp.
#define CLKIT_SHFL(T)                                                                             \
    T CLKIT_ANY __shfl_idx(T, int, int); T CLKIT_ANY __shfl_bfly(T, int, int);                        \
    T CLKIT_ANY __shfl_up(T, int, int); T CLKIT_ANY __shfl_down(T, int, int);
CLKIT_SHFL(int) CLKIT_SHFL(uint) CLKIT_SHFL(float)
