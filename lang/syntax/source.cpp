#include "lang/syntax/source.hpp"

#include <algorithm>
#include <utility>

#include "io/files.hpp"

namespace shoal::lang {

Sources::Index::Index(const std::string& text) {
  for (std::uint32_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n')) lineStarts.push_back(at + 1);
    if ((static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U) trailingBytes.push_back(at);
  }
}

std::size_t Sources::Index::charactersBetween(std::uint32_t begin, std::uint32_t end) const {
  const auto trailing = std::ranges::lower_bound(trailingBytes, end) - std::ranges::lower_bound(trailingBytes, begin);
  return end - begin - static_cast<std::size_t>(trailing);
}

std::uint32_t Sources::add(Source source) {
  constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
  if (source.text.starts_with(byteOrderMark)) source.text.erase(0, byteOrderMark.size());
  indexes_.emplace_back(source.text);
  files_.push_back(std::move(source));
  return static_cast<std::uint32_t>(files_.size() - 1);
}

std::string_view Sources::text(Span span) const {
  return std::string_view(files_[span.file].text).substr(span.begin, span.end - span.begin);
}

std::string Sources::onOneLine(Span span) const {
  std::string_view rest = text(span);
  std::string line;
  for (std::size_t end = rest.find_first_of("\r\n"); end != rest.npos; end = rest.find_first_of("\r\n")) {
    line.append(rest.substr(0, end)).push_back(' ');
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n", end), rest.size()));
  }
  return line.append(rest);
}

Location Sources::locateInLine(Span span) const {
  const Source& source = files_[span.file];
  const Index& index = indexes_[span.file];
  const auto next = std::ranges::upper_bound(index.lineStarts, span.begin);
  const std::uint32_t start = *(next - 1);
  std::string_view line =
      std::string_view(source.text).substr(start, next == index.lineStarts.end() ? SIZE_MAX : *next - start);
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  const std::uint32_t lineEnd = start + static_cast<std::uint32_t>(line.size());
  const std::uint32_t begin = std::min(span.begin, lineEnd);
  return {.file = source.name,
          .line = static_cast<std::size_t>(next - index.lineStarts.begin()),
          .column = index.charactersBetween(start, begin) + 1,
          .length = std::max<std::size_t>(1, index.charactersBetween(begin, std::clamp(span.end, begin, lineEnd))),
          .sourceLine = std::string(line.size() <= io::maxShownLineBytes ? line : "")};
}

Location Sources::locate(Span span) const {
  Location location = locateInLine(span);
  const Location end = locateInLine({span.file, span.end, span.end});
  location.endLine = end.line;
  location.endColumn = end.column;
  return location;
}

}  // namespace shoal::lang
