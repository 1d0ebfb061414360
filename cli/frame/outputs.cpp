#include "cli/frame/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <string_view>

#include "base/text.hpp"
#include "io/usage.hpp"

namespace shoal::cli {
namespace {

/// Other endings, as in `policy.v2` or `loss-0.1`, are only a part of the name.
bool namesFormat(const std::string& extension) {
  constexpr std::string_view formats =
      " .agg .toml .graphml .gml .dot .csv .tsv .json .jsonl .ndjson .geojson .yaml .yml .xml .txt .md .tex"
      " .html .htm .xhtml .svg .svgz .pdf .ps .eps .pgf .tikz .emf .wmf .ai .png .jpg .jpeg .gif .webp .avif .bmp .tif"
      " .tiff .heic .ico .mp4 .webm .doc .docx .odt .rtf .ppt .pptx .xls .xlsx .ods .parquet .feather .arrow .h5 .hdf5"
      " .mat .npy .npz .pkl .pickle .rds .rdata .db .sqlite .pt .pth .onnx .safetensors .gz .bz2 .xz .zst .zip .tar ";
  return formats.find(' ' + extension + ' ') != std::string_view::npos;
}

/// Whether what is written as `format` is also a sound file of the kind that `extension` names.
bool isAlso(std::string_view format, std::string_view extension) {
  if (extension == ".txt") return true;
  if (format == ".svg") return extension == ".xml" || extension == ".html" || extension == ".htm";
  return format == ".json" && (extension == ".yaml" || extension == ".yml");
}

Options::Reader nameInto(std::string& target, std::string wanted, std::function<bool(const std::string&)> accepts) {
  return [&target, wanted = std::move(wanted), accepts = std::move(accepts)](const std::string& text) {
    if (text.empty()) throw io::UsageError("the name is empty");
    const std::string extension = lowerCase(std::filesystem::path(text).extension().string());
    if (!extension.empty() && !accepts(extension)) {
      std::error_code unknown;
      throw io::UsageError(fmt::format("expected a name that ends in {}, found `{}`{}", wanted, text,
                                       std::filesystem::exists(text, unknown) ? ", which would be overwritten" : ""));
    }
    target = text;
  };
}

}  // namespace

Options::Reader outputInto(std::string& target, const std::string& format) {
  return nameInto(target, format, [format](const std::string& extension) {
    return extension == format || !namesFormat(extension) || isAlso(format, extension);
  });
}

Options::Reader reportInto(std::string& target, const std::vector<std::string>& formats) {
  return nameInto(target, fmt::format("{}", fmt::join(formats, " or ")),
                  [formats](const std::string& extension) { return std::ranges::count(formats, extension) > 0; });
}

void declareFormat(Options& options, std::string& format) {
  options.add("--format", "FORMAT", "table (the default), csv, json or none",
              choiceInto(format, {"table", "csv", "json", "none"}));
}

}  // namespace shoal::cli
