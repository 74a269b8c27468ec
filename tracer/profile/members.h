/* Parses JSON, but for crowded members, which wait until they are asked for. Jansson takes twenty
 * times the size of their text, and a reader ignores those that it does not know. */
#ifndef PROFILE_MEMBERS_H
#define PROFILE_MEMBERS_H

#include <jansson.h>

/* A NUL must follow the text. */
json_t *members_parse(const char *text, size_t size, json_error_t *cause);
/* As json_object_get. A crowded member that turns out to be damaged is a string. */
json_t *member_of(const json_t *object, const char *name);

#endif
