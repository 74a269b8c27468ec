/* Which functions were inlined, and where. */
#include "debug_info.h"
#include "names.h"
#include "pattern.h"

/* Decompressing this much .debug_info, and the rest with it, takes some 50 ms. */
enum { LARGEST_SYSTEM_INFO = 1 << 20, LONGEST_ORIGIN_CHAIN = 8 };

static bool is_function(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

static bool is_namespace(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool may_hold_code(Dwarf_Die *die)
{
    return is_function(die) || is_namespace(die) || dwarf_tag(die) == DW_TAG_lexical_block;
}

/* Looks inside functions elsewhere too: nested ones are their children. */
static bool find_function(Dwarf_Die *parent, object_address address, int depth, Dwarf_Die *found)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end && depth < DEEPEST_SCOPE;
         end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_subprogram && dwarf_haspc(&die, address) > 0) {
            *found = die;
            return true;
        }
        if (may_hold_code(&die) && find_function(&die, address, depth + 1, found))
            return true;
    }
    return false;
}

static bool add_inlined_scopes(Dwarf_Die *parent, object_address address, int depth, GArray *scopes)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end && depth < DEEPEST_SCOPE;
         end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool is_call = tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0;
        if (is_call)
            g_array_append_val(scopes, die);
        if ((is_call || tag == DW_TAG_lexical_block) &&
            (add_inlined_scopes(&die, address, depth + 1, scopes) || is_call))
            return true;
    }
    return false;
}

GArray *scopes_at(struct unit *unit, object_address address)
{
    GArray *scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    if (!unit)
        return scopes;
    Dwarf_Die root = unit_root(unit);
    if ((unit->scope.addr && dwarf_haspc(&unit->scope, address) > 0) ||
        find_function(&root, address, 0, &unit->scope)) {
        g_array_append_val(scopes, unit->scope);
        add_inlined_scopes(&unit->scope, address, 0, scopes);
    }
    return scopes;
}

struct source_line die_source_line(struct object *object, Dwarf_Die *die, unsigned file_attribute,
                                   unsigned line_attribute)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    Dwarf_Word index = 0;
    if (dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &attribute), &line) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &attribute), &index) != 0)
        return (struct source_line){0};

    /* The index is into the table of the unit that holds the attribute, or of its skeleton. */
    struct unit unit = {0};
    Dwarf_Die skeleton;
    uint8_t type = 0;
    Dwarf_Files *files = NULL;
    if (dwarf_cu_info(attribute.cu, NULL, &type, &unit.die, NULL, NULL, NULL, NULL) != 0)
        return (struct source_line){0};
    if (type == DW_UT_split_compile &&
        dwarf_cu_info(attribute.cu, NULL, NULL, NULL, &skeleton, NULL, NULL, NULL) == 0 &&
        skeleton.addr)
        unit.die = skeleton;
    if (dwarf_getsrcfiles(&unit.die, &files, NULL) != 0)
        return (struct source_line){0};
    const char *file = unit_file(object, &unit, dwarf_filesrc(files, index, NULL, NULL));
    return (struct source_line){file, file ? (uint32_t)line : 0};
}

static const char *linkage_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ||
        dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute))
        return dwarf_formstring(&attribute);
    return NULL;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die next;
    for (int i = 0; i < LONGEST_ORIGIN_CHAIN &&
                    (dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
                     dwarf_attr(&die, DW_AT_specification, &attribute)) &&
                    dwarf_formref_die(&attribute, &next);
         i++)
        die = next;
    return die;
}

/* Moves `parent` to its child that is or holds `wanted`. Entries lie in the order of their tree. */
static bool descend_towards(Dwarf_Die *parent, const Dwarf_Die *wanted)
{
    Dwarf_Die die;
    bool found = false;
    for (int end = dwarf_child(parent, &die); !end && die.addr <= wanted->addr;
         end = dwarf_siblingof(&die, &die)) {
        *parent = die;
        found = true;
    }
    return found;
}

/* gcc gives no linkage name to a function that only its own unit can see. */
static char *qualified_name(Dwarf_Die *function)
{
    GString *name = g_string_new(NULL);
    Dwarf_Die declaration = declaration_of(*function);
    Dwarf_Die scope;
    if (dwarf_diecu(&declaration, &scope, NULL, NULL))
        while (descend_towards(&scope, &declaration) && scope.addr != declaration.addr)
            if (is_namespace(&scope) && dwarf_diename(&scope))
                g_string_append_printf(name, "%s::", dwarf_diename(&scope));
    const char *own = dwarf_diename(function);
    return g_string_free(g_string_append(name, own ? own : "??"), FALSE);
}

static const char *function_name(struct object *object, Dwarf_Die *function)
{
    const char *mangled = linkage_name(function);
    g_autofree char *name = mangled ? demangle(mangled, NAME_BARE) : NULL;
    if (!name)
        name = qualified_name(function);
    return object_keep(object, name);
}

static object_address entry_of(Dwarf_Die *copy)
{
    Dwarf_Addr entry = 0;
    Dwarf_Addr base = 0;
    Dwarf_Addr end = 0;
    if (dwarf_entrypc(copy, &entry) != 0)
        dwarf_ranges(copy, 0, &base, &entry, &end);
    return entry;
}

GArray *object_inlined_calls_at(struct object *object, object_address address)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct inlined_call));
    g_autoptr(GArray) scopes = scopes_at(unit_at(object, address), address);
    for (guint i = scopes->len; i-- > 1;) {
        Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, i);
        struct inlined_call call = {
            .name = function_name(object, scope),
            .call_site = die_source_line(object, scope, DW_AT_call_file, DW_AT_call_line),
            .entry = entry_of(scope),
            .instance = dwarf_dieoffset(scope),
        };
        g_array_append_val(calls, call);
    }
    return calls;
}

struct inlining_search {
    const struct pattern *pattern;
    GHashTable *verdicts; /* whether a function matches, by its declaration */
    GArray *entries;      /* takes every copy's; if NULL, the search ends at the first */
};

static bool has_matching_name(const struct pattern *pattern, Dwarf_Die *function)
{
    const char *mangled = linkage_name(function);
    if (mangled)
        return pattern_matches_name(pattern, mangled);
    const char *name = dwarf_diename(function);
    if (!name)
        return false;
    g_autofree char *plain = simplified_name(name, false);
    if (pattern_matches_name(pattern, name) || pattern_matches_name(pattern, plain))
        return true;
    if (!strstr(pattern->typed.literal, "::") || !strstr(pattern->typed.literal, plain))
        return false;
    g_autofree char *qualified = qualified_name(function);
    g_autofree char *qualified_plain = simplified_name(qualified, false);
    return pattern_matches_name(pattern, qualified_plain);
}

static bool matches(const struct inlining_search *search, Dwarf_Die *function)
{
    Dwarf_Die declaration = declaration_of(*function);
    void *verdict = NULL;
    if (!g_hash_table_lookup_extended(search->verdicts, declaration.addr, NULL, &verdict)) {
        verdict = GINT_TO_POINTER(has_matching_name(search->pattern, function));
        g_hash_table_insert(search->verdicts, declaration.addr, verdict);
    }
    return verdict != NULL;
}

static bool has_code(Dwarf_Die *die)
{
    return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

static bool holds_inlined_match(const struct inlining_search *search, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end && depth < DEEPEST_SCOPE;
         end = dwarf_siblingof(&die, &die)) {
        /* What is inlined into a matching function is counted with it, and so is no loss. */
        if (is_function(&die) && has_code(&die) && matches(search, &die)) {
            if (dwarf_tag(&die) != DW_TAG_inlined_subroutine)
                continue;
            if (!search->entries)
                return true;
            object_address entry = entry_of(&die);
            if (object_starts_instruction(search->pattern->object, entry))
                g_array_append_val(search->entries, entry);
        } else if (may_hold_code(&die) && holds_inlined_match(search, &die, depth + 1)) {
            return true;
        }
    }
    return false;
}

static bool is_too_costly(const struct object *object, const struct image *image)
{
    const struct section *info = image_section(image, ".debug_info");
    return image != object->image && image->file.is_mapped && info &&
           (info->header.sh_flags & SHF_COMPRESSED) && info->header.sh_size > LARGEST_SYSTEM_INFO;
}

static bool mentions(struct image *image, const char *text)
{
    return dwarf_section_contains(image, "str", text) ||
           dwarf_section_contains(image, "info", text);
}

static bool may_name(struct image *image, const struct pattern *pattern)
{
    return !pattern->typed.needle || mentions(image, pattern->typed.needle) ||
           (pattern->lower_case.needle && mentions(image, pattern->lower_case.needle)) ||
           image_section(image, ".gnu_debugaltlink") || mentions(image, ".dwo");
}

static bool inlines(const struct pattern *pattern, GArray *entries)
{
    g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
    struct inlining_search search = {pattern, verdicts, entries};
    const GArray *units = units_of(pattern->object);
    for (guint i = 0; i < units->len; i++) {
        Dwarf_Die root = unit_root(&g_array_index(units, struct unit, i));
        if (holds_inlined_match(&search, &root, 0))
            return true;
    }
    return false;
}

static bool search_inlined(struct object *object, const char *pattern, GArray *entries)
{
    struct image *image = dwarf_image(object);
    if (!image || is_too_costly(object, image))
        return false;
    struct pattern *prepared = pattern_new(object, without_own_qualifier(object, pattern));
    bool found = may_name(image, prepared) && inlines(prepared, entries);
    pattern_free(prepared);
    return found;
}

bool object_inlines_function(struct object *object, const char *pattern)
{
    return search_inlined(object, pattern, NULL);
}

GArray *object_inlined_entries(struct object *object, const char *pattern)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(object_address));
    search_inlined(object, pattern, entries);
    return entries;
}
