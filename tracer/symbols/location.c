/* A LOC: symbol[+offset], file:line or 0xADDRESS, after an optional OBJECT: */
#include "debug_info.h"
#include "function_index.h"
#include "match.h"
#include "pattern.h"
#include "tracer/decode.h"

#include <inttypes.h>

enum { DECIMAL = 10, HEXADECIMAL = 16 };

#define LOCATION_FORMS "write symbol, symbol+offset, file:line or 0xADDRESS"

enum location_kind { LOCATION_SYMBOL, LOCATION_LINE, LOCATION_ADDRESS };

struct location {
    enum location_kind kind;
    size_t name_length; /* of the symbol or file, with which the text begins */
    uint64_t number;    /* the offset, line or address */
};

static bool has_hexadecimal_prefix(const char *text)
{
    return g_ascii_strncasecmp(text, "0x", 2) == 0;
}

static bool parse_number(const char *text, uint64_t *number)
{
    bool is_hexadecimal = has_hexadecimal_prefix(text);
    return g_ascii_string_to_unsigned(is_hexadecimal ? text + 2 : text,
                                      is_hexadecimal ? HEXADECIMAL : DECIMAL, 0, UINT64_MAX, number,
                                      NULL);
}

/* Each of these returns what is wrong with the text, or NULL. */
static const char *parse_line(const char *text, const char *colon, struct location *location)
{
    *location = (struct location){LOCATION_LINE, (size_t)(colon - text), 0};
    if (!g_ascii_string_to_unsigned(colon + 1, DECIMAL, 1, INT32_MAX, &location->number, NULL))
        return "its line must be a number from 1 up";
    return colon == text ? "it names no file" : NULL;
}

static const char *parse_symbol(const char *text, struct location *location)
{
    *location = (struct location){LOCATION_SYMBOL, strlen(text), 0};
    const char *plus = strrchr(text, '+');
    const char *word = g_strrstr(text, "operator");
    if (plus && !(word && !g_ascii_isdigit(plus[1]))) {
        location->name_length = (size_t)(plus - text);
        if (!parse_number(plus + 1, &location->number))
            return "its offset must be a decimal or 0x number";
    }
    return location->name_length == 0 ? "it names no symbol" : NULL;
}

static const char *parse_location(const char *text, struct location *location)
{
    const char *colon = strrchr(text, ':');
    if (colon && colon[1] && colon[1 + strspn(colon + 1, "0123456789")] == '\0')
        return parse_line(text, colon, location);
    if (!g_ascii_isdigit(text[0]))
        return parse_symbol(text, location);
    *location = (struct location){.kind = LOCATION_ADDRESS};
    if (has_hexadecimal_prefix(text))
        return parse_number(text, &location->number) ? NULL : "its address is not hexadecimal";
    return strchr(text, '+') ? parse_symbol(text, location)
                             : "an address begins with 0x, and a line follows its file";
}

bool location_check(const char *location, GError **error)
{
    /* Only in file:line is the first colon not that of an OBJECT. */
    const char *colon = qualifier_end(location);
    bool is_qualified = colon && (!colon[1] || colon[1 + strspn(colon + 1, "0123456789")]);
    struct location parsed;
    const char *fault = parse_location(is_qualified ? colon + 1 : location, &parsed);
    return !fault || fail(error, "'%s' is not a location: %s; " LOCATION_FORMS, location, fault);
}

/* The last place at or below `address` where an instruction is known to start. */
static object_address known_boundary(struct object *object, object_address address)
{
    struct function function;
    if (object_function_at(object, address, &function)) {
        object_address label = code_symbol_at_or_below(object, address);
        return MAX(function.start, label);
    }
    const struct section *section = image_code_section_at(object->image, address);
    if (section)
        return section->header.sh_addr;
    return object_entry(object) <= address ? object_entry(object) : address;
}

/* The start of the instruction that holds `address`, or of the bytes before it that are none. */
static object_address instruction_around(struct object *object, object_address address)
{
    object_address at = known_boundary(object, address);
    while (at < address) {
        struct span code = object_code_at(object, at);
        const struct instruction_form *form = code.size ? decode(code.bytes, code.size) : NULL;
        if (!form || at + form->length > address)
            break;
        at += form->length;
    }
    return at;
}

bool object_starts_instruction(struct object *object, object_address address)
{
    return object_code_at(object, address).size && instruction_around(object, address) == address;
}

/* A search for one LOC in one object. */
struct search {
    struct object *object;
    const char *text;
    bool is_meant; /* the main program, or the object that the LOC names */
    GArray *addresses;
    GError **error;
};

static bool is_code(const struct object *object, object_address address)
{
    return object_code_at(object, address).size &&
           (object->image->section_count == 0 || image_code_section_at(object->image, address));
}

static bool add_address(struct search *search, object_address address)
{
    struct object *object = search->object;
    if (object->image && !is_code(object, address))
        return fail(search->error,
                    "%s is not in the code of %s; objdump -d lists the addresses that are",
                    search->text, object_name(object));
    object_address start = object->image ? instruction_around(object, address) : address;
    if (start != address)
        return fail(search->error,
                    "%s is inside the instruction at 0x%" PRIx64
                    " of %s; objdump -d shows where instructions start",
                    search->text, start, object_name(object));
    g_array_append_val(search->addresses, address);
    return true;
}

static bool add_symbol(struct search *search, object_address start, bool is_ifunc, uint64_t offset)
{
    if (is_ifunc)
        return fail(search->error,
                    "%s is an IFUNC, whose code is chosen as %s loads; use -f, or name a place in "
                    "its caller",
                    search->text, object_name(search->object));
    return add_address(search, start + offset);
}

static bool add_exact_symbols(struct search *search, const char *name, uint64_t offset)
{
    struct object *object = search->object;
    g_autoptr(GArray) symbols = symbols_named(object, name);
    const struct symbol *data = NULL;
    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        if (object->image && !symbol_is_code(object, symbol))
            data = symbol;
        else if (!add_symbol(search, symbol->address, symbol->type == STT_GNU_IFUNC, offset))
            return false;
    }
    /* Some library's variable of the same name is no reason to stop. */
    if (data && search->is_meant && search->addresses->len == 0)
        return fail(search->error, "%s is data in %s, not code; name a function or a label",
                    search->text, object_name(object));
    return true;
}

static bool add_symbols(struct search *search, const char *name, uint64_t offset)
{
    if (!add_exact_symbols(search, name, offset))
        return false;
    /* An offset is about one function's code, and means nothing in its clones. */
    if (search->addresses->len > 0 && offset != 0)
        return true;
    g_autoptr(GArray) matches = object_match_functions(search->object, name);
    for (guint i = 0; i < matches->len; i++) {
        const struct function_match *match = &g_array_index(matches, struct function_match, i);
        /* A function runs on into its .part, which would make it arrive twice. */
        if (search->addresses->len > 0 && strstr(match->function.name, ".part."))
            continue;
        if (!add_symbol(search, match->function.start, match->is_ifunc, offset))
            return false;
    }
    return true;
}

static bool add_location(struct search *search, const char *text)
{
    struct location location;
    if (parse_location(text, &location))
        return true;
    g_autofree char *name = g_strndup(text, location.name_length);
    if (location.kind == LOCATION_ADDRESS)
        return !search->is_meant || add_address(search, location.number);
    if (location.kind == LOCATION_LINE) {
        add_line_addresses(search->object, name, (uint32_t)location.number, search->addresses);
        return true;
    }
    if (!add_symbols(search, name, location.number))
        return false;
    object_address address = 0;
    return search->addresses->len > 0 || !parse_offset_name(search->object, text, &address) ||
           add_address(search, address);
}

static void sort_without_duplicates(GArray *addresses)
{
    g_array_sort(addresses, compare_addresses);
    object_address *all = (object_address *)addresses->data;
    guint kept = 0;
    for (guint i = 0; i < addresses->len; i++)
        if (kept == 0 || all[kept - 1] != all[i])
            all[kept++] = all[i];
    g_array_set_size(addresses, kept);
}

GArray *object_locate(struct object *object, const char *location, bool is_main_program,
                      GError **error)
{
    if (!location_check(location, error))
        return NULL;
    const char *text = without_own_qualifier(object, location);
    if (text[strspn(text, "0123456789")] == '\0')
        text = location;
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(object_address));
    struct search search = {object, location, is_main_program || text != location, addresses,
                            error};
    if (!add_location(&search, text))
        return NULL;
    sort_without_duplicates(addresses);
    return g_steal_pointer(&addresses);
}
