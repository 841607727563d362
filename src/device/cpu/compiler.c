/* Running the system's C compiler, without a shell. The text is its standard input. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/context.h"
#include "base/cpu.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/variable.h"
#include "device/cpu/kernels.h"

#define MOST_WORDS 40

static const struct {
    unsigned needs;
    const char *word;
} flags[] = {
    {0, "-std=gnu11"},
    {0, "-O3"},
    {0, "-pipe"},
    {0, "-shared"},
    {0, "-fPIC"},
    {0, "-ffp-contract=off"},
    {0, "-fno-math-errno"},
    {0, "-fno-trapping-math"},
    {0, "-fno-strict-aliasing"},
    {0, "-fsigned-char"}, /* as in OpenCL */
    {0, "-Werror=implicit-function-declaration"},
    {0, "-Werror=incompatible-pointer-types"},
    {0, "-Werror=vla"},
    {0, "-Wframe-larger-than=65536"}, /* a quarter of a fibre's stack */
    {YOKE_CPU_AVX2, "-mavx2"},
    {YOKE_CPU_AVX2, "-mfma"},
    {YOKE_CPU_AVX512, "-mavx512f"},
    {YOKE_CPU_AVX512, "-mavx512bw"},
    {YOKE_CPU_AVX512, "-mavx512dq"},
    {YOKE_CPU_AVX512, "-mavx512vl"},
};

static bool is_program(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

/* Relative folders in PATH are passed over: they would run whatever lies in the current one. */
static bool find_program(const char *name, char path[PATH_MAX], struct stat *status) {
    if (strchr(name, '/')) {
        snprintf(path, PATH_MAX, "%s", name);
        return is_program(path, status);
    }
    const char *folder = yoke_variable("PATH");
    folder = folder ? folder : "/usr/local/bin:/usr/bin:/bin";
    for (size_t length = 0; *folder; folder += length + (folder[length] == ':')) {
        length = strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", (int)length, folder, name);
        if (*folder == '/' && is_program(path, status))
            return true;
    }
    return false;
}

static bool find_compiler(char path[PATH_MAX], struct stat *status) {
    const char *chosen = yoke_variable("YOKE_CC");
    if (chosen)
        return find_program(chosen, path, status);
    return find_program("cc", path, status) || find_program("gcc", path, status) ||
           find_program("clang", path, status);
}

void yoke_cpu_identify(unsigned features, char *text, size_t size) {
    char path[PATH_MAX];
    struct stat compiler;
    if (!find_compiler(path, &compiler))
        compiler = (struct stat){0};
    uint64_t hash = 0;
    for (size_t i = 0; i < YOKE_COUNT(flags); i++)
        if ((features & flags[i].needs) == flags[i].needs)
            hash = yoke_hash(hash, flags[i].word, strlen(flags[i].word));
    struct utsname system = {0};
    uname(&system);
    snprintf(text, size, "%.16s, flags %016llx, compiler %llx.%llx", system.machine,
             (unsigned long long)hash, (unsigned long long)compiler.st_size,
             (unsigned long long)compiler.st_mtime);
}

int yoke_memory_file(const void *bytes, size_t size) {
    int first = memfd_create("yoke", MFD_CLOEXEC);
    if (first < 0)
        return -1;
    /* A program may have closed its standard streams, and the compiler's must not collide. */
    int file = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(first);
    if (file >= 0 && pwrite(file, bytes, size, 0) != (ssize_t)size) {
        close(file);
        return -1;
    }
    return file;
}

static yoke_status fail_with_errno(yoke_fault *fault, const char *action, const char *path) {
    return yoke_fault_set(fault, errno == ENOMEM ? YOKE_ERR_MEMORY : YOKE_ERR_DEVICE,
                          "cannot %s %.500s: %s", action, path, strerror(errno));
}

/* Returns an errno. */
static int spawn(const char *const *words, int input, int log, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    /* It waits for children of its own, and should end with the program at an interrupt. */
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int error = 0;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !error; stream++)
        error = posix_spawn_file_actions_adddup2(&actions, stream == STDIN_FILENO ? input : log,
                                                 stream);
    if (!error)
        error = posix_spawn(child, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static yoke_status report_log(int log, yoke_fault *fault) {
    char text[16384] = "";
    if (pread(log, text, sizeof text - 1, 0) < 0)
        *text = '\0';
    /* Start at the first error's line, past any warnings. */
    const char *start = strstr(text, "error");
    while (start && start > text && start[-1] != '\n')
        start--;
    return yoke_fault_set_log(fault, start ? start : text);
}

static yoke_status run(const char *const *words, int input, int log, const char *output,
                       yoke_fault *fault) {
    pid_t child = 0;
    if ((errno = spawn(words, input, log, &child)))
        return fail_with_errno(fault, "run", words[0]);
    /* A program that reaps its children itself leaves no status, and the output must tell. */
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0 && access(output, R_OK) == 0 ? YOKE_OK : report_log(log, fault);
}

static yoke_status compile_to(const char *compiler, unsigned features, const char *text,
                              const char *output, yoke_fault *fault) {
    const char *words[MOST_WORDS] = {compiler, "-x", "c", "-", "-o", output, "-lm"};
    size_t count = 7;
    for (size_t i = 0; i < YOKE_COUNT(flags); i++)
        if ((features & flags[i].needs) == flags[i].needs)
            words[count++] = flags[i].word;
    int input = yoke_memory_file(text, strlen(text));
    int log = input < 0 ? -1 : yoke_memory_file("", 0);
    yoke_status status = log < 0 ? fail_with_errno(fault, "make a file for", compiler)
                                 : run(words, input, log, output, fault);
    if (log >= 0)
        close(log);
    if (input >= 0)
        close(input);
    return status;
}

static yoke_status read_binary(const char *path, yoke_binary *binary, yoke_fault *fault) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_with_errno(fault, "open", path);
    off_t size = lseek(file, 0, SEEK_END);
    void *data = size < 0 ? NULL : malloc((size_t)size + 1);
    yoke_status status = YOKE_OK;
    if (data && pread(file, data, (size_t)size, 0) == size) {
        *binary = (yoke_binary){data, (size_t)size};
    } else {
        status = fail_with_errno(fault, "read", path);
        free(data);
    }
    close(file);
    return status;
}

yoke_status yoke_cpu_compile(yoke_device *device, const char *name, const char *text,
                             yoke_binary *binary, yoke_fault *fault) {
    (void)name;
    char compiler[PATH_MAX];
    struct stat found;
    if (!find_compiler(compiler, &found)) {
        const char *chosen = yoke_variable("YOKE_CC");
        return yoke_fault_set(fault, YOKE_ERR_DEVICE,
                              "kernels for the CPU need a C compiler, and %.500s was not found; "
                              "YOKE_CC names one",
                              chosen ? chosen : "cc");
    }
    const char *temporary = yoke_variable("TMPDIR");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/yoke-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return fail_with_errno(fault, "make", folder);
    char output[PATH_MAX + 16];
    snprintf(output, sizeof output, "%s/kernels.so", folder);
    unsigned features = device && device->context ? device->context->cpu_features : 0;
    yoke_status status = compile_to(compiler, features, text, output, fault);
    if (status == YOKE_OK)
        status = read_binary(output, binary, fault);
    unlink(output);
    rmdir(folder);
    return status;
}
