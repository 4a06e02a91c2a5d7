/* A loopback HTTP service and its clients.
 *
 *   serve    has one thread, and stalls for 500 ms once in 300 requests. It prints its port, serves until its input
 *            ends, and prints the ns for which it held each request
 *   ask N    the barest client: makes N requests 10 ms apart, and prints the ns that each took
 *
 * With no argument, it is a suite that makes the same request. */
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <tailmark.h>
#include <time.h>
#include <unistd.h>

#define MOST_REQUESTS 100000

static int connection;
static char received[4096];

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
}

static void follow(int events, int file)
{
    epoll_ctl(events, EPOLL_CTL_ADD, file, &(struct epoll_event){EPOLLIN, {.fd = file}});
}

static int serve(void)
{
    static const char reply[] = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
    static long held[MOST_REQUESTS];
    struct sockaddr_in address = loopback(0);
    int listener = socket(AF_INET, SOCK_STREAM, 0), events = epoll_create1(0), count = 0;
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 256) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        return 1;
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    follow(events, listener);
    follow(events, STDIN_FILENO);
    struct epoll_event event;
    while (count < MOST_REQUESTS && epoll_wait(events, &event, 1, -1) == 1 && event.data.fd != STDIN_FILENO) {
        long start = now_ns();
        if (event.data.fd == listener) {
            follow(events, accept(listener, NULL, NULL));
        } else if (read(event.data.fd, received, sizeof received) <= 0) {
            close(event.data.fd);
        } else {
            if (count % 300 == 149)
                nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
            held[count++] = now_ns() - start;
            send(event.data.fd, reply, strlen(reply), MSG_NOSIGNAL);
        }
    }
    for (int i = 0; i < count; i++)
        printf("%ld\n", held[i]);
    return 0;
}

static void get(void *context)
{
    static const char request[] = "GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n";
    received[0] = '\0';
    if (send(connection, request, strlen(request), MSG_NOSIGNAL) > 0)
        recv(connection, received, sizeof received, 0);
}

static const char *check(void *context)
{
    return strncmp(received, "HTTP/1.1 200", 12) == 0 ? NULL : "not status 200";
}

static const char *make_get(TailmarkWork *work)
{
    const char *port = getenv("SERVICE_PORT");
    if (!port || (connection = socket(AF_INET, SOCK_STREAM, 0)) < 0)
        return "needs SERVICE_PORT, and a socket";
    struct sockaddr_in address = loopback((int)strtol(port, NULL, 10));
    *work = (TailmarkWork){.operation = get, .validate = check};
    return connect(connection, (struct sockaddr *)&address, sizeof address) == 0 ? NULL : "cannot connect";
}

static int ask(long count)
{
    if (make_get(&(TailmarkWork){0}))
        return 1;
    for (; count > 0; count--) {
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        long start = now_ns();
        get(NULL);
        printf("%ld\n", now_ns() - start);
    }
    return check(NULL) != NULL;
}

int main(int argc, char **argv)
{
    TailmarkCase cases[] = {{.id = "get", .factory = make_get}};
    if (argc > 2)
        return ask(strtol(argv[2], NULL, 10));
    return argc > 1 ? serve() : tailmark_suite_main(&(TailmarkSuite){.cases = cases, .case_count = 1});
}
