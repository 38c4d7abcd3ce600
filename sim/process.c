#include "sim/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "sim/file.h"

void command_add_all(struct command *command, const char *const *words)
{
    for (; *words; words++)
        VEC_PUSH(command->words, *words);
}

static void inherit_environment(struct command *command)
{
    size_t added = command->environment.count;
    for (char **entry = environ; *entry; entry++) {
        bool replaced = false;
        for (size_t i = 0; i < added; i++)
            replaced |= !strncmp(command->environment.at[i], *entry, strcspn(*entry, "=") + 1);
        if (!replaced)
            VEC_PUSH(command->environment, *entry);
    }
    VEC_PUSH(command->environment, NULL);
}

int command_run(struct command *command, struct text *output)
{
    int ends[2] = {-1, -1}, status = 0;
    pid_t child = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (output && !pipe2(ends, O_CLOEXEC)) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    }
    if (command->folder)
        posix_spawn_file_actions_addchdir_np(&actions, command->folder);
    VEC_PUSH(command->words, NULL);
    inherit_environment(command);
    fflush(NULL);
    int error = posix_spawnp(&child, command->words.at[0], &actions, NULL, (char *const *)command->words.at,
                             (char *const *)command->environment.at);
    posix_spawn_file_actions_destroy(&actions);
    VEC_FREE(command->words);
    VEC_FREE(command->environment);
    if (ends[0] >= 0) {
        char chunk[4096];
        close(ends[1]);
        for (ssize_t got; (got = read(ends[0], chunk, sizeof chunk)) > 0 || (got < 0 && errno == EINTR);)
            text_add(output, chunk, (size_t)MAX(got, 0));
        close(ends[0]);
    }
    if (error) {
        errno = error;
        return COMMAND_NOT_STARTED;
    }
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static char *runnable(char *path)
{
    return file_exists(path) && !access(path, X_OK) ? path : NULL;
}

char *program_find(struct arena *arena, const char *name)
{
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        size_t length = strcspn(folder, ":");
        char *path = length ? runnable(arena_printf(arena, "%.*s/%s", (int)length, folder, name)) : NULL;
        if (path)
            return path;
        folder += length + (folder[length] == ':');
    }
    return NULL;
}

char *program_own_folder(struct arena *arena)
{
    static const char marker = 0;
    char self[PATH_MAX];
    Dl_info info;
    bool in_library = dladdr(&marker, &info) && strstr(path_name(info.dli_fname), ".so");
    return realpath(in_library ? info.dli_fname : "/proc/self/exe", self) ? path_beside(arena, self, ".") : NULL;
}

char *program_find_companion(struct arena *arena, const char *name)
{
    static const char marker = 0;
    static const char *const folders[] = {"", "strata/", "../" STRATA_LIBDIR "/strata/"};
    char self[PATH_MAX];
    Dl_info info;
    const char *origins[] = {"/proc/self/exe", dladdr(&marker, &info) ? info.dli_fname : ""};
    for (size_t origin = 0; origin < COUNT(origins); origin++)
        for (size_t i = 0; i < COUNT(folders) && realpath(origins[origin], self); i++) {
            char *path = path_beside(arena, self, arena_printf(arena, "%s%s", folders[i], name));
            if (file_exists(path))
                return path;
        }
    return NULL;
}

unsigned host_core_count(void)
{
    cpu_set_t allowed;
    unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (unsigned)CPU_COUNT(&allowed);
    char line[64] = "", *end;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re"); /* a container's quota and period, or "max" */
    bool has_line = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    double quota = strtod(line, &end), period = strtod(end, NULL);
    return has_line && quota > 0 && period > 0 ? (unsigned)MAX(MIN(quota / period, cores), 1) : cores;
}

double host_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
