// Other kernels, one after another, in one launch for a CPU. ops/cpu/relays.py writes the headers:
//
//   functions.h   each kernel as a function of `own_item`, its place in a grid of GRID_0, _1 and _2
//   buffers.h     a parameter for each buffer
//   stages.h      a RUN for each launch
//
// A work-item is a thread, and a job is an equal share of a launch's work-items.
#define GROUP 1
#include "relay.h"

#define get_global_size(axis) (axis == 0 ? GRID_0 : axis == 1 ? GRID_1 : GRID_2)
#define get_global_id(axis) \
    (own_item / (axis == 0 ? 1 : axis == 1 ? GRID_0 : GRID_0 * GRID_1) % get_global_size(axis))
#include "functions.h"

#define RUN(function, items, ...)                                                               \
    STAGE(job, threads, &relay)                                                                 \
        for (int item = items * (long)job / threads; item < items * (job + 1L) / threads; item++) \
            function(item, __VA_ARGS__);

kernel void relay(
#include "buffers.h"
                  volatile global int *counters)
{
    if (get_group_id(0) >= RUNNERS) return;
    const int threads = get_num_groups(0);
    Relay relay = {counters};
    take_ticket(&relay);
#include "stages.h"
    leave_relay(&relay);
}
