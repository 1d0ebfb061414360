#include "tools/node/signed_update.hpp"

#include <sodium.h>

#include <algorithm>
#include <string_view>

#include <fmt/core.h>
#include <shoal/diagnostic.hpp>

#include "base/file_marks.hpp"
#include "vm/wire/bytes.hpp"

namespace shoal::node {
namespace {

constexpr std::uint8_t updateVersion = 1;
constexpr std::size_t pieceHeadBytes = 8 + 4 + 4 + sizeof(Digest) + 4;
/// Keeps a signature from meaning anything else, should the key have another use or the format another version.
constexpr std::string_view signingContext = "shoal update 1";

std::vector<std::uint8_t> inContext(Bytes content) {
  std::vector<std::uint8_t> text(signingContext.size() + content.size());
  std::ranges::copy(content, std::ranges::copy(signingContext, text.begin()).out);
  return text;
}

std::size_t dataBytesOf(const UpdateLabel& label, std::size_t index) {
  return std::min(pieceDataBytes, label.imageBytes - (index * pieceDataBytes));
}

}  // namespace

std::optional<Piece> Piece::at(Bytes bytes) {
  if (bytes.size() < pieceHeadBytes) return std::nullopt;
  vm::ByteReader in(bytes);
  Piece piece;
  piece.label.release = in.fixed(8);
  piece.label.trialRounds = static_cast<std::uint32_t>(in.fixed(4));
  piece.label.imageBytes = static_cast<std::uint32_t>(in.fixed(4));
  std::ranges::copy(in.take(sizeof(Digest)), piece.label.digest.begin());
  piece.index = in.fixed(4);
  if (piece.label.release > maxRelease || piece.label.imageBytes > maxUpdateImageBytes ||
      piece.index >= piece.label.pieceCount()) {
    return std::nullopt;
  }
  const std::size_t size = pieceHeadBytes + dataBytesOf(piece.label, piece.index) + crypto_sign_BYTES;
  if (bytes.size() < size) return std::nullopt;
  piece.bytes = bytes.first(size);
  return piece;
}

bool Piece::isSignedBy(const PublicKey& owner) const {
  const std::vector<std::uint8_t> text = inContext(bytes.first(bytes.size() - crypto_sign_BYTES));
  return crypto_sign_verify_detached(bytes.last(crypto_sign_BYTES).data(), text.data(), text.size(),
                                     owner.bytes.data()) == 0;
}

std::vector<std::uint8_t> Update::image() const {
  std::vector<std::uint8_t> bytes;
  for (const auto& piece : pieces) {
    bytes.insert(bytes.end(), piece.begin() + pieceHeadBytes, piece.end() - crypto_sign_BYTES);
  }
  return bytes;
}

std::vector<std::uint8_t> Update::file() const {
  std::vector<std::uint8_t> bytes(updateMark.begin(), updateMark.end());
  bytes.push_back(updateVersion);
  for (const auto& piece : pieces) bytes.insert(bytes.end(), piece.begin(), piece.end());
  return bytes;
}

Update signUpdate(Bytes image, std::uint64_t release, std::uint32_t trialRounds, const SigningKey& key) {
  if (image.empty() || image.size() > maxUpdateImageBytes) {
    throw Error(fmt::format("the image takes {} bytes, and an update holds from 1 byte to 4 MiB", image.size()));
  }
  startSodium();
  PublicKey owner;
  std::array<std::uint8_t, crypto_sign_SECRETKEYBYTES> secret{};
  crypto_sign_seed_keypair(owner.bytes.data(), secret.data(), key.seed.data());
  Update update{.label = {release, trialRounds, static_cast<std::uint32_t>(image.size())}};
  UpdateLabel& label = update.label;
  crypto_generichash(label.digest.data(), label.digest.size(), image.data(), image.size(), nullptr, 0);
  for (std::size_t index = 0; index < label.pieceCount(); ++index) {
    std::vector<std::uint8_t>& piece = update.pieces.emplace_back();
    vm::ByteWriter out(piece);
    out.fixed(label.release, 8);
    out.fixed(label.trialRounds, 4);
    out.fixed(label.imageBytes, 4);
    for (const std::uint8_t byte : label.digest) out.byte(byte);
    out.fixed(index, 4);
    for (const std::uint8_t byte : image.subspan(index * pieceDataBytes, dataBytesOf(label, index))) out.byte(byte);
    const std::vector<std::uint8_t> text = inContext(piece);
    piece.resize(piece.size() + crypto_sign_BYTES);
    crypto_sign_detached(&piece[piece.size() - crypto_sign_BYTES], nullptr, text.data(), text.size(), secret.data());
  }
  sodium_memzero(secret.data(), secret.size());
  return update;
}

Update readUpdate(Bytes file, const PublicKey& owner, const std::string& name) {
  startSodium();
  if (file.size() <= updateMark.size() || !std::ranges::equal(file.first(updateMark.size()), updateMark)) {
    throw Error("this is not an update", {name}, "make one from an image with `shoal sign`");
  }
  if (const unsigned version = file[updateMark.size()]; version != updateVersion) {
    throw Error(
        fmt::format("the update has format version {}, and this Shoal reads version {}", version, updateVersion),
        {name});
  }
  Bytes rest = file.subspan(updateMark.size() + 1);
  Update update;
  do {
    const std::optional<Piece> piece = Piece::at(rest);
    if (piece && update.pieces.empty()) update.label = piece->label;
    if (!piece || piece->label != update.label || piece->index != update.pieces.size()) {
      throw Error("the update is damaged or cut short", {name});
    }
    if (!piece->isSignedBy(owner)) throw Error("the update is damaged, or was not signed with the owner's key", {name});
    update.pieces.emplace_back(piece->bytes.begin(), piece->bytes.end());
    rest = rest.subspan(piece->bytes.size());
  } while (update.pieces.size() < update.label.pieceCount());
  if (!rest.empty()) throw Error("the update is damaged: more bytes follow its end", {name});
  return update;
}

}  // namespace shoal::node
