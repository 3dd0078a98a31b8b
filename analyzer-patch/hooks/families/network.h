#pragma once

#include "../core/text.h"

/* Spells a sockaddr as host:port. Empty for any but IPv4 and IPv6. */
WCHAR *address_text(Text text, const void *address);
