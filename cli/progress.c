/* The time left assumes that a stage keeps the pace it has had so far. */
#include "progress.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "text.h"

#define SECONDS_BETWEEN_DRAWS 0.2

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void add_time_left(cli_text *line, double seconds) {
    if (seconds < 100)
        cli_text_add(line, ", %.0f s left", seconds < 1 ? 1 : seconds);
    else if (seconds < 6000)
        cli_text_add(line, ", %.0f min left", seconds / 60);
    else
        cli_text_add(line, ", %.1f h left", seconds / 3600);
}

static void draw(cli_progress *progress, double time) {
    cli_text line = {0};
    cli_text_add(&line, "%s: %d%%", progress->stage, (int)(100 * progress->fraction_done));
    double gained = progress->fraction_done - progress->stage_start;
    if (gained > 0 && progress->fraction_done < 1)
        add_time_left(&line,
                      (time - progress->stage_time) * (1 - progress->fraction_done) / gained);
    /* Spaces erase a longer line on any terminal, with no need for escape codes. */
    fprintf(stderr, "\r%-*s", progress->drawn_width, line.chars);
    progress->drawn_width = (int)line.length;
    progress->drawn_time = time;
}

void cli_progress_update(cli_progress *progress, const char *stage, double fraction_done) {
    double time = now();
    if (progress->drawn_time == 0)
        progress->drawn_time = time;
    bool same_stage = strncmp(stage, progress->stage, sizeof progress->stage - 1) == 0;
    if (!same_stage || fraction_done < progress->fraction_done) {
        snprintf(progress->stage, sizeof progress->stage, "%s", stage);
        progress->stage_time = time;
        progress->stage_start = fraction_done;
    }
    progress->fraction_done = fraction_done;
    if (time - progress->drawn_time >= SECONDS_BETWEEN_DRAWS)
        draw(progress, time);
}

void cli_progress_clear(cli_progress *progress) {
    if (progress->drawn_width)
        fprintf(stderr, "\r%*s\r", progress->drawn_width, "");
    progress->drawn_width = 0;
}
