#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <shoal/value.hpp>

namespace shoal::io {

/// The shortest text that reads back as the same num: `3`, `0.1`, `1e+100`, `inf`, `-inf` or `nan`.
std::string numText(double num);
/// For people: `512 B`, `1.5 KiB`, `4 MiB`.
std::string bytesText(std::size_t bytes);

/// Changes the letters A to Z only.
std::string lowerCase(std::string_view text);
/// How many cells of a terminal `text` fills.
std::size_t displayWidth(std::string_view text);

/// Infinities and NaN are the strings `"inf"`, `"-inf"` and `"nan"`.
std::string jsonNum(double num);
/// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string jsonString(std::string_view text);
/// Tuples and lists are arrays, and a map is an array of `[key, value]` pairs.
std::string jsonValue(const Value& value);

/// One cell, quoted if need be. Text that a spreadsheet would run as a formula gets a leading `'`.
std::string csvText(std::string_view text);
/// A num or a bool bare, a string as `csvText`, and anything else as its JSON.
std::string csvValue(const Value& value);

}  // namespace shoal::io
