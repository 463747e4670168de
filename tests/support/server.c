#include "tests/support/server.h"

#include "server/commands.h"
#include "tests/support/waiting.h"

#include <check.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_WORDS = 40,
    LOG_BYTES = 1 << 20
};

static int serve_here(backend_opener *open_device, char **flags, int count)
{
    settings given;
    problem why;
    if (settings_read(&given, flags, &count, &why) != STATUS_OK) return EXIT_USAGE;
    return command_serve(&given, open_device);
}

_Noreturn static void become_server(backend_opener *open_device, const char *flags)
{
    char line[1024];
    snprintf(line, sizeof line, "cornerd serve --port 0 --threads 2 --http-threads 2 %s", flags);
    char *words[MAX_WORDS + 1] = {0};
    int count = 0;
    for (char *rest = line; rest && *rest && count < MAX_WORDS;)
        words[count++] = strsep(&rest, " ");
    if (open_device) exit(serve_here(open_device, words + 2, count - 2));
    const char *binary = getenv("CORNERD_BINARY");
    execv(binary ? binary : "build/cornerd", words);
    perror("cannot run cornerd");
    _exit(EXIT_FAILURE);
}

static bool has_exited(pid_t pid)
{
    siginfo_t change = {0};
    return waitid(P_PID, (id_t)pid, &change, WEXITED | WNOHANG | WNOWAIT) || change.si_pid;
}

test_server server_start_with(backend_opener *open_device, const char *flags)
{
    test_server server = {.log = memfd_create("log", MFD_CLOEXEC)};
    fflush(NULL);
    server.pid = fork();
    if (!server.pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(server.log, STDERR_FILENO);
        become_server(open_device, flags);
    }
    ck_assert_int_gt(server.pid, 0);
    static const char key[] = "\"port\":";
    const char *port = NULL;
    WAIT_UNTIL((port = strstr(server_log(&server), key)) || has_exited(server.pid));
    if (port) server.port = (int)strtol(port + strlen(key), NULL, 10);
    return server;
}

test_server server_start(const char *flags)
{
    return server_start_with(NULL, flags);
}

const char *server_log(const test_server *server)
{
    static char text[LOG_BYTES];
    const ssize_t size = pread(server->log, text, sizeof text - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

double server_metric(const test_server *server, const char *series)
{
    http_reply reply = http_get(server->port, "/metrics");
    ck_assert_msg(reply.status == 200, "no metrics: %.2000s", server_log(server));
    char start[256];
    snprintf(start, sizeof start, "\n%s ", series);
    const char *found = strstr(reply.body, start);
    const double value = found ? strtod(found + strlen(start), NULL) : 0;
    http_free(&reply);
    return value;
}

int server_wait(test_server *server)
{
    int how = 0;
    ck_assert_int_eq(waitpid(server->pid, &how, 0), server->pid);
    return WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);
}

void server_stop(test_server *server)
{
    WAIT_UNTIL(server_metric(server, "cornerd_host_memory_used_bytes") == 0);
    kill(server->pid, SIGTERM);
    const int result = server_wait(server);
    const char *log = server_log(server);
    ck_assert_msg(!result, "exit status %d: %s", result, log + max_size(strlen(log), 3000) - 3000);
    close(server->log);
}
