/* A web server on a loopback port of its own, whose answers a test scripts. */
#ifndef PLIM_SOURCES_SCRAPE_TESTS_SERVER_H
#define PLIM_SOURCES_SCRAPE_TESTS_SERVER_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

struct request {
    const char *text; /* the request line and the headers */
    int number;       /* from 0 */
    FILE *headers;    /* of the answer */
    FILE *body;
};

/* Returns the HTTP status. It runs on the server's thread. */
typedef int handler(const struct request *request);

struct server {
    handler *handle;
    int listener;
    int port;
    atomic_int requests;
    pthread_t thread;
};

/* Takes a port, at which connections are refused. */
void server_reserve(struct server *server);
/* With a handler of NULL, connections are made but never answered. */
void server_start(struct server *server, handler *handle);
void server_stop(struct server *server);

#endif
