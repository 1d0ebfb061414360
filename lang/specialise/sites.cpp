#include "lang/specialise/sites.hpp"

#include <utility>

#include <fmt/core.h>

namespace shoal::lang {

vm::SiteId Sites::add(const Site& site) {
  if (sites_.empty() || sites_.back() != site) sites_.push_back(site);
  return static_cast<vm::SiteId>(sites_.size() - 1);
}

Diagnostic Sites::at(vm::SiteId site, std::string message) const {
  Diagnostic diagnostic{.message = std::move(message), .location = locate(sites_[site].span)};
  Span inner = sites_[site].span;
  for (site = sites_[site].caller; site != noSite; site = sites_[site].caller) {
    const Site& call = sites_[site];
    const bool isLambda = call.callee.begin == call.callee.end;
    // The lambda in `rep(0) { … }` is called where it is written, which needs no saying.
    if (encloses(call.span, std::exchange(inner, call.span)) && isLambda) continue;
    diagnostic.notes.push_back(
        {isLambda ? "in the function called here" : fmt::format("in this call of `{}`", sources_->text(call.callee)),
         locate(call.span)});
  }
  return diagnostic;
}

}  // namespace shoal::lang
