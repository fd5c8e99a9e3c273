// How the fast CPU kernels share out work. A work-item is a thread.
//
// Cores are seldom equally fast: one is an efficiency core, shares its hardware, or wakes late. So
// a thread works through its own share of the jobs from the front, and then steals from the back
// of the others' shares. Every thread has a tally, which is zero before and after a launch.
//
// Under clkit.trace, each thread keeps to its own seat and share, as if all were equally fast. So a
// trace is the same every time, and one of a few work-groups holds only their part of the work.
#pragma once
#include "cpu_builtins.h"

#ifdef CLKIT_TRACING
#define TRACED 1
#else
#define TRACED 0
#endif

// One of `parts` shares of `count` things. Shares differ by one at most.
typedef struct { int first, end; } Share;

static inline Share share(int count, int part, int parts)
{
    return (Share){(long)count * part / parts, (long)count * (part + 1) / parts};
}

// A tally has a pair of cache lines to itself, or else the cores would fight over them.
enum { CLAIMED, STOLEN, FINISHED, TAKEN, HOLDER, TALLY = 32 };

// `visited` counts the shares that this thread has found empty, and `done` its own jobs.
typedef struct { int count, seat, visited, done; } Jobs;

// A driver gives a work-item to whichever core asks first. A core that comes back to the same seat
// finds that seat's data and scratch memory in its cache. Its stack's address tells it apart.
#define take_seat(count, tallies) find_seat(get_global_id(0), count, tallies)

static inline Jobs find_seat(int seat, int count, volatile global int *tallies)
{
    if (TRACED) return (Jobs){count, seat};
    const int threads = get_global_size(0), name = (size_t)&count >> 12;
    for (int i = 0; i < threads; i++)
        if (atomic_or(tallies + i * TALLY + HOLDER, 0) == name) seat = i;
    while (atomic_xchg(tallies + seat * TALLY + TAKEN, 1)) seat = (seat + 1) % threads;
    atomic_xchg(tallies + seat * TALLY + HOLDER, name);
    return (Jobs){count, seat};
}

// Negative when none is left.
static inline int next_job(Jobs *jobs, volatile global int *tallies)
{
    const int threads = get_global_size(0);
    for (; jobs->visited < (TRACED ? 1 : threads); jobs->visited++) {
        const int owner = (jobs->seat + jobs->visited) % threads;
        const Share owned = share(jobs->count, owner, threads);
        if (atomic_inc(tallies + owner * TALLY + CLAIMED) >= owned.end - owned.first) continue;
        if (jobs->visited == 0) return owned.first + jobs->done++;
        return owned.end - 1 - atomic_inc(tallies + owner * TALLY + STOLEN);
    }
    if (atomic_inc(tallies + FINISHED) == threads - 1)
        for (int owner = 0; owner < threads; owner++)
            for (int i = CLAIMED; i <= TAKEN; i++) atomic_xchg(tallies + owner * TALLY + i, 0);
    return -1;
}

// PoCL 3.0 takes Zen 4 for a processor without AVX-512. A function may ask for it all the same, but
// not a kernel. So every helper from here on asks, and a kernel hands its work to a JOB.
#if WIDTH == 16 && defined(CLKIT_HIDDEN_AVX512)
#undef inline
#define inline inline __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq")))
#endif
#define JOB __attribute__((noinline)) static inline
#define ALWAYS_INLINE __attribute__((always_inline)) static inline
