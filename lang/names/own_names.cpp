#include "lang/names/own_names.hpp"

#include <algorithm>

namespace shoal::lang {

void OwnNames::bind(const Binding& binding) {
  visible_[binding.name].push_back(bindings_.size());
  bindings_.push_back(binding);
}

void OwnNames::unbindDownTo(std::size_t count) {
  for (; bindings_.size() > count; bindings_.pop_back()) {
    const Binding& binding = bindings_.back();
    if (binding.unusedVal != nullptr && !binding.name.starts_with('_')) unused_.push_back(binding.unusedVal);
    visible_[binding.name].pop_back();
  }
}

bool OwnNames::has(std::string_view name) const {
  const auto found = visible_.find(name);
  return found != visible_.end() && !found->second.empty();
}

const OwnNames::Binding* OwnNames::use(std::string_view name) {
  const auto found = visible_.find(name);
  if (found == visible_.end() || found->second.empty()) return nullptr;
  Binding& binding = bindings_[found->second.back()];
  binding.unusedVal = nullptr;
  return &binding;
}

std::vector<std::string> OwnNames::all() const {
  std::vector<std::string> names;
  names.reserve(bindings_.size());
  for (const Binding& binding : bindings_) names.emplace_back(binding.name);
  std::ranges::reverse(names);
  return names;
}

std::vector<const ast::Pattern*> OwnNames::unused() const {
  std::vector<const ast::Pattern*> vals = unused_;
  std::ranges::sort(vals, {}, [](const ast::Pattern* val) { return val->span.begin; });
  return vals;
}

}  // namespace shoal::lang
