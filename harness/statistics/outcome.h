// What a comparison can conclude.
#pragma once

namespace perfrig::harness {

enum class Outcome { kRegressed, kImproved, kUnchanged, kInconclusive };

}  // namespace perfrig::harness
