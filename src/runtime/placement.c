/* A context cannot know what else runs on the machine, so it binds only as far as its size shows
 * that the CPUs in its mask are its own:
 *
 *     threads                  each worker is bound to
 *     up to half the cores     nothing, for several such jobs may be side by side
 *     one for each core        a core
 *     any other number         a memory node, in proportion to the nodes' cores
 *
 * The caller is never bound. A seat is left free for it, and if the kernel moves it to a worker's
 * core, that worker takes the free seat until the caller moves on. */
#include "runtime/placement.h"

#include <hwloc.h>
#include <sched.h>

#include "runtime/runtime.h"

/* Starting hwloc loads its plugins, and takes from 3 to 30 ms. Short jobs never pay that. */
#define DECIDE_AFTER_NS 200000000

static int64_t coarse_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The part of the machine that the workers may use, or NULL. */
static hwloc_topology_t load_topology(const yoke_runtime *runtime) {
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    /* That back end moves the calling thread to every CPU in turn. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_bitmap_t mask = hwloc_bitmap_alloc();
    bool loaded = mask && hwloc_topology_load(topology) == 0 &&
                  hwloc_get_thread_cpubind(topology, runtime->workers[1].thread, mask, 0) == 0 &&
                  hwloc_topology_restrict(topology, mask, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) == 0;
    hwloc_bitmap_free(mask);
    if (loaded)
        return topology;
    hwloc_topology_destroy(topology);
    return NULL;
}

/* The smallest part of the machine that holds both the core and some memory. */
static hwloc_obj_t home_of(hwloc_obj_t core) {
    while (core->memory_arity == 0 && core->parent)
        core = core->parent;
    return core;
}

/* The first core of the memory node that the caller is running on. */
static unsigned first_core(hwloc_topology_t topology, int depth) {
    hwloc_obj_t cpu = hwloc_get_pu_obj_by_os_index(topology, (unsigned)sched_getcpu());
    hwloc_obj_t core =
        cpu ? hwloc_get_obj_inside_cpuset_by_depth(topology, home_of(cpu)->cpuset, depth, 0) : NULL;
    return core ? core->logical_index : 0;
}

/* A refusal costs only speed. */
static void move_worker(const yoke_runtime *runtime, int worker, int seat) {
    hwloc_set_thread_cpubind(runtime->placement.topology, runtime->workers[worker].thread,
                             runtime->workers[seat].seat.cpus, 0);
}

/* Space the workers evenly over the cores, so that each place's workers are consecutive. */
static void assign_seats(yoke_runtime *runtime, int depth, unsigned cores) {
    yoke_placement *placement = &runtime->placement;
    unsigned threads = (unsigned)runtime->threads;
    unsigned first = first_core(placement->topology, depth);
    placement->by_core = threads == cores;
    placement->places = 0;
    hwloc_obj_t last_home = NULL;
    for (unsigned index = 0; index < threads; index++) {
        unsigned position = (first + index * cores / threads) % cores;
        hwloc_obj_t core = hwloc_get_obj_by_depth(placement->topology, depth, position);
        hwloc_obj_t home = home_of(core);
        if (home != last_home)
            placement->place_starts[placement->places++] = (int)index;
        last_home = home;
        yoke_seat *seat = &runtime->workers[index].seat;
        seat->cpus = placement->by_core ? core->cpuset : home->cpuset;
        atomic_store_explicit(&seat->place, placement->places - 1, memory_order_relaxed);
    }
    placement->place_starts[placement->places] = runtime->threads;
}

static void plan(yoke_runtime *runtime) {
    hwloc_topology_t topology = load_topology(runtime);
    if (!topology)
        return;
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    unsigned cores = hwloc_get_nbobjs_by_depth(topology, depth);
    if (cores == 0 || 2 * (unsigned)runtime->threads <= cores) {
        hwloc_topology_destroy(topology);
        return;
    }
    runtime->placement.topology = topology;
    assign_seats(runtime, depth, cores);
}

void yoke_placement_begin(yoke_placement *placement) {
    placement->decided = false;
    placement->due_ns = coarse_clock_ns() + DECIDE_AFTER_NS;
}

int yoke_placement_worker_on(const yoke_runtime *runtime, int cpu) {
    for (int index = 1; runtime->placement.by_core && index < runtime->threads; index++)
        if (hwloc_bitmap_isset(runtime->workers[index].seat.cpus, (unsigned)cpu))
            return index;
    return 0;
}

static void make_way_for_caller(yoke_runtime *runtime) {
    yoke_placement *placement = &runtime->placement;
    int cpu = sched_getcpu();
    if (cpu == placement->caller_cpu)
        return;
    placement->caller_cpu = cpu;
    int displaced = yoke_placement_worker_on(runtime, cpu);
    if (displaced == placement->displaced)
        return;
    if (placement->displaced)
        move_worker(runtime, placement->displaced, placement->displaced);
    if (displaced)
        move_worker(runtime, displaced, 0);
    placement->displaced = displaced;
}

void yoke_placement_decide(yoke_runtime *runtime) {
    yoke_placement *placement = &runtime->placement;
    if (placement->decided || runtime->threads == 1)
        return;
    placement->decided = true;
    /* A forked child has a plan already, and only its threads are new. */
    if (!placement->topology)
        plan(runtime);
    if (!placement->topology)
        return;
    placement->caller_cpu = sched_getcpu();
    placement->displaced = yoke_placement_worker_on(runtime, placement->caller_cpu);
    for (int index = 1; index < runtime->threads; index++)
        move_worker(runtime, index, index == placement->displaced ? 0 : index);
}

void yoke_placement_update(yoke_runtime *runtime) {
    const yoke_placement *placement = &runtime->placement;
    if (placement->decided) {
        if (placement->by_core)
            make_way_for_caller(runtime);
    } else if (runtime->threads > 1 && coarse_clock_ns() >= placement->due_ns) {
        yoke_placement_decide(runtime);
    }
}

void yoke_placement_destroy(yoke_placement *placement) {
    if (placement->topology)
        hwloc_topology_destroy(placement->topology);
}

int yoke_context_places(yoke_context *context) {
    yoke_runtime *runtime = context->runtime;
    if (yoke_pool_current_worker(runtime)->depth == 0 && yoke_pool_prepare(runtime) == YOKE_OK)
        yoke_placement_decide(runtime);
    return runtime->placement.places;
}
