#pragma once

#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "lang/syntax/source.hpp"
#include "vm/program.hpp"

namespace shoal::lang {

inline constexpr vm::SiteId noSite = std::numeric_limits<vm::SiteId>::max();

/// Places in the source, each with the chain of calls that reaches it.
class Sites final : public vm::SourceMap {
 public:
  struct Site {
    Span span;
    vm::SiteId caller = noSite;
    Span callee;  ///< For a call: the signature of the def, or nothing for a lambda.

    bool operator==(const Site&) const = default;
  };

  explicit Sites(std::shared_ptr<const Sources> sources) : sources_(std::move(sources)) {}

  vm::SiteId add(const Site& site);
  const Site& operator[](vm::SiteId site) const { return sites_[site]; }
  Location locate(Span span) const { return sources_->locate(span); }
  Diagnostic at(vm::SiteId site, std::string message) const override;
  Diagnostic blame(vm::SiteId site, std::string message) const override;
  bool inLibrary(vm::SiteId site) const { return (*sources_)[sites_[site].span.file].inLibrary; }
  const Sources& sources() const { return *sources_; }

 private:
  /// With `whole`, a def is named with its parameters.
  std::string describeCall(const Site& call, bool whole) const;
  void addCallers(vm::SiteId site, bool ownOnly, Diagnostic& diagnostic) const;
  bool isInPrivateDef(vm::SiteId site) const;

  std::shared_ptr<const Sources> sources_;
  std::vector<Site> sites_;
};

}  // namespace shoal::lang
