/* The dense benchmark's cases, and the settings that they run under. */
#ifndef YOKE_BENCH_DENSE_CASES_H
#define YOKE_BENCH_DENSE_CASES_H

#include <yoke/yoke.h>

#include "harness.h"
#include "matrices.h"
#include "peers.h"

/* A peer's routines, as bits so that a target can name the fastest of several. For a complex
 * system the first four stand for zgesv, zcgesv and zcposv. */
typedef enum {
    DGESV = 1 << 0,
    DSGESV = 1 << 1,
    DSPOSV_LOWER = 1 << 2,
    DSPOSV_UPPER = 1 << 3,
    DGESV_DGEMM = 1 << 4, /* with the residual of every column */
    SGEMM = 1 << 5,
} routine;

enum { ROUTINE_COUNT = 6, MOST_SIZES = 64, N_COLUMNS = -1 };

/* For sizes from least to most, the ratio to the fastest of the routines. 0 is no target. */
typedef struct {
    int64_t least;
    int64_t most;
    unsigned routines;
    double must;
    double aim;
} target;

typedef struct {
    yoke_context *context;
    peer_library peers[PEER_COUNT];
    bool no_peers;
    int repeats;
    yoke_precision precision;
    int64_t panel_width;
} settings;

typedef struct bench_case bench_case;
struct bench_case {
    const char *name;
    void (*run)(const settings *chosen, const bench_case *work, int64_t n);
    fill_function fill;
    yoke_field field;
    yoke_order order;
    int64_t right_hand_sides; /* 0 for one, or N_COLUMNS */
    yoke_precision precision;
    int64_t sizes[MOST_SIZES]; /* up to a 0 */
    const target *targets;     /* up to one with no routines */
};

/* Up to one with no name. */
extern const bench_case bench_cases[];

/* fill_kernel(), with a random phase on each point if the matrix is complex. */
void fill_definite_kernel(yoke_matrix a, uint64_t seed);

/* The kinds of case. Each prints its rows for one size. */
void run_solve(const settings *chosen, const bench_case *work, int64_t n);
void run_hpl(const settings *chosen, const bench_case *work, int64_t n);
void run_memory(const settings *chosen, const bench_case *work, int64_t n);
void run_command(const settings *chosen, const bench_case *work, int64_t n);

#endif
