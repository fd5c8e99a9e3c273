// Many stages in one launch, each of which needs all of the one before. A work-item is a thread.
//
// Between two launches a driver lets its threads sleep, and waking them can take longer than a small
// layer does. Here they stay awake. The jobs of all the stages are numbered in one row:
//
//   stage    │ norm │     product      │ rotate │ …      A thread takes the next number as its
//   job      │  0   │  1   2   3   4   │   5    │        ticket, and starts that job once all the
//                                                        jobs of earlier stages are done.
//
// OpenCL does not promise that work-groups run at the same time, so a barrier among them could wait
// for ever. This cannot: it waits only for tickets that running threads hold. One thread alone does
// every job, as the first does under clkit.trace.
#pragma once
#include "cpu_threads.h"

// In the first three tallies, which are zero before and after a launch.
enum { TICKETS = 0, DONE = TALLY, DEPARTED = 2 * TALLY };

// The present stage's jobs are `first` to `end`.
typedef struct { volatile global int *tallies; int ticket, first, end; } Relay;

#if CLANG_BUILTINS && !TRACED
#define FENCE() __sync_synchronize()
#else
#define FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

#if CLANG_BUILTINS && !TRACED && defined(__x86_64__)
#define REST() __builtin_ia32_pause()
#else
#define REST()
#endif

static inline Relay join_relay(volatile global int *tallies)
{
    return (Relay){tallies, atomic_inc(tallies + TICKETS)};
}

// Its own job in this stage, or a negative number if its ticket is for a later one.
static inline int own_job(const Relay *relay)
{
    return relay->ticket < relay->end ? relay->ticket - relay->first : -1;
}

static inline void begin_stage(Relay *relay, int jobs)
{
    relay->first = relay->end, relay->end += jobs;
}

static inline int await_job(const Relay *relay)
{
    if (own_job(relay) < 0) return -1;
    while (relay->tallies[DONE] < relay->first) REST();
    FENCE();
    return own_job(relay);
}

static inline void finish_job(Relay *relay)
{
    FENCE();
    atomic_inc(relay->tallies + DONE);
    relay->ticket = atomic_inc(relay->tallies + TICKETS);
}

#define EACH_JOB(job, relay) for (int job; (job = await_job(relay)) >= 0; finish_job(relay))
#define STAGE(job, jobs, relay) \
    begin_stage(relay, jobs);   \
    EACH_JOB(job, relay)

static inline void leave_relay(const Relay *relay, int threads)
{
    if (atomic_inc(relay->tallies + DEPARTED) == threads - 1)
        for (int i = TICKETS; i <= DEPARTED; i += TALLY) atomic_xchg(relay->tallies + i, 0);
}
