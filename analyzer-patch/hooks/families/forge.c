#include "forge.h"

#include "../core/sys.h"
#include "paths.h"

static NTSTATUS create(HANDLE *handle, const WCHAR *path, ACCESS_MASK access, ULONG disposition, ULONG options)
{
    NtName nt;
    IO_STATUS_BLOCK io;
    return sys_NtCreateFile(handle, access | SYNCHRONIZE, path_to_nt(&nt, path), &io, NULL, FILE_ATTRIBUTE_NORMAL,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, disposition,
                            options | FILE_SYNCHRONOUS_IO_NONALERT, NULL, 0);
}

static bool make_folders(const WCHAR *path, size_t length)
{
    bool made = true;
    for (size_t end = sizeof "C:\\"; end <= length; end++) {
        Text folder = L"";
        HANDLE handle;
        if (end < length && path[end] != '\\')
            continue;
        made = NT_SUCCESS(create(&handle, text_add_counted(folder, path, end), FILE_LIST_DIRECTORY, FILE_OPEN_IF, FILE_DIRECTORY_FILE));
        if (made)
            sys_NtClose(handle);
    }
    return made;
}

/* Until the sample shows otherwise, a name without an extension is taken for a folder's. */
static FileKind likely_kind(const Rule *rule, const WCHAR *path)
{
    bool is_file = rule->family == FAMILY_CONTENTS || path_is_device(path) || text_find(text_leaf(path), '.');
    return is_file ? KIND_FILE : KIND_FOLDER;
}

static const Rule *contents_for(const Rule *rule)
{
    if (rule->family == FAMILY_CONTENTS)
        return rule;
    EACH_RULE(contents, FAMILY_CONTENTS)
        if (rule_is_general(contents) && text_equal(rule_subject(contents), rule_subject(rule)))
            return contents;
    return NULL;
}

/* Returns whether the path is new. */
static bool make(const WCHAR *path, const Rule *rule, FileKind kind)
{
    if (kind == KIND_FOLDER)
        return make_folders(path, text_length(path));

    HANDLE file;
    IO_STATUS_BLOCK io;
    const Rule *contents = contents_for(rule);
    make_folders(path, text_leaf(path) > path ? (size_t)(text_leaf(path) - path - 1) : 0);
    if (!NT_SUCCESS(create(&file, path, GENERIC_WRITE, FILE_CREATE, FILE_NON_DIRECTORY_FILE)))
        return false;
    if (contents)
        sys_NtWriteFile(file, NULL, NULL, NULL, &io, rule_bytes(contents), contents->bytes.size, NULL, NULL);
    sys_NtClose(file);
    return true;
}

/* Swaps a path of ours that is of the wrong kind. */
static void remake(const WCHAR *path, const Rule *rule, FileKind kind)
{
    HANDLE handle;
    const ULONG other_kind = kind == KIND_FILE ? FILE_DIRECTORY_FILE : FILE_NON_DIRECTORY_FILE;
    if (kind == KIND_UNKNOWN || kind == likely_kind(rule, path) || contents_for(rule) ||
        !NT_SUCCESS(create(&handle, path, DELETE, FILE_OPEN, other_kind | FILE_DELETE_ON_CLOSE)))
        return;
    sys_NtClose(handle);
    make(path, rule, kind);
}

static void prepare(const Rule *rule)
{
    const WCHAR *path = rule_subject(rule);
    if (!rule_is_general(rule) || path_is_device(path) || !rule_mark(rule, RULE_PREPARED) || path_exists(path))
        return;
    if (!make(path, rule, likely_kind(rule, path)))
        return;
    rule_mark(rule, RULE_MADE);
    EACH_RULE(twin, FAMILY_FILE)
        if (twin->op == OP_SUCCEED && text_equal(rule_subject(twin), path))
            rule_mark(twin, RULE_MADE);
}

void files_prepare(void)
{
    EACH_RULE(rule, FAMILY_CONTENTS)
        prepare(rule);
    EACH_RULE(rule, FAMILY_FILE)
        if (rule->op == OP_SUCCEED)
            prepare(rule);
}

bool file_is_ours(const Call *call, const WCHAR *path)
{
    return call->origin == ORIGIN_SAMPLE && (text_below(path, home_folder) || text_below(path, decoy_folder));
}

const Rule *file_forger(Call *call, const WCHAR *path)
{
    const Rule *rule = rule_for(call, FAMILY_CONTENTS, path);
    if (!rule)
        rule = rule_for(call, FAMILY_FILE, path);
    return rule && rule->op != OP_FAIL ? rule : NULL;
}

/* A decoy keeps its subject's name, in a folder of its own, so that it can be listed. */
static const WCHAR *decoy(Text decoy_path, const Rule *rule, const WCHAR *path, FileKind kind)
{
    text_add_number(text_join(decoy_path, decoy_folder, L""), rule - trial->rules);
    text_join(decoy_path, decoy_path, path_is_device(path) ? L"device" : text_leaf(path));
    if (!path_exists(decoy_path))
        make(decoy_path, rule, kind ? kind : likely_kind(rule, path));
    return decoy_path;
}

const WCHAR *file_stand_in(Text stand_in, const Rule *forger, const WCHAR *path, FileKind kind)
{
    if (forger->family == FAMILY_FILE && forger->op == OP_RETARGET)
        return text_set(stand_in, rule_text(forger));
    /* It is missing here if it was made in the other view of System32. */
    if (rule_marked(forger, RULE_MADE) && path_exists(path)) {
        remake(path, forger, kind);
        return NULL;
    }
    if (forger->family == FAMILY_FILE && !path_is_device(path) && path_exists(path))
        return NULL;
    return decoy(stand_in, forger, path, kind);
}

const WCHAR *folder_stand_in(Text stand_in, Call *call, const WCHAR *folder)
{
    EACH_RULE(rule, FAMILY_FILE) {
        const WCHAR *path = rule_subject(rule), *rest = text_below(path, folder);
        if (rule->op != OP_SUCCEED || !rest || !*rest || !rule_reaches(rule, call) ||
            path_is_device(folder) || path_exists(folder))
            continue;
        decoy(stand_in, rule, path, KIND_UNKNOWN);
        return text_parent(stand_in, stand_in);
    }
    return NULL;
}
