#include "harness/sources/scrape/tests/server.h"

#include "harness/testing/testing.h"
#include "harness/util/text.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void answer(struct server *server, int connection)
{
    char text[8192] = "";
    for (size_t length = 0; strstr(text, "\r\n\r\n") == NULL;) {
        const ssize_t got = read(connection, text + length, sizeof text - 1 - length);
        if (got <= 0)
            return;
        length += (size_t)got;
    }
    struct plim_text headers;
    struct plim_text body;
    const int status = server->handle(&(struct request){
        text, server->requests++, plim_text_begin(&headers), plim_text_begin(&body)});
    char *header_text = plim_text_end(&headers);
    char *body_text = plim_text_end(&body);
    char *whole =
        plim_format("HTTP/1.1 %d X\r\nConnection: close\r\nContent-Length: %zu\r\n%s\r\n%s", status,
                    strlen(body_text), header_text, body_text);
    send(connection, whole, strlen(whole), MSG_NOSIGNAL);
    free(whole);
    free(header_text);
    free(body_text);
}

static void *serve(void *context)
{
    struct server *server = context;
    for (int connection; (connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        answer(server, connection);
        close(connection);
    }
    return NULL;
}

void server_reserve(struct server *server)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    *server = (struct server){.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    assert_int_equal(bind(server->listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(server->listener, (struct sockaddr *)&address, &size), 0);
    server->port = ntohs(address.sin_port);
}

void server_start(struct server *server, handler *handle)
{
    server_reserve(server);
    server->handle = handle;
    assert_int_equal(listen(server->listener, SOMAXCONN), 0);
    if (handle != NULL)
        assert_int_equal(pthread_create(&server->thread, NULL, serve, server), 0);
}

void server_stop(struct server *server)
{
    shutdown(server->listener, SHUT_RDWR);
    if (server->handle != NULL)
        pthread_join(server->thread, NULL);
    close(server->listener);
}
