/* Which context a call runs on.
 *
 * The process has one context with the workers, the devices and the trace. A call that is small,
 * or that comes while others run, takes a context of its own thread's instead, with no workers. */
#ifndef YOKE_LAPACK_CONTEXTS_H
#define YOKE_LAPACK_CONTEXTS_H

#include <yoke/context.h>

typedef struct {
    yoke_context *context; /* NULL if there is no memory for one */
    bool shared;
    bool counted; /* among the calls that keep a core busy */
    bool traced;
} lapack_lease;

/* May wait for another thread's call to end. */
lapack_lease lapack_lease_take(int64_t n, int64_t right_hand_sides);
void lapack_lease_return(lapack_lease lease);

/* After a failure that the lease's devices or threads caused, move it to a context without them.
 * False if there is no plainer one. */
bool lapack_lease_simplify(lapack_lease *lease, yoke_status failure);

#endif
