/* One line on standard error that shows a stage, its progress and the time left. */
#ifndef YOKE_CLI_PROGRESS_H
#define YOKE_CLI_PROGRESS_H

/* Zero is the state before any progress. Times are in seconds. */
typedef struct {
    char stage[32];
    double stage_time;  /* when this stage first reported, */
    double stage_start; /* and how much it had done by then */
    double fraction_done;
    double drawn_time; /* at first, that of the first report: a short job shows nothing */
    int drawn_width;
} cli_progress;

void cli_progress_update(cli_progress *progress, const char *stage, double fraction_done);

/* Erase the line, before anything else is printed. */
void cli_progress_clear(cli_progress *progress);

#endif
