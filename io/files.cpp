#include "io/files.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <span>
#include <system_error>

#include "base/file_marks.hpp"
#include "base/text.hpp"
#include "io/descriptor.hpp"
#include "io/file_ledger.hpp"

namespace shoal::io {
namespace {

namespace fs = std::filesystem;

/// The kind of archive that the bytes start like, if any.
std::optional<std::string_view> compressionOf(std::string_view bytes) {
  using Signature = std::pair<std::string_view, std::string_view>;
  for (const auto& [start, kind] :
       {Signature("\x1F\x8B", "gzip"), Signature("PK\x03\x04", "zip"), Signature("BZh", "bzip2"),
        Signature("\xFD\x37zXZ", "xz"), Signature("\x28\xB5\x2F\xFD", "zstd")}) {
    if (bytes.starts_with(start)) return kind;
  }
  return std::nullopt;
}

bool startsWithMark(std::string_view bytes, std::span<const std::uint8_t> mark) {
  return bytes.starts_with(std::string(mark.begin(), mark.end()));
}

std::size_t countCharacters(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }));
}

}  // namespace

std::string readFile(const fs::path& file, std::size_t maxBytes, std::string_view what, const Location& namedAt) {
  std::string bytes = readToReplace(file, maxBytes, what, namedAt);
  FileLedger::ofProcess().addInput(file);
  return bytes;
}

std::string readToReplace(const fs::path& file, std::size_t maxBytes, std::string_view what, const Location& namedAt) {
  const auto cannotRead = [&](int cause) {
    return Error(
        fmt::format("cannot read the {} `{}`: {}", what, file.string(), std::generic_category().message(cause)),
        namedAt);
  };
  const auto tooLarge = [&] {
    return Error(fmt::format("the {} `{}` is larger than the limit of {}", what, file.string(), bytesText(maxBytes)),
                 namedAt);
  };

  const Descriptor input(file, O_RDONLY);
  if (!input.isOpen()) throw cannotRead(errno);
  std::string bytes;
  std::error_code sizeUnknown;
  if (const auto size = fs::file_size(file, sizeUnknown); !sizeUnknown) {
    if (size > maxBytes) throw tooLarge();
    bytes.reserve(size);
  }
  std::string chunk(std::size_t{1} << 16U, '\0');
  while (const auto count = ::read(input.number(), chunk.data(), chunk.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw cannotRead(errno);
    if (bytes.size() + static_cast<std::size_t>(count) > maxBytes) throw tooLarge();
    bytes.append(chunk, 0, static_cast<std::size_t>(count));
  }
  return bytes;
}

std::string decodeText(std::string bytes, const std::string& name) {
  if (utf8::starts_with_bom(bytes)) bytes.erase(0, 3);
  const std::size_t fault = std::min(utf8::find_invalid(bytes), bytes.find('\0'));
  if (fault == std::string::npos) return bytes;
  if (const auto kind = compressionOf(bytes)) {
    throw Error(fmt::format("this is not text: it is compressed with {}", *kind), {.file = name},
                kind == "zip" ? "unpack it; or if it is a spreadsheet, save it as CSV" : "unpack it first");
  }
  if (startsWithMark(bytes, imageMark)) {
    throw Error("this is not text: it is the image of a program", {.file = name},
                "only a device can run an image; give the .agg file here");
  }
  if (startsWithMark(bytes, updateMark)) {
    throw Error("this is not text: it is a signed update", {.file = name},
                "a node takes an update from the folder of its --updates; give the .agg file here");
  }
  Location place = locate(name, bytes, fault);
  place.sourceLine.clear();
  throw Error(fmt::format("this is not UTF-8 text: it has the byte 0x{:02X}", static_cast<unsigned char>(bytes[fault])),
              place, "save the file with the encoding UTF-8, not UTF-16 or a Windows code page");
}

std::string readText(const fs::path& file, std::size_t maxBytes, std::string_view what, const Location& namedAt) {
  return decodeText(readFile(file, maxBytes, what, namedAt), file.string());
}

Location locate(const std::string& name, std::string_view text, std::size_t offset, std::size_t length) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t lineStart = before.find_last_of("\r\n") + 1;
  const std::string_view rest = text.substr(lineStart);
  const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.find('\r')));
  const char lineEnd = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  return {.file = name,
          .line = static_cast<std::size_t>(std::ranges::count(before, lineEnd)) + 1,
          .column = countCharacters(before.substr(lineStart)) + 1,
          .length = std::max<std::size_t>(1, countCharacters(text.substr(before.size(), length))),
          .sourceLine = std::string(line.size() <= maxShownLineBytes ? line : "")};
}

}  // namespace shoal::io
