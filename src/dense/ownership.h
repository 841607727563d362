/* Which owner holds a block column. They are dealt round, `interval` at a time, so that every
 * owner keeps a share as the matrix shrinks. On the CPU an owner is a memory node. */
#ifndef YOKE_DENSE_OWNERSHIP_H
#define YOKE_DENSE_OWNERSHIP_H

#include <stdint.h>

typedef struct {
    int owners;
    int64_t interval;
} yoke_ownership;

static inline int yoke_owner(yoke_ownership map, int64_t block) {
    return (int)(block / map.interval % map.owners);
}

/* The place hint for a task on this block column. With one owner there is nothing to prefer. */
static inline int yoke_task_place(yoke_ownership map, int64_t block) {
    return map.owners == 1 ? 0 : 1 + yoke_owner(map, block);
}

/* The end of the run of block columns that were dealt together with this one. */
static inline int64_t yoke_run_end(yoke_ownership map, int64_t block) {
    return (block / map.interval + 1) * map.interval;
}

#endif
