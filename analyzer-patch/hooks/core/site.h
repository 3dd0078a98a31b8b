/* Names for places in the sample that are the same in every run. */
#pragma once

#include "nt.h"
#include "trial.h"

Site site_at(const BYTE *address);

static inline bool site_equal(Site left, Site right)
{
    return left.kind == right.kind && left.id == right.id && left.offset == right.offset;
}
