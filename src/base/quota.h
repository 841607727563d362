/* What the machine and the process's control groups allow. */
#ifndef YOKE_BASE_QUOTA_H
#define YOKE_BASE_QUOTA_H

/* root is "" except in tests, which put a made-up /proc and /sys under it. */

/* Bytes that the process can still fill without swapping or being killed. */
double yoke_memory_available(const char *root);

/* The CPU time that the control groups allow, in cores; infinity if they set no quota. */
double yoke_cpu_quota(const char *root);

#endif
