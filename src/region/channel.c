#include "region/channel.h"

#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/shm.h>
#include <unistd.h>

/* The limit holds a tag, then the id of the settings, then that of the loss. */
enum {
    ID_BITS = 31,
    TAG = 1,
    LOSS_MODE = 0666,
    SETTINGS_MODE = 0600
};

static void *attach(int id, int flags)
{
    void *start = shmat(id, NULL, flags);
    return (intptr_t)start == -1 ? NULL : start;
}

/* Linux lets others attach a removed segment until its last user has gone. */
static void *make_segment(size_t size, int mode, int *id)
{
    *id = shmget(IPC_PRIVATE, size, mode);
    if (*id < 0)
        return NULL;
    void *start = attach(*id, 0);
    shmctl(*id, IPC_RMID, NULL);
    return start;
}

void channel_open(struct region_channel *channel, const string_list *settings)
{
    size_t size = 1;
    VECTOR_EACH (setting, settings)
        size += strlen(*setting) + 1;
    int loss_id, settings_id;
    channel->loss = make_segment(sizeof *channel->loss, LOSS_MODE, &loss_id);
    channel->settings = make_segment(size, SETTINGS_MODE, &settings_id);
    getrlimit64(RLIMIT_LOCKS, &channel->old_limit);
    if (!channel->loss || !channel->settings)
        return;
    char *next = channel->settings;
    VECTOR_EACH (setting, settings)
        next = stpcpy(next, *setting) + 1;
    struct rlimit64 limit = channel->old_limit;
    limit.rlim_cur =
        ((rlim64_t)TAG << ID_BITS | (rlim64_t)settings_id) << ID_BITS | (rlim64_t)loss_id;
    setrlimit64(RLIMIT_LOCKS, &limit);
}

int channel_close(struct region_channel *channel)
{
    int code = channel->loss ? *channel->loss : 0;
    setrlimit64(RLIMIT_LOCKS, &channel->old_limit);
    shmdt(channel->loss);
    shmdt(channel->settings);
    return code;
}

static int *_Atomic attached_loss;
static int attached_settings_id;

bool channel_attach(void)
{
    struct rlimit64 limit;
    struct shmid_ds status;
    if (attached_loss)
        return true;
    if (getrlimit64(RLIMIT_LOCKS, &limit) || limit.rlim_cur >> 2 * ID_BITS != TAG)
        return false;
    int id = (int)(limit.rlim_cur & INT32_MAX);
    attached_settings_id = (int)(limit.rlim_cur >> ID_BITS & INT32_MAX);
    /* A set-user-ID program must write only where its caller could have written. */
    if (!shmctl(id, IPC_STAT, &status) && status.shm_segsz == sizeof(int) &&
        (status.shm_perm.mode & 0777) == LOSS_MODE)
        attached_loss = attach(id, 0);
    return attached_loss;
}

/* By its first marker, a program may have shut itself in. */
__attribute__((constructor)) static void attach_early(void)
{
    int saved = errno;
    channel_attach();
    errno = saved;
}

void channel_detach(void)
{
    int *loss = atomic_exchange(&attached_loss, NULL);
    if (loss)
        shmdt(loss);
}

const char *channel_setting(struct arena *arena, const char *variable)
{
    struct shmid_ds status;
    if (getauxval(AT_SECURE) || shmctl(attached_settings_id, IPC_STAT, &status) ||
        status.shm_perm.cuid != geteuid())
        return NULL;
    const char *start = attach(attached_settings_id, SHM_RDONLY), *value = NULL;
    if (!start)
        return NULL;
    struct text rest = {start, status.shm_segsz}, setting, name;
    while (text_split(&rest, '\0', &setting))
        if (text_split(&setting, '=', &name) && text_equals(name, variable))
            value = setting.length ? arena_copy(arena, setting.start, setting.length) : NULL;
    shmdt(start);
    return value;
}

void channel_report_loss(int code)
{
    int *loss = atomic_exchange(&attached_loss, NULL);
    if (loss)
        *loss = code;
}
