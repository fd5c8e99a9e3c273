// The sum, or the greatest, of one value from each work-item, by folding them in half.
//
//   0 1 2 3 4 5 6 7      Every work-item of the group must call these, and each gets the result.
//   0 1 2 3 ◄──────      GROUP: the work-items in a group, a power of two.
//   0 1 ◄──              `shelf` has room for that many floats, and is free again afterwards.
//   0 ◄
#pragma once

// PoCL 3.0 hands a function that is not inlined the wrong local memory.
#define SHARING __attribute__((always_inline)) static inline

SHARING float group_fold(float own, bool greatest, local float *shelf)
{
    const int item = get_local_id(0);
    shelf[item] = own;
    for (int reach = GROUP / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach) {
            const float mine = shelf[item], theirs = shelf[item + reach];
            shelf[item] = greatest ? fmax(mine, theirs) : mine + theirs;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const float result = shelf[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return result;
}

#define group_sum(own, shelf) group_fold(own, false, shelf)
#define group_max(own, shelf) group_fold(own, true, shelf)

// For the end of a kernel that a whole group may leave early. Without it, PoCL can send work-items
// into a last loop or branch that should skip it.
#define finish_together() barrier(CLK_LOCAL_MEM_FENCE)
