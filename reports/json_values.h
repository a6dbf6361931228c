/* The model's values as jansson's, for the formats that are JSON. */
#ifndef PLIM_REPORTS_JSON_VALUES_H
#define PLIM_REPORTS_JSON_VALUES_H

#include <jansson.h>
#include <stdio.h>

/* Each gives a new reference, or NULL for what is unknown. A whole number becomes an integer. */
json_t *plim_json_number(double number);
json_t *plim_json_text(const char *text);

/* Takes `value`, and leaves the field out if that is NULL. */
void plim_json_put(json_t *object, const char *key, json_t *value);
/* Takes `value`. */
void plim_json_append(json_t *array, json_t *value);
/* Takes `document`. */
void plim_json_print(FILE *out, json_t *document);

#endif
