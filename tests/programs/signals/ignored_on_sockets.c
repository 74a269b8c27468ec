// On a socket with a timeout, the kernel never restarts a call by itself. An ignored signal must
// still not cut one short: each ends with its timeout's EAGAIN, as it does natively.
// build: -static
// check: -f kernel => calls=1
#include "../raw_call.h"
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

enum { WAIT_MICROSECONDS = 100000 };

static void child_ends_soon(void)
{
    if (fork() == 0) {
        usleep(WAIT_MICROSECONDS / 3);
        _exit(0);
    }
}

#define REQUIRE_TIMEOUT(call) REQUIRE((child_ends_soon(), (call)) == -1 && errno == EAGAIN)

static int with_timeouts(int socket)
{
    struct timeval wait = {0, WAIT_MICROSECONDS};
    REQUIRE(setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait) == 0);
    REQUIRE(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &wait, sizeof wait) == 0);
    return socket;
}

static void connect_to_full_backlog(void)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    struct sockaddr *address = (struct sockaddr *)&name;
    socklen_t size = sizeof name;
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(bind(server, address, sizeof name.sun_family) == 0); // the kernel picks a name
    REQUIRE(getsockname(server, address, &size) == 0 && listen(server, 0) == 0);
    while (connect(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), address, size) == 0)
        continue;
    REQUIRE_TIMEOUT(connect(with_timeouts(socket(AF_UNIX, SOCK_STREAM, 0)), address, size));
}

int main(void)
{
    static char bytes[4096];
    struct iovec buffer = {bytes, sizeof bytes};
    int ends[2], pipe_ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && pipe(pipe_ends) == 0);
    int stuck = with_timeouts(ends[0]);
    while (send(stuck, bytes, sizeof bytes, MSG_DONTWAIT) > 0)
        continue;

    REQUIRE_TIMEOUT(read(stuck, bytes, sizeof bytes));
    REQUIRE_TIMEOUT(preadv2(stuck, &buffer, 1, -1, 0));
    REQUIRE_TIMEOUT(pwritev2(stuck, &buffer, 1, -1, 0));
    REQUIRE_TIMEOUT(sendfile(stuck, open("/proc/self/exe", O_RDONLY), NULL, sizeof bytes));
    REQUIRE_TIMEOUT(splice(stuck, NULL, pipe_ends[1], NULL, sizeof bytes, 0));
    connect_to_full_backlog();
    kernel(1);
}
