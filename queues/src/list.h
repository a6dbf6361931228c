/* A circular, doubly linked list of links that are embedded in their owners. */
#ifndef PLIM_QUEUES_LIST_H
#define PLIM_QUEUES_LIST_H

#include <stddef.h>

struct plim_link {
    struct plim_link *prev;
    struct plim_link *next;
};

struct plim_list {
    struct plim_link ends; /* before the first link and after the last */
    size_t count;
};

static inline void plim_list_init(struct plim_list *list)
{
    *list = (struct plim_list){.ends = {&list->ends, &list->ends}};
}

static inline void plim_list_append(struct plim_list *list, struct plim_link *link)
{
    *link = (struct plim_link){.prev = list->ends.prev, .next = &list->ends};
    link->prev->next = link;
    list->ends.prev = link;
    list->count++;
}

static inline void plim_list_remove(struct plim_list *list, struct plim_link *link)
{
    link->prev->next = link->next;
    link->next->prev = link->prev;
    list->count--;
}

/* The link after this one, or NULL. */
static inline struct plim_link *plim_list_next(const struct plim_list *list,
                                               const struct plim_link *link)
{
    return link->next != &list->ends ? link->next : NULL;
}

static inline struct plim_link *plim_list_first(const struct plim_list *list)
{
    return plim_list_next(list, &list->ends);
}

#endif
