#include "harness/util/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST = 96
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits, in any case, with a swap of neighbours as one: the optimal string alignment distance. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] =
                least(least(above[j], row[j - 1]) + 1, above[j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = least(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void plim_nearest_offer(struct plim_nearest *nearest, const char *candidate)
{
    const size_t typed = strlen(nearest->word);
    const size_t known = strlen(candidate);
    if (typed > LONGEST || known > LONGEST)
        return;
    const size_t edits = distance(nearest->word, typed, candidate, known);
    const size_t shared = least(typed, known);
    const bool close = edits <= (known + 1) / 3 ||
                       (shared >= 3 && strncasecmp(nearest->word, candidate, shared) == 0);
    if (close && (nearest->best == NULL || edits < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = edits;
    }
}
