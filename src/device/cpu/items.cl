/* How the CPU runs work items. A group is a loop over its items, which the compiler can vectorise,
 * because it sees every use of the variables below.
 *
 * The item that first meets a barrier becomes the group's leader. It starts the later items as
 * fibres, and at each barrier runs every one of them up to that barrier before it goes on. */
static __thread int yoke_x, yoke_y, yoke_z;
static __thread int yoke_width, yoke_height, yoke_depth;
static __thread long yoke_group_x, yoke_group_y, yoke_group_z;
static __thread long yoke_groups_x, yoke_groups_y, yoke_groups_z;
static __thread int yoke_led; /* this group has a leader */

/* A fibre's stack has no guard page, so a frame that might overrun it is refused. */
#ifdef __clang__
#pragma GCC diagnostic error "-Wframe-larger-than"
#else
#pragma GCC diagnostic error "-Wframe-larger-than=65536"
#endif

#define yoke_along(axis, x, y, z) ((axis) == 0 ? (x) : (axis) == 1 ? (y) : (z))
#define yoke_local_id(axis) yoke_along(axis, yoke_x, yoke_y, yoke_z)
#define yoke_local_size(axis) yoke_along(axis, yoke_width, yoke_height, yoke_depth)
#define yoke_group_id(axis) yoke_along(axis, yoke_group_x, yoke_group_y, yoke_group_z)
#define yoke_group_count(axis) yoke_along(axis, yoke_groups_x, yoke_groups_y, yoke_groups_z)

#ifdef __x86_64__
/* The stack pointer, under which lie the registers that a call preserves. */
typedef void *yoke_place;

__attribute__((visibility("hidden"))) void yoke_switch(yoke_place *from, yoke_place *to);
__asm__(".pushsection .text\n.hidden yoke_switch\n.globl yoke_switch\nyoke_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n.popsection");

static void yoke_place_start(yoke_place *place, char *bottom, char *top, void (*start)(void)) {
    void **stack = (void **)top;
    stack[-1] = 0;
    stack[-2] = (void *)start;
    *place = stack - 8;
}
#elif defined(__aarch64__)
typedef void *yoke_place;

#define yoke_each_preserved(verb)                                                                  \
    verb " x19, x20, [sp]\n" verb " x21, x22, [sp, 16]\n" verb " x23, x24, [sp, 32]\n" verb        \
         " x25, x26, [sp, 48]\n" verb " x27, x28, [sp, 64]\n" verb " d8, d9, [sp, 80]\n" verb      \
         " d10, d11, [sp, 96]\n" verb " d12, d13, [sp, 112]\n" verb " d14, d15, [sp, 128]\n" verb  \
         " x29, x30, [sp, 144]\n"

__attribute__((visibility("hidden"))) void yoke_switch(yoke_place *from, yoke_place *to);
/* clang-format off */
__asm__(".pushsection .text\n.balign 4\n.hidden yoke_switch\n.globl yoke_switch\nyoke_switch:\n"
        "sub sp, sp, 160\n" yoke_each_preserved("stp")
        "mov x2, sp; str x2, [x0]; ldr x2, [x1]; mov sp, x2\n"
        yoke_each_preserved("ldp") "add sp, sp, 160; ret\n.popsection");
/* clang-format on */

static void yoke_place_start(yoke_place *place, char *bottom, char *top, void (*start)(void)) {
    void **stack = (void **)top;
    stack[-1] = (void *)start;
    stack[-2] = 0;
    *place = stack - 20;
}
#else
#include <ucontext.h>
typedef ucontext_t yoke_place;
#define yoke_switch swapcontext

static void yoke_place_start(yoke_place *place, char *bottom, char *top, void (*start)(void)) {
    getcontext(place);
    place->uc_stack.ss_sp = bottom;
    place->uc_stack.ss_size = top - bottom;
    makecontext(place, start, 0);
}
#endif

/* It lies at the top of its own stack. */
typedef struct __attribute__((aligned(64))) yoke_fibre {
    yoke_place place;
    struct yoke_fibre *next; /* in a ring of those that have not ended */
    int x, y, z;
} yoke_fibre;

static __thread struct {
    yoke_call *call;
    yoke_fibre *current, *previous;
} yoke_fibres;

static inline void yoke_pass_on(yoke_fibre *from) {
    yoke_fibre *to = yoke_fibres.current = from->next;
    yoke_x = to->x;
    yoke_y = to->y;
    yoke_z = to->z;
    if (to != from)
        yoke_switch(&from->place, &to->place);
}

static void yoke_fibre_main(void) {
    yoke_fibres.call->entry(yoke_fibres.call, 1);
    yoke_fibres.previous->next = yoke_fibres.current->next;
    yoke_pass_on(yoke_fibres.current);
}

static yoke_fibre *yoke_fibre_of(int item) {
    char *bottom = yoke_fibres.call->stacks + (long)item * YOKE_FIBRE_BYTES;
    yoke_fibre *fibre = (yoke_fibre *)(bottom + YOKE_FIBRE_BYTES) - 1;
    fibre->x = item % yoke_width;
    fibre->y = item / yoke_width % yoke_height;
    fibre->z = item / yoke_width / yoke_height;
    yoke_place_start(&fibre->place, bottom, (char *)fibre, yoke_fibre_main);
    return fibre;
}

__attribute__((noinline)) static void yoke_lead(void) {
    /* The symbol survives only if a barrier does, and tells the library to provide stacks. */
    __asm__ volatile(".ifndef yoke_has_barriers\n.globl yoke_has_barriers\n"
                     "yoke_has_barriers:\n.endif");
    int item = (yoke_z * yoke_height + yoke_y) * yoke_width + yoke_x;
    yoke_fibre *last = yoke_fibres.current = yoke_fibre_of(item);
    while (++item < yoke_width * yoke_height * yoke_depth)
        last = last->next = yoke_fibre_of(item);
    last->next = yoke_fibres.current;
    yoke_led = 1;
}

__attribute__((noinline)) static void yoke_barrier(void) {
    if (!yoke_led)
        yoke_lead();
    yoke_pass_on(yoke_fibres.previous = yoke_fibres.current);
}

static inline void yoke_begin_call(yoke_call *call) {
    yoke_fibres.call = call;
    yoke_width = call->group[0];
    yoke_height = call->group[1];
    yoke_depth = call->group[2];
    yoke_groups_x = call->groups[0];
    yoke_groups_y = call->groups[1];
    yoke_groups_z = call->groups[2];
    yoke_group_x = call->first % yoke_groups_x - 1;
    yoke_group_y = call->first / yoke_groups_x % yoke_groups_y;
    yoke_group_z = call->first / yoke_groups_x / yoke_groups_y;
}

static inline void yoke_begin_group(void) {
    yoke_led = 0;
    if (++yoke_group_x < yoke_groups_x)
        return;
    yoke_group_x = 0;
    if (++yoke_group_y < yoke_groups_y)
        return;
    yoke_group_y = 0;
    yoke_group_z++;
}

/* The three parts of an entry. A fibre calls the entry again, to run a single item. */
#define yoke_entry(name) int name(yoke_call *yoke_the_call, int yoke_single)

#define yoke_take(index, ...)                                                                      \
    typedef __VA_ARGS__ yoke_type##index;                                                          \
    if (yoke_the_call->arguments[index].size != sizeof(yoke_type##index))                          \
        return index + 1;                                                                          \
    yoke_type##index yoke_argument##index =                                                        \
        *(yoke_type##index *)yoke_the_call->arguments[index].value

#define yoke_run_items(kernel)                                                                     \
    if (yoke_single) {                                                                             \
        kernel;                                                                                    \
        return 0;                                                                                  \
    }                                                                                              \
    yoke_begin_call(yoke_the_call);                                                                \
    const int yoke_xs = yoke_width, yoke_ys = yoke_height, yoke_zs = yoke_depth;                   \
    for (long yoke_left = yoke_the_call->end - yoke_the_call->first; yoke_left > 0; yoke_left--) { \
        yoke_begin_group();                                                                        \
        for (int yoke_k = 0; yoke_k < yoke_zs && !yoke_led; yoke_k++)                              \
            for (int yoke_j = 0; yoke_j < yoke_ys && !yoke_led; yoke_j++)                          \
                for (int yoke_i = 0; yoke_i < yoke_xs && !yoke_led; yoke_i++) {                    \
                    yoke_x = yoke_i, yoke_y = yoke_j, yoke_z = yoke_k;                             \
                    kernel;                                                                        \
                }                                                                                  \
        while (yoke_led && yoke_fibres.current->next != yoke_fibres.current)                       \
            yoke_barrier();                                                                        \
    }                                                                                              \
    return 0
