// The C API's options and programs.

#include <iterator>
#include <string_view>

#include "api/c/boundary.hpp"

// NOLINTBEGIN(google-build-using-namespace): C functions stand outside every namespace.
using namespace shoal;
using namespace shoal::c;
// NOLINTEND(google-build-using-namespace)

namespace {

/// Reads types as `Type::toString` writes them.
class TypeReader {
 public:
  explicit TypeReader(std::string_view text) : text_(text), rest_(text) {}

  Type type(std::size_t depth = 0) {
    if (depth > maxDepth) fail("at most 32 levels");
    if (accept("num")) return Type::num();
    if (accept("bool")) return Type::boolean();
    if (accept("string")) return Type::string();
    if (accept("list of ")) return Type::list(type(depth + 1));
    if (accept("map from ")) {
      Type key = type(depth + 1);
      expect("to ");
      return Type::map(std::move(key), type(depth + 1));
    }
    if (startsRecord()) return record(depth + 1);
    std::vector<Type> parts = bracketed(depth + 1);
    return parts.size() == 1 ? parts.front() : Type::tuple(std::move(parts));
  }

  std::vector<Type> bracketed(std::size_t depth) {
    if (!accept("(")) fail("`num`, `bool`, `string`, `list of`, `map from` or `(`");
    std::vector<Type> parts;
    while (!accept(")")) {
      if (!parts.empty()) expect(",");
      parts.push_back(type(depth));
    }
    return parts;
  }

  void expect(std::string_view word) {
    if (!accept(word)) fail("`" + std::string(word) + "`");
  }

  void finish() {
    skipSpaces();
    if (!rest_.empty()) fail("the end");
  }

 private:
  static constexpr std::size_t maxDepth = 32;

  /// Whether a bracket comes next, and then a `=` before any other bracket or comma.
  bool startsRecord() const {
    const std::size_t next = rest_.find_first_of("=,()", 1);
    return rest_.starts_with('(') && next != std::string_view::npos && rest_[next] == '=';
  }

  Type record(std::size_t depth) {
    std::vector<std::pair<std::string, Type>> components;
    expect("(");
    while (!accept(")")) {
      if (!components.empty()) expect(",");
      skipSpaces();
      const std::string name(rest_.substr(0, rest_.find_first_of(" =,()")));
      if (name.empty()) fail("a name");
      expect(name);
      expect("=");
      components.emplace_back(name, type(depth));
    }
    return Type::record(std::move(components));
  }

  void skipSpaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }

  bool accept(std::string_view word) {
    skipSpaces();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  [[noreturn]] void fail(const std::string& expected) const {
    throw Error("cannot read the type `" + printable(text_) + "`: expected " + expected + " at character " +
                std::to_string(text_.size() - rest_.size() + 1));
  }

  std::string_view text_;
  std::string_view rest_;
};

Value callHost(shoal_function function, void* user, std::span<const Value> arguments) {
  LentValues lent;
  const shoal_value* const* handles = lent.lend(arguments);
  shoal_value* returned = function(user, handles, arguments.size());
  if (returned == nullptr) throw Error("the host's function returned NULL");
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (returned == handles[i]) return arguments[i];
  }
  const std::unique_ptr<shoal_value> owned(&need(returned, "the function's result"));
  return std::move(owned->value);
}

shoal_bounds viewOf(const Bounds& bounds) { return {bounds.low.size(), bounds.low.data(), bounds.high.data()}; }

}  // namespace

shoal_program::Contents c::contentsOf(const Program& program) {
  shoal_program::Contents contents{program};
  for (const Diagnostic& warning : program.warnings()) contents.warnings.push_back({warning, render(warning)});
  for (const auto& [name, hole] : program.info().holes) {
    std::vector<const char*>& observations = contents.observations.emplace_back();
    for (const HoleInfo::Observation& observation : hole.observations) observations.push_back(observation.name.c_str());
    std::vector<const char*>& actions = contents.actions.emplace_back();
    for (const std::string& action : hole.actions) actions.push_back(action.c_str());
  }
  for (const auto& [name, value] : program.info().params) contents.params.push_back({{}, value});
  return contents;
}

shoal_status shoal_options_new(shoal_options** made) {
  return make(made, [] { return CompileOptions(); });
}

void shoal_options_free(shoal_options* options) { release(options); }

shoal_status shoal_options_param(shoal_options* options, const char* name, const shoal_value* value) {
  return guarded([&] { need(options, "options").options.params[needText(name, "name")] = need(value, "value").value; });
}

shoal_status shoal_options_sensor(shoal_options* options, const char* name, const char* type) {
  return guarded([&] {
    TypeReader reader(needText(type, "type"));
    Type read = reader.type();
    reader.finish();
    need(options, "options").options.sensors[needText(name, "name")] = std::move(read);
  });
}

shoal_status shoal_options_function(shoal_options* options, const char* name, const char* signature,
                                    shoal_function function, void* user) {
  return guarded([&] {
    need(function, "function");
    HostFunction host{.name = needText(name, "name")};
    TypeReader reader(needText(signature, "signature"));
    host.parameters = reader.bracketed(0);
    reader.expect("->");
    host.result = reader.type();
    reader.finish();
    host.call = [function, user](std::span<const Value> arguments) { return callHost(function, user, arguments); };
    need(options, "options").options.functions.push_back(std::move(host));
  });
}

shoal_status shoal_options_importer(shoal_options* options, shoal_importer importer, void* user) {
  return guarded([&] {
    need(importer, "importer");
    need(options, "options").options.import = [importer, user](const std::string& path, const std::string& from) {
      const char* text = importer(user, path.c_str(), from.c_str());
      return text != nullptr ? std::optional(SourceFile{path, text}) : std::nullopt;
    };
  });
}

shoal_status shoal_options_dimensions(shoal_options* options, unsigned dimensions) {
  return guarded([&] { need(options, "options").options.dimensions = dimensions; });
}

shoal_status shoal_options_learn(shoal_options* options, const char* hole) {
  return guarded([&] { need(options, "options").options.learnedHoles.emplace_back(needText(hole, "hole")); });
}

shoal_status shoal_program_load(const void* image, size_t size, const shoal_options* options, shoal_program** made) {
  return make(made, [&] {
    std::span<const HostFunction> functions;
    if (options != nullptr) functions = need(options, "options").options.functions;
    return contentsOf(Program::load(needArray(static_cast<const std::uint8_t*>(image), size, "image"), functions));
  });
}

void shoal_program_free(shoal_program* program) { release(program); }

shoal_status shoal_program_warning(const shoal_program* program, size_t index, shoal_diagnostic* warning) {
  return guarded([&] {
    const auto& warnings = need(program, "program").contents.warnings;
    if (index >= warnings.size()) return report(SHOAL_ABSENT, "the program has no further warning");
    need(warning, "warning") = warnings[index].view();
    return SHOAL_OK;
  });
}

shoal_status shoal_program_hole(const shoal_program* program, size_t index, shoal_hole* hole) {
  return guarded([&] {
    const auto& contents = need(program, "program").contents;
    const auto& holes = contents.program.info().holes;
    if (index >= holes.size()) return report(SHOAL_ABSENT, "the program has no further hole");
    const auto& [name, info] = *std::next(holes.begin(), static_cast<std::ptrdiff_t>(index));
    need(hole, "hole") = {.name = name.c_str(),
                          .per_neighbour = info.perNeighbour,
                          .observation_count = info.observations.size(),
                          .observations = contents.observations[index].data(),
                          .action_count = info.actions.size(),
                          .actions = contents.actions[index].data(),
                          .bounds = info.continuous ? viewOf(info.continuous->bounds) : shoal_bounds{}};
    return SHOAL_OK;
  });
}

shoal_status shoal_program_param(const shoal_program* program, size_t index, shoal_param* param) {
  return guarded([&] {
    const auto& contents = need(program, "program").contents;
    const ProgramInfo& info = contents.program.info();
    if (index >= info.params.size()) return report(SHOAL_ABSENT, "the program has no further param");
    const std::string& name = std::next(info.params.begin(), static_cast<std::ptrdiff_t>(index))->first;
    const auto range = info.paramRanges.find(name);
    need(param, "param") = {name.c_str(), &contents.params[index],
                            range != info.paramRanges.end() ? viewOf(range->second) : shoal_bounds{}};
    return SHOAL_OK;
  });
}
