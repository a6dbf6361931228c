#include "reports/json_values.h"

#include "harness/util/memory.h"
#include "harness/util/text.h"

#include <math.h>
#include <stdlib.h>

json_t *plim_json_number(double number)
{
    if (!isfinite(number))
        return NULL;
    const bool whole = number == trunc(number) && fabs(number) < 0x1p63;
    return plim_allocated(whole ? json_integer((json_int_t)number) : json_real(number));
}

json_t *plim_json_text(const char *text)
{
    if (text == NULL)
        return NULL;
    char *printable = plim_text_printable(text);
    json_t *string = plim_allocated(json_string(printable));
    free(printable);
    return string;
}

void plim_json_put(json_t *object, const char *key, json_t *value)
{
    if (value != NULL)
        plim_allocated(json_object_set_new(object, key, value) == 0 ? object : NULL);
}

void plim_json_append(json_t *array, json_t *value)
{
    plim_allocated(json_array_append_new(array, value) == 0 ? array : NULL);
}

void plim_json_print(FILE *out, json_t *document)
{
    char *text = plim_allocated(json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(12)));
    fprintf(out, "%s\n", text);
    free(text);
    json_decref(document);
}
