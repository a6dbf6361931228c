#include "harness/sources/scrape/secrets.h"

#include "harness/util/infile.h"
#include "harness/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define BLANKS " \t\n"

enum {
    TOKEN_SIZE_LIMIT = 64 << 10,
    SHORTEST_BLOTTED = 8,
};

int plim_token_load(struct plim_token *token, const char *path, struct plim_error *err)
{
    char *text = NULL;
    const int rc = plim_infile_read(path, TOKEN_SIZE_LIMIT, &text, err);
    if (rc < 0)
        return rc;
    const char *start = text + strspn(text, BLANKS);
    if (strncasecmp(start, "Bearer ", strlen("Bearer ")) == 0)
        start += strlen("Bearer ");
    size_t length = 0;
    while (isgraph((unsigned char)start[length]))
        length++;
    const bool alone = length > 0 && start[length + strspn(start + length, BLANKS)] == '\0';
    if (alone) {
        plim_token_fini(token);
        *token = (struct plim_token){path, plim_memdup(start, length)};
    }
    free(text);
    return alone
               ? 0
               : plim_error_set(err, -EINVAL, "%s: it must hold one token and nothing else", path);
}

void plim_token_refresh(struct plim_token *token)
{
    struct stat status;
    struct plim_error ignored;
    if (token->path != NULL && stat(token->path, &status) == 0 && S_ISREG(status.st_mode))
        plim_token_load(token, token->path, &ignored);
}

void plim_token_blot(const struct plim_token *token, char *bytes, size_t size)
{
    const size_t length = token->text != NULL ? strlen(token->text) : 0;
    const char *end = bytes + size;
    for (char *at = bytes; length >= SHORTEST_BLOTTED &&
                           (at = memmem(at, (size_t)(end - at), token->text, length)) != NULL;
         at += length)
        memset(at, '*', length);
}

void plim_token_fini(struct plim_token *token)
{
    free(token->text);
    *token = (struct plim_token){0};
}

/*
 * How much of the `length` bytes after "://" comes before the '@' of the host. A password may
 * wrongly hold a slash, so any '@' counts once a colon has come before the first slash.
 */
static size_t credentials_length(const char *authority, size_t length)
{
    size_t host = strcspn(authority, "/?#");
    host = host < length ? host : length;
    const char *at = memrchr(authority, '@', memchr(authority, ':', host) != NULL ? length : host);
    return at != NULL ? (size_t)(at - authority) : 0;
}

/* The length of "NAME=" at `parameter`, if the name suggests a secret; or 0. */
static size_t secret_name_length(const char *parameter)
{
    static const char *const hints[] = {"token", "key", "secret", "pass", "pwd", "auth", "sig"};
    const size_t length = strcspn(parameter, "=&?#" BLANKS);
    char *name = plim_memdup(parameter, length);
    bool secret = false;
    for (size_t i = 0; parameter[length] == '=' && i < PLIM_LEN(hints); i++)
        secret = secret || strcasestr(name, hints[i]) != NULL;
    free(name);
    return secret ? length + 1 : 0;
}

char *plim_redact(const char *text)
{
    /* A URL by itself may lack its scheme, or have a blank in its password; one in a command not.
     */
    const size_t first_word = strcspn(text, BLANKS);
    const bool lone = text[first_word] == '\0' || memchr(text, ':', first_word) != NULL;
    struct plim_text redacted;
    FILE *out = plim_text_begin(&redacted);
    for (const char *at = text; *at != '\0';) {
        const bool at_host = at - text >= 3 && strncmp(at - 3, "://", 3) == 0;
        const bool bare =
            at == text && lone && strstr(text, "://") == NULL && text[strcspn(text, ":@")] == ':';
        size_t hidden = 0;
        if (at_host || bare)
            hidden = credentials_length(at, lone ? strlen(at) : strcspn(at, BLANKS));
        const size_t name = at > text && strchr("?&", at[-1]) != NULL ? secret_name_length(at) : 0;
        if (hidden == 0 && name > 0) {
            at += fwrite(at, 1, name, out);
            hidden = strcspn(at, "&#'\"" BLANKS);
        }
        if (hidden > 0)
            fputs("***", out);
        else if (*at != '\0')
            fputc(*at++, out);
        at += hidden;
    }
    return plim_text_end(&redacted);
}
