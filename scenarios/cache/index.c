#include "cache/index.h"

#include "support/uid.h"

#include <errno.h>
#include <stdlib.h>

struct bucket {
    uint64_t namespace;
    void *members; /* a set of uids */
    size_t count;
};

static struct bucket *add_bucket(struct index *index, uint64_t namespace)
{
    struct bucket *bucket = malloc(sizeof *bucket);
    if (bucket == NULL)
        return NULL;
    *bucket = (struct bucket){.namespace = namespace};
    if (tsearch(bucket, &index->buckets, uid_compare_structs) != NULL)
        return bucket;
    free(bucket);
    return NULL;
}

int index_add(struct index *index, const struct object *object)
{
    struct bucket *bucket = uid_find_struct(&index->buckets, object->namespace);
    if (bucket == NULL)
        bucket = add_bucket(index, object->namespace);
    if (bucket == NULL)
        return -ENOMEM;
    if (tfind(uid_as_key(object->uid), &bucket->members, uid_compare_keys) != NULL)
        return 0;
    if (tsearch(uid_as_key(object->uid), &bucket->members, uid_compare_keys) == NULL)
        return -ENOMEM;
    bucket->count++;
    return 0;
}

void index_remove(struct index *index, const struct object *object)
{
    struct bucket *bucket = uid_find_struct(&index->buckets, object->namespace);
    if (bucket == NULL ||
        tdelete(uid_as_key(object->uid), &bucket->members, uid_compare_keys) == NULL)
        return;
    if (--bucket->count == 0 && !index->keep_empty_buckets) {
        tdelete(bucket, &index->buckets, uid_compare_structs);
        free(bucket);
    }
}

size_t index_count(const struct index *index, uint64_t namespace)
{
    const struct bucket *bucket = uid_find_struct(&index->buckets, namespace);
    return bucket == NULL ? 0 : bucket->count;
}

static void free_bucket(void *node)
{
    struct bucket *bucket = node;
    tdestroy(bucket->members, uid_keep_key);
    free(bucket);
}

void index_fini(struct index *index)
{
    tdestroy(index->buckets, free_bucket);
}
