/* Makes the files that a policy says exist. A general rule's file is really made,
 * which also holds against calls that pass by the hooks. Where that cannot be (a
 * device, a missing drive, a rule for one site), a decoy stands in. */
#pragma once

#include "../core/rules.h"

typedef enum { KIND_UNKNOWN, KIND_FILE, KIND_FOLDER } FileKind;

/* The rule that hides a path or a folder above it, or NULL. */
static inline const Rule *file_hider(Call *call, const WCHAR *path) { return rule_hiding(call, FAMILY_FILE, path); }

/* Our own folders are hidden under every policy. */
bool file_is_ours(const Call *call, const WCHAR *path);

/* The rule by which a path exists, whether on the file or on its contents; or NULL. */
const Rule *file_forger(Call *call, const WCHAR *path);

/* Returns the path to open in the place of a forged one, or NULL to open the path
 * itself. The kind is what the sample takes it for. */
const WCHAR *file_stand_in(Text stand_in, const Rule *forger, const WCHAR *path, FileKind kind);

/* The same for a missing folder above a decoy. */
const WCHAR *folder_stand_in(Text stand_in, Call *call, const WCHAR *folder);
