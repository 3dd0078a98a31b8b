#pragma once

#include "../core/report.h"

/* Records whether a path exists, unless the sample made it and so knows. */
void file_report(Call *call, const WCHAR *path, bool found, const Rule *rule, bool incidental);

/* Whether this process made the path. */
bool file_is_own_work(const WCHAR *path);
