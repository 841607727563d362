/* Which devices a context uses: those that were named, all of them, or for "auto" the real
 * accelerators, whose drivers are left unloaded until a job is long enough to repay that. */
#include <stdlib.h>
#include <string.h>

#include "base/variable.h"
#include "device/hardware.h"
#include "device/registry.h"

/* How long a job must take the CPU before an accelerator might shorten it. Loading CUDA's driver
 * and making a context takes a few hundred ms; on an open device a copy each way and a launch
 * take some tens of microseconds. */
#define SECONDS_TO_LOAD 0.4
#define SECONDS_TO_OPEN 0.2
#define SECONDS_TO_USE 1e-4

static void choose(yoke_registry *registry, yoke_device *device) {
    for (int i = 0; i < registry->selection.count; i++)
        if (registry->chosen[i] == device)
            return;
    registry->chosen[registry->selection.count++] = device;
}

/* "cuda" stands for every device of that kind. */
static yoke_status choose_by_name(yoke_context *context, const char *name) {
    yoke_registry *registry = context->devices;
    yoke_family_id id = yoke_family_of(name);
    if (yoke_is_word(name, "cpu")) {
        registry->selection.cpu = true;
        return YOKE_OK;
    }
    if (yoke_is_word(name, "auto") || yoke_is_word(name, "all"))
        return yoke_fail(context, YOKE_ERR_DEVICE, "'%s' cannot be part of a list of devices",
                         name);
    if (id < YOKE_FAMILY_COUNT && !strchr(name, ':')) {
        const yoke_family *family = NULL;
        YOKE_TRY(yoke_family_load(context, id, &family));
        for (int i = 0; i < family->count; i++)
            if (!family->devices[i].books->hidden)
                choose(registry, &family->devices[i]);
        if (family->count > 0)
            return YOKE_OK;
    }
    yoke_device *device = NULL;
    YOKE_TRY(yoke_device_find(context, name, &device));
    choose(registry, device);
    return YOKE_OK;
}

/* Copy the next name without the blanks around it, and return its end in the list. */
static const char *take_name(const char *list, char *name, size_t size) {
    list += strspn(list, " \t");
    const char *end = list + strcspn(list, ",");
    size_t length = (size_t)(end - list);
    while (length > 0 && strchr(" \t", list[length - 1]))
        length--;
    snprintf(name, size, "%.*s", (int)(length < size ? length : size), list);
    return end;
}

static yoke_status read_list(yoke_context *context, const char *list) {
    yoke_registry *registry = context->devices;
    char name[64];
    bool alone = !*take_name(list, name, sizeof name);
    if (alone && (yoke_is_word(name, "auto") || yoke_is_word(name, "all"))) {
        registry->choice = yoke_is_word(name, "all") ? YOKE_CHOICE_ALL : YOKE_CHOICE_AUTO;
        return YOKE_OK;
    }
    registry->choice = YOKE_CHOICE_NAMED;
    registry->selected = true;
    do {
        list = take_name(list, name, sizeof name);
        YOKE_TRY(choose_by_name(context, name));
    } while (*list++);
    return YOKE_OK;
}

static yoke_status read_memory_cap(yoke_context *context, int64_t asked) {
    if (asked < 0)
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "device_memory_bytes is %lld; use a size, or 0 for all that is free",
                         (long long)asked);
    context->devices->memory_cap = asked;
    const char *text = asked == 0 ? yoke_setting(context, "YOKE_DEVICE_MEMORY") : NULL;
    if (text && !yoke_parse_bytes(text, &context->devices->memory_cap))
        return yoke_fail(context, YOKE_ERR_ARGUMENT,
                         "YOKE_DEVICE_MEMORY is '%.60s'; use a size such as 512M or 2GiB", text);
    return YOKE_OK;
}

yoke_status yoke_selection_start(yoke_context *context, const yoke_context_options *options) {
    context->devices->selection.accelerators = context->devices->chosen;
    YOKE_TRY(read_memory_cap(context, options->device_memory_bytes));
    bool given = options->devices && *options->devices;
    const char *list = given ? options->devices : yoke_setting(context, "YOKE_DEVICES");
    yoke_status status = list ? read_list(context, list) : YOKE_OK;
    if (status != YOKE_ERR_DEVICE)
        return status;
    return yoke_fail(context, YOKE_ERR_ARGUMENT, "%s%s",
                     given ? "" : "YOKE_DEVICES: ", context->error);
}

static yoke_status choose_from_every_family(yoke_context *context) {
    yoke_registry *registry = context->devices;
    bool automatic = registry->choice == YOKE_CHOICE_AUTO;
    for (yoke_family_id id = YOKE_FAMILY_CPU + 1; id < YOKE_FAMILY_COUNT; id++) {
        /* Loading OpenCL's drivers is slow even where they offer nothing but the CPU. */
        if (id == YOKE_FAMILY_OPENCL && automatic &&
            !yoke_hardware_may_accelerate("", registry->families[YOKE_FAMILY_CUDA].count > 0))
            continue;
        const yoke_family *family = NULL;
        YOKE_TRY(yoke_family_load(context, id, &family));
        for (int i = 0; i < family->count; i++) {
            yoke_device *device = &family->devices[i];
            if (!device->books->hidden && !device->books->repeated &&
                !(automatic && device->is_host))
                choose(registry, device);
        }
    }
    registry->selection.cpu = true;
    registry->selection.automatic = automatic;
    registry->selected = true;
    return YOKE_OK;
}

yoke_status yoke_devices_select(yoke_context *context, yoke_selection *out) {
    yoke_registry *registry = context->devices;
    if (!registry->selected)
        YOKE_TRY(choose_from_every_family(context));
    *out = registry->selection;
    /* A forked child carries on with the CPU, unless it was told to use more. */
    if (out->automatic && out->count > 0 && yoke_device_is_inherited(out->accelerators[0]))
        out->count = 0;
    return YOKE_OK;
}

bool yoke_devices_worth_a_look(yoke_context *context, double cpu_seconds) {
    const yoke_registry *registry = context->devices;
    if (registry->selected && registry->selection.count == 0)
        return false;
    if (registry->choice != YOKE_CHOICE_AUTO || context->simulation)
        return true;
    if (cpu_seconds < SECONDS_TO_USE)
        return false;
    if (registry->accelerator_is_open)
        return true;
    return cpu_seconds >= (registry->selected ? SECONDS_TO_OPEN : SECONDS_TO_LOAD);
}
