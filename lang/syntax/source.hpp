#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "lang/syntax/fault.hpp"

namespace shoal::lang {

inline constexpr std::size_t maxSourceBytes = std::size_t{4} << 20U;
inline constexpr std::size_t maxNesting = 256;
/// Operators, calls and `else if` deepen the tree without brackets, and every pass over it recurses.
inline constexpr std::size_t maxTreeDepth = 1024;

struct Source {
  std::string name;
  std::string text;
  bool inLibrary = false;
};

/// The main file is the first of the `Sources`.
inline constexpr std::uint32_t mainSource = 0;

/// A range of bytes in one of the `Sources`.
struct Span {
  std::uint32_t file = 0;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  bool operator==(const Span&) const = default;
};

inline bool encloses(Span outer, Span inner) {
  return outer.file == inner.file && outer.begin <= inner.begin && inner.end <= outer.end;
}

/// The texts of one compilation.
class Sources {
 public:
  /// Drops a byte-order mark, so spans count from after it.
  std::uint32_t add(Source source);
  const Source& operator[](std::uint32_t file) const { return files_[file]; }
  std::string_view text(Span span) const;
  /// Each line break, with the indentation after it, becomes one space.
  std::string onOneLine(Span span) const;
  Location locate(Span span) const;
  std::uint32_t size() const { return static_cast<std::uint32_t>(files_.size()); }

 private:
  /// Finds a place without reading its line, which may be as long as the file.
  struct Index {
    explicit Index(const std::string& text);
    std::size_t charactersBetween(std::uint32_t begin, std::uint32_t end) const;

    std::vector<std::uint32_t> lineStarts{0};
    std::vector<std::uint32_t> trailingBytes;  ///< Where the bytes are that go on with a character of UTF-8.
  };

  /// The place of a range of bytes, as far as it lies in its first line.
  Location locateInLine(Span span) const;

  std::deque<Source> files_;
  std::vector<Index> indexes_;
};

}  // namespace shoal::lang
