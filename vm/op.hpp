#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// The types that are made from the table in instructions.def.
namespace shoal::vm {

enum class Op : std::uint8_t {
#define FAMILY(Enum, ops) ops
#define OP(Name, nature, words) Name,
#define WORD(role, name)
#include "vm/instructions.def"
};

// An enum for each family, whose members have the numbers that they have in `Op`.
#define FAMILY(Enum, ops) enum class Enum : std::uint8_t { ops };
#define OP(Name, nature, words) Name = static_cast<std::uint8_t>(Op::Name),
#define WORD(role, name)
#include "vm/instructions.def"  // NOLINT(readability-duplicate-include)

#ifdef SHOAL_BARE_METAL
/// Bytecode is the greatest user of a microcontroller's RAM, and no program that fits there needs wider words.
using CodeWord = std::uint16_t;
#else
using CodeWord = std::uint32_t;
#endif

/// The words of an instruction, by their names in the table: `View<Op::Load>` has `result`, `init` and `slot`. They
/// are references, so that a handler loads each only where it uses it.
template <Op>
struct View;

#define FAMILY(Enum, ops) ops
#define OP(Name, nature, words) \
  template <>                   \
  struct View<Op::Name> {       \
    const CodeWord* nextWord_;  \
    words                       \
  };
#define WORD(role, name) const CodeWord& name = *nextWord_++;
#include "vm/instructions.def"  // NOLINT(readability-duplicate-include)

/// What the optimiser may do with an instruction.
enum class Nature : std::uint8_t {
  Cheap,      ///< A function of its operands, entry by entry, that is quicker than a jump round it.
  Costly,     ///< Any other function of its operands, entry by entry.
  Input,      ///< Fixed for the round.
  Reduction,  ///< A function of its operands and the neighbourhood.
  Read,       ///< May be dropped, but not moved or merged.
  Check,      ///< May be merged with an equal instruction before it, but not dropped.
  Effect,     ///< Must run just where it stands.
};

inline constexpr std::size_t maxWords = 6;

/// One row of the table, as data.
struct OpInfo {
  enum class Role : std::uint8_t { None, Result, Operand, Entries, List, Immediate, Target };
  struct Word {
    Role role = Role::None;
    std::string_view name;
  };

  std::string_view name;
  Nature nature;
  std::array<Word, maxWords> words;

  constexpr std::size_t count(Role role) const {
    std::size_t found = 0;
    for (const Word& word : words) found += word.role == role ? 1 : 0;
    return found;
  }
  /// The target of a jump counts as one.
  constexpr std::size_t immediateCount() const { return count(Role::Immediate) + count(Role::Target); }
  constexpr bool hasLists() const { return words.front().role == Role::List; }
  constexpr bool jumps() const { return count(Role::Target) > 0; }
  constexpr bool isEntrywise() const { return nature == Nature::Cheap || nature == Nature::Costly; }
  /// Whether this operand, counted from 0, may have `Mode::Message`.
  constexpr bool readsInPlace(std::size_t operand) const {
    return words.at(count(Role::Result) + operand).role == Role::Entries;
  }
};

const OpInfo& info(Op op);

/// What the word of an operand refers to.
enum class Mode : std::uint8_t {
  Local,    ///< A register that holds a cell.
  Field,    ///< A register that points to a cell for each neighbour.
  Message,  ///< A slot of each neighbour's record.
};

}  // namespace shoal::vm
