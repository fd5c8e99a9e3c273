// Many stages in one launch, each of which needs all of the one before.
//
// A launch can cost more than a small layer does: a CPU's threads fall asleep between two, and a GPU
// waits for the host to queue the next. Here the work-groups stay, and the jobs of all the stages
// are numbered in one row:
//
//   stage    │ norm │     product      │ rotate │ …      A work-group takes the next number as its
//   job      │  0   │  1   2   3   4   │   5    │        ticket, and starts that job once all the
//                                                        jobs of earlier stages are done.
//
// OpenCL does not promise that work-groups run at the same time, so a barrier among them could wait
// for ever. This cannot: it waits only for tickets that running groups hold. One group alone does
// every job, as the first does under clkit.trace. Nor does OpenCL 1.2 promise that one group sees
// another's stores, so FENCE is the processor's own instruction.
//
// GROUP: work-items in a group, of which the first takes the tickets. Several mean NVIDIA's GPU.
#pragma once

// Each has a pair of cache lines to itself, and is zero before and after a launch.
enum { TICKETS = 0, DONE = 32, DEPARTED = 64 };

// The present stage's jobs are `first` to `end`. Through `notice`, a group of several learns its ticket.
typedef struct { volatile global int *counters; local int *notice; int ticket, first, end; } Relay;

#if defined(CLKIT_TRACING) || defined(__SPIR__)  // The second is Oclgrind, which has no such fence.
#define RUNNERS 1
#define FENCE()
#else
#define RUNNERS get_num_groups(0)
#if GROUP > 1
#define FENCE() asm volatile("fence.acq_rel.gpu;" : : : "memory")
#else
#define FENCE() __sync_synchronize()
#endif
#endif

// A long wait means that the system has given the awaited thread's core to another program. So this
// one asks Linux for a nap, which frees its own.
static inline void rest(int turns)
{
#if defined(__x86_64__) && !defined(CLKIT_TRACING)
    __builtin_ia32_pause();
#ifdef __linux__
    long nanosleep = 35, length[2] = {0, 20000};
    if (turns > 2000)
        __asm__ volatile("syscall" : "+a"(nanosleep) : "D"(length), "S"(0L) : "rcx", "r11", "memory");
#endif
#endif
}

#define RELAY __attribute__((always_inline)) static inline
#define LEADS (GROUP == 1 || get_local_id(0) == 0)
#if GROUP == 1
#define TOGETHER()
#else
#define TOGETHER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

RELAY void take_ticket(Relay *relay)
{
#if GROUP == 1
    relay->ticket = atomic_inc(relay->counters + TICKETS);
#else
    if (LEADS) *relay->notice = atomic_inc(relay->counters + TICKETS);
    TOGETHER();
    relay->ticket = *relay->notice;
#endif
}

RELAY void begin_stage(Relay *relay, int jobs) { relay->first = relay->end, relay->end += jobs; }

// Its job in this stage, or a negative number if its ticket is for a later one.
RELAY int own_job(const Relay *relay)
{
    return relay->ticket < relay->end ? relay->ticket - relay->first : -1;
}

RELAY void await_earlier_stages(const Relay *relay)
{
    if (LEADS) {
        for (int turns = 0; relay->counters[DONE] < relay->first; turns++) rest(turns);
        FENCE();
    }
    TOGETHER();
}

RELAY void finish_job(Relay *relay)
{
    TOGETHER();
    if (LEADS) {
        FENCE();
        atomic_inc(relay->counters + DONE);
    }
    take_ticket(relay);
}

// A body of EACH_JOB may first do what needs no earlier stage, such as asking for its weights.
#define EACH_JOB(job, jobs, relay) \
    begin_stage(relay, jobs);      \
    for (int job; (job = own_job(relay)) >= 0; finish_job(relay))
#define STAGE(job, jobs, relay) \
    begin_stage(relay, jobs);   \
    for (int job; (job = own_job(relay)) >= 0 && (await_earlier_stages(relay), true); finish_job(relay))

RELAY void leave_relay(const Relay *relay)
{
    if (LEADS && atomic_inc(relay->counters + DEPARTED) == RUNNERS - 1) {
        atomic_xchg(relay->counters + TICKETS, 0);
        atomic_xchg(relay->counters + DONE, 0);
        atomic_xchg(relay->counters + DEPARTED, 0);
    }
}
