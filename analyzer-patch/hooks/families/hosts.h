#pragma once

#include "../core/text.h"

/* Spells a sockaddr as name:port if a rule made up its address, and returns whether one did. */
bool host_forged_address(Text text, const void *address);

/* Whether that is how the peer's name came about. */
bool host_is_forged(const WCHAR *peer);
