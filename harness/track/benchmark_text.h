// Google Benchmark's CSV and console table, as the document that its JSON would have been.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace perfrig::harness {

// A row's field that JSON lacks: an object, whose fields name the counters that are rates.
inline constexpr const char* kRateFields = "rate counters";
// A field of the document, if the table has other lines among its rows or after them.
inline constexpr const char* kOtherLines = "other lines";
// Another, if the text ends within what may be a counter's digits.
inline constexpr const char* kEndsInAFigure = "ends in a figure";
// Another: the titles of the CSV's further columns that have a cell which is no number.
inline constexpr const char* kOtherCells = "other cells";

// Nothing for a text of another kind. A row that is cut short is an InputError.
std::optional<nlohmann::json> benchmark_document(std::string_view text, const std::string& origin);

}  // namespace perfrig::harness
