/* Names for addresses, in every way that a program can be linked and stripped. */
#include "symbols_fixture.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

static const char *const link_flags[] = {
    "-pie",
    "-no-pie",
    "-static",
    "-static-pie",
    "-shared -fPIC",
    "-Wl,-z,now",
    "-fcf-protection -Wl,-z,ibtplt",
    "-Wl,-z,noseparate-code",
};

static struct object *build_calls(const char *flags)
{
    shell("gcc -O1 -fno-builtin %s calls.c -o calls", flags);
    return open_object("calls");
}

static void functions_have_their_symbols_bounds(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(link_flags); i++) {
        struct object *object = build_calls(link_flags[i]);
        g_autofree char *size = shell_output("nm -S calls | awk '$4 == \"sum\" {print $2}'");
        object_address start = address_by_nm("calls", "sum");
        struct function function;
        assert_true(object_function_at(object, start + 1, &function));
        assert_string_equal(function.name, "sum");
        assert_int_equal(function.start, start);
        assert_int_equal(function.size, strtoull(size, NULL, 16));
        assert_string_not_equal(name_at(object, start + function.size), "sum");
        assert_string_equal(name_at(object, address_by_nm("calls", "work")), "job");
        assert_string_equal(name_at(object, address_by_nm("calls", "table")), "");
    }
}

/* Where the `number`th call from the end of main goes. */
static object_address call_target(int number)
{
    g_autofree char *target = shell_output(
        "objdump --disassemble=main --no-show-raw-insn calls | grep -E 'call +[0-9a-f]' | "
        "tail -n %d | sed -E 's/.*call +//;q'",
        number);
    return strtoull(target, NULL, 16);
}

static void stubs_are_named_after_their_targets(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(link_flags); i++) {
        struct object *object = build_calls(link_flags[i]);
        bool is_static = strstr(link_flags[i], "static");
        assert_string_equal(name_at(object, call_target(1)), "chosen@plt");
        assert_string_equal(name_at(object, call_target(1) + 7), "chosen@plt");
        assert_string_equal(name_at(object, call_target(2)), is_static ? "puts" : "puts@plt");
        assert_string_equal(name_at(object, call_target(4)), "strlen@plt");
        assert_matches(object, "*@plt", "");
        assert_matches(object, "puts", is_static ? "puts" : "");
    }
}

static void stubs_agree_with_objdump(void **state)
{
    (void)state;
    struct object *object = build_calls("-pie");
    g_autofree char *listing = shell_output("objdump -d calls | sed -nE 's/ <(\\w+@plt)>:/ \\1/p'");
    assert_non_null(strstr(listing, "__cxa_finalize@plt")); /* of .plt.got */
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++)
        assert_string_equal(name_at(object, strtoull(*line, NULL, 16)), strchr(*line, ' ') + 1);
}

static void assert_known_by_offset(struct object *object, object_address start)
{
    g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, object_name(object), start);
    assert_string_equal(name_at(object, start + 2), name);
    assert_matches(object, name, name);
    assert_true(object_has_symbol_in(object, start, start + 1));
    assert_false(object_has_symbol_in(object, start + 1, start + 4));
}

static void stripped_code_is_named_by_its_unwind_entry(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(link_flags); i++) {
        build_calls(link_flags[i]);
        shell("strip calls -o stripped");
        assert_known_by_offset(open_object("stripped"), address_by_nm("calls", "sum"));
    }
}

static void section_headers_are_not_needed(void **state)
{
    (void)state;
    const char *const styles[] = {"-rdynamic -Wl,--hash-style=gnu",
                                  "-rdynamic -Wl,--hash-style=sysv"};
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        build_calls(styles[i]);
        g_autofree char *bytes = NULL;
        size_t size = 0;
        assert_true(g_file_get_contents("calls", &bytes, &size, NULL));
        Elf64_Ehdr *header = (Elf64_Ehdr *)bytes;
        header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
        assert_true(g_file_set_contents("bare", bytes, (gssize)size, NULL));
        struct object *object = open_object("bare");
        assert_string_equal(name_at(object, address_by_nm("calls", "first")), "first");
        assert_string_equal(name_at(object, call_target(2)), "puts@plt");
        assert_known_by_offset(object, address_by_nm("calls", "sum"));
    }
}

static void debug_files_are_found_and_checked(void **state)
{
    (void)state;
    const char *const flags[] = {"-g -Wl,--build-id", "-g -Wl,--build-id=none"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        build_calls(flags[i]);
        object_address sum = address_by_nm("calls", "sum");
        shell("objcopy --only-keep-debug calls calls.debug; strip calls -o linked;"
              "objcopy --add-gnu-debuglink=calls.debug linked");
        struct object *object = open_object("linked");
        assert_string_equal(name_at(object, sum), "sum");
        assert_true(object_has_lines(object));

        shell("gcc -O0 %s calls.c -o calls.debug", flags[i]);
        assert_known_by_offset(open_object("linked"), sum);
    }

    const char *id = object_build_id(build_calls(flags[0]));
    g_autofree char *expected = shell_output("readelf -n calls | awk '/Build ID/ {print $3}'");
    assert_string_equal(id, expected);
    shell("strip calls -o by_id; mkdir -p root/.build-id/%.2s;"
          "objcopy --only-keep-debug calls root/.build-id/%.2s/%s.debug",
          id, id, id + 2);
    g_setenv("OPTALLY_DEBUG_DIRS", "absent:root", TRUE);
    assert_string_equal(name_at(open_object("by_id"), address_by_nm("calls", "sum")), "sum");
    g_unsetenv("OPTALLY_DEBUG_DIRS");
}

static void labels_name_only_code_that_has_no_other_name(void **state)
{
    (void)state;
    static const char *const owners[][2] = {
        {"_start", "_start"},   {"again", "_start"}, {"helper", "helper"},
        {"untyped", "untyped"}, {"inside", "sized"}, {"nested", "nested"},
    };
    shell("gcc -nostdlib -static labels.S -o labels");
    struct object *object = open_object("labels");
    for (size_t i = 0; i < G_N_ELEMENTS(owners); i++) {
        object_address address = 0;
        assert_true(object_find_symbol(object, owners[i][0], &address));
        assert_int_equal(address, address_by_nm("labels", owners[i][0]));
        assert_string_equal(name_at(object, address), owners[i][1]);
        assert_true(object_has_symbol_in(object, address, address + 1));
    }
    assert_string_equal(name_at(object, address_by_nm("labels", "nested") + 1), "sized");
    assert_string_equal(name_at(object, address_by_nm("labels", "nested") + 2), "");
    assert_int_equal(object_entry(object), address_by_nm("labels", "_start"));
}

static void offsets_map_to_addresses(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(link_flags); i++) {
        struct object *object = build_calls(link_flags[i]);
        g_autofree char *load =
            shell_output("readelf -lW calls | awk '/LOAD.*R E/ {print $2, $3}'");
        char *rest = NULL;
        uint64_t offset = strtoull(load, &rest, 16);
        object_address address = 0;
        assert_true(object_address_of_offset(object, offset, &address));
        assert_int_equal(address, strtoull(rest, NULL, 16));
        size_t count = 0;
        assert_int_equal(object_code(object, &count)->address, address);
        assert_int_equal(count, 1);
    }
}

static void the_c_library_shows_public_names(void **state)
{
    (void)state;
    static const char *const names[] = {"malloc", "free", "puts", "open", "strtol", "raise"};
    g_autofree char *path = shell_output("realpath $(gcc -print-file-name=libc.so.6)");
    struct object *object = open_object(path);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *address =
            shell_output("nm -D %s | awk '$3 ~ /^%s@@/ {print $1}'", path, names[i]);
        assert_string_equal(name_at(object, strtoull(address, NULL, 16)), names[i]);
        assert_matches(object, names[i], names[i]);
    }
    assert_matches(object, "memcpy", "memcpy; memcpy");
    g_autoptr(GArray) current = object_match_functions(object, "libc:memcpy@@GLIBC_2.14");
    assert_int_equal(current->len, 1);
    assert_true(g_array_index(current, struct function_match, 0).is_ifunc);
}

static void the_vdso_has_names(void **state)
{
    (void)state;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    struct object *object =
        object_from_image("[vdso]", header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
    assert_matches(object, "vdso:clock_gettime", "clock_gettime");
    assert_matches(object, "[vdso]:__vdso_time", "__vdso_time");
    object_free(object);
}

static void later_lines_of_a_perf_map_win(void **state)
{
    (void)state;
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    shell("printf '1000 100 old\\r\\njunk\\n\\n5000 10\\n0x1040 0x10 JS:*hot a.js:1\\r\\n' > %s",
          path);
    struct object *object = object_for_generated_code(getpid());
    assert_string_equal(name_at(object, 0x103f), "old");
    assert_string_equal(name_at(object, 0x1040), "JS:*hot a.js:1");
    assert_string_equal(name_at(object, 0x1050), "old");
    assert_string_equal(name_at(object, 0x1100), "");
    assert_string_equal(name_at(object, 0x5000), "");
    shell("printf '2000 8 unfinished' >> %s", path);
    assert_string_equal(name_at(object, 0x2000), "unfinished");
    assert_matches(object, "*hot*", "JS:*hot a.js:1");
    object_free(object);
    assert_int_equal(unlink(path), 0);
}

static void data_has_names_and_sizes(void **state)
{
    (void)state;
    struct object *object = build_calls("-pie");
    struct named_range range;
    assert_true(object_symbol_at(object, address_by_nm("calls", "table") + 39, &range));
    assert_string_equal(range.name, "table");
    assert_int_equal(range.size, 10 * sizeof(int));
    assert_false(range.is_code);
    assert_true(object_symbol_at(object, address_by_nm("calls", "sum") + 1, &range));
    assert_true(range.is_code);
    assert_false(object_symbol_at(object, UINT32_MAX, &range));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_have_their_symbols_bounds),
        cmocka_unit_test(stubs_are_named_after_their_targets),
        cmocka_unit_test(stubs_agree_with_objdump),
        cmocka_unit_test(stripped_code_is_named_by_its_unwind_entry),
        cmocka_unit_test(section_headers_are_not_needed),
        cmocka_unit_test(debug_files_are_found_and_checked),
        cmocka_unit_test(labels_name_only_code_that_has_no_other_name),
        cmocka_unit_test(offsets_map_to_addresses),
        cmocka_unit_test(the_c_library_shows_public_names),
        cmocka_unit_test(the_vdso_has_names),
        cmocka_unit_test(later_lines_of_a_perf_map_win),
        cmocka_unit_test(data_has_names_and_sizes),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
