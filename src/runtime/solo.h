/* A context for one worker's own use. On it, the body of a loop can run a whole job that would
 * otherwise need the context's thread. */
#ifndef YOKE_RUNTIME_SOLO_H
#define YOKE_RUNTIME_SOLO_H

#include <yoke/context.h>

/* It has one thread, the CPU alone and the parent's kernels. It has no trace and no callbacks, and
 * is not cancelled with its parent. Any thread may call this. NULL if there is no memory. */
yoke_context *yoke_solo_create(const yoke_context *parent);

#endif
