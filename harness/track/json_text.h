// JSON as programs really print it: among other lines, and with numbers that JSON forbids.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace perfrig::harness {

// The objects that start a line and have one of the `fields` at their top. One that never closes
// reaches to the end of the text, so that a parser can say what is wrong with it.
std::vector<std::string_view> json_objects_with(std::string_view text,
                                                std::initializer_list<std::string_view> fields);

// With null for each NaN or infinity that stands bare as a field's value.
std::string with_null_for_non_finite(std::string_view json);

}  // namespace perfrig::harness
