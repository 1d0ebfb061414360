#include "lang/specialise/identities.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/random.hpp"
#include "lang/syntax/tokens.hpp"

namespace shoal::lang {
namespace {

/// Hashes parts of one file by their tokens, so that spacing and comments do not count.
class HashedFile {
 public:
  explicit HashedFile(const Tokens& tokens) : tokens_(tokens) {
    std::vector<std::uint64_t> outside{0};  // For each open bracket, the names around it.
    std::uint64_t names = 0;
    std::size_t patternEnd = 0;
    for (std::size_t at = 0; at < tokens_.kinds.size(); ++at) {
      const Token token = tokens_.kind(at);
      // A pattern ends with its brackets, and not at the first `=`, since that of a record has some inside.
      if (token == Token::Val)
        patternEnd = (isOpener(tokens_.kind(at + 1)) ? tokens_.extents[at + 1].closer : at + 1) + 1;
      if (at < patternEnd) {
        names = withToken(names, at);
      } else if (isOpener(token)) {
        outside.push_back(names);
      } else if (isCloser(token) || isSeparator(token)) {
        names = outside.back();
        if (isCloser(token)) outside.pop_back();
      }
      names_.push_back(names);
    }
  }

  /// Of the patterns of the `val`s that the span stands in.
  std::uint64_t namesAround(Span span) const { return names_[firstToken(span)]; }

  /// A construct that has state counts whole. Of a call or a scope, the blocks and functions inside do not count, and
  /// nor do the arms of an `if`: the places in those have identities of their own, which an edit beside them spares.
  std::uint64_t code(Span span, bool isInnermost) {
    const auto [known, isNew] = codes_.try_emplace({span.begin, span.end, isInnermost});
    if (!isNew) return known->second;
    const std::size_t first = firstToken(span);
    const std::string_view word = tokens_.text(first);
    const bool isWhole = isInnermost && (word == "rep" || word == "nbr" || word == "share" || word == "exchange");
    if (tokens_.kind(first) == Token::If && tokens_.kind(first + 1) == Token::OpenParen) {
      span.end = tokens_.extents[tokens_.extents[first + 1].closer].end;
    }
    std::uint64_t hash = 0;
    for (std::size_t at = first; tokens_.kind(at) != Token::End && tokens_.extents[at].begin < span.end;) {
      if (!isLayout(at)) hash = withToken(hash, at);
      at = isWhole ? at + 1 : pastBody(at);
    }
    return known->second = hash;
  }

 private:
  std::size_t firstToken(Span span) const {
    const auto found = std::ranges::lower_bound(tokens_.extents, span.begin, {}, &Tokens::Extent::begin);
    auto at = std::min(static_cast<std::size_t>(found - tokens_.extents.begin()), tokens_.extents.size() - 1);
    while (tokens_.kind(at) == Token::Newline) ++at;
    return at;
  }

  /// A comma after the last item comes and goes as a list is wrapped.
  bool isLayout(std::size_t at) const {
    if (tokens_.kind(at) != Token::Comma) return isSeparator(tokens_.kind(at));
    ++at;
    while (tokens_.kind(at) == Token::Newline) ++at;
    return isCloser(tokens_.kind(at));
  }

  /// The next token, apart from the body that this one opens.
  std::size_t pastBody(std::size_t at) const {
    if (tokens_.kind(at) == Token::OpenBrace) return tokens_.extents[at].closer;
    if (tokens_.kind(at) != Token::Arrow) return at + 1;
    const auto ends = [](Token token) { return token == Token::Comma || token == Token::End || isCloser(token); };
    while (!ends(tokens_.kind(at))) at = (isOpener(tokens_.kind(at)) ? tokens_.extents[at].closer : at) + 1;
    return at;
  }

  std::uint64_t withToken(std::uint64_t hash, std::size_t at) const { return mixText(hash, tokens_.text(at)); }

  const Tokens& tokens_;
  std::vector<std::uint64_t> names_;  ///< By token.
  std::map<std::tuple<std::uint32_t, std::uint32_t, bool>, std::uint64_t> codes_;
};

class PlaceIdentifier {
 public:
  PlaceIdentifier(const Sites& sites, const Modules& modules) : sites_(sites), modules_(modules) {}

  void scope(std::vector<vm::Place>& places) {
    // Calls that read alike are numbered in the order in which they are met.
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::map<std::uint64_t, std::size_t>> alike;
    for (vm::Place& place : places) {
      const Chain chain = chainTo(place.site, true);
      auto& numbers = alike[{chain.code, chain.names}];
      const std::size_t number = numbers.try_emplace(chain.positions, numbers.size()).first->second;
      place.identity = {static_cast<std::uint32_t>(chain.code), static_cast<std::uint32_t>(mix(chain.names, number))};
      for (std::vector<vm::Place>& arm : place.arms) scope(arm);
    }
  }

 private:
  /// Hashes of the part of a chain of calls that is in the user's own files, and so is the same under any library.
  struct Chain {
    std::uint64_t code = 0;
    std::uint64_t names = 0;
    std::uint64_t positions = 0;
  };

  Chain chainTo(vm::SiteId site, bool isInnermost) {
    if (site == noSite) return {};
    if (const auto known = chains_.find({site, isInnermost}); known != chains_.end()) return known->second;
    Chain chain = chainTo(sites_[site].caller, false);
    if (!sites_.inLibrary(site)) {
      const Span span = sites_[site].span;
      HashedFile& file = files_.try_emplace(span.file, modules_.tokens.at(span.file)).first->second;
      chain = {mix(chain.code, file.code(span, isInnermost)), mix(chain.names, file.namesAround(span)),
               mix(mix(mix(chain.positions, span.file), span.begin), span.end)};
    }
    return chains_[{site, isInnermost}] = chain;
  }

  const Sites& sites_;
  const Modules& modules_;
  std::map<std::uint32_t, HashedFile> files_;
  std::map<std::pair<vm::SiteId, bool>, Chain> chains_;
};

}  // namespace

void identifyPlaces(std::vector<vm::RecordLayout>& layouts, const Sites& sites, const Modules& modules) {
  PlaceIdentifier identifier(sites, modules);
  for (vm::RecordLayout& layout : layouts) identifier.scope(layout.places);
}

}  // namespace shoal::lang
