#include <algorithm>

#include <doctest/doctest.h>

#include "tests/vm/support.hpp"

namespace shoal::vm::testing {
namespace {

constexpr std::array everyOp{
#define FAMILY(Enum, ops) ops
#define OP(Name, nature, words) Op::Name,
#define WORD(role, name)
#include "vm/instructions.def"
};

std::vector<std::uint32_t> indexesOf(const std::vector<Address>& addresses) {
  std::vector<std::uint32_t> indexes;
  for (const Address address : addresses) indexes.push_back(address.index);
  return indexes;
}

}  // namespace

TEST_CASE("every instruction has a handler, and decodes as it was encoded") {
  using Role = OpInfo::Role;
  Code code;
  code.isField.resize(16);
  code.primitives.emplace_back(Primitive::Kind::Join, Type::string());
  for (const Op op : everyOp) {
    const OpInfo& row = info(op);
    CAPTURE(std::string(row.name));
    Operation given{.op = op};
    given.results.resize(row.hasLists() ? 2 : row.count(Role::Result), {10});
    given.operands.resize(row.hasLists() ? 4 : row.count(Role::Operand) + row.count(Role::Entries));
    for (std::uint32_t i = 0; i < given.operands.size(); ++i) given.operands[i].index = 11 + i;
    for (std::uint32_t i = 0; i < row.immediateCount(); ++i) given.immediates.at(i) = i;

    const std::uint32_t index = code.append(given);
    CHECK((code.instructions[index].handler != nullptr));
    const Operation found = code.decode(index);
    CHECK(indexesOf(found.results) == indexesOf(given.results));
    CHECK(indexesOf(found.operands) == indexesOf(given.operands));
    CHECK(found.immediates == given.immediates);
  }
}

TEST_CASE("a view names the words, and a jump gets its target later") {
  Code code;
  const std::uint32_t index = code.append({Op::LoopBack, {}, {{20}, {21}}, {5, 6}});
  code.setTarget(index, 7);
  const auto op = code.instructions[index].as<Op::LoopBack>();
  CHECK(std::array{op.index, op.count, op.steps, op.stepsPerBlock, op.body} == std::array{20U, 21U, 5U, 6U, 7U});
}

TEST_CASE("the listing has the layout and the instructions") {
  const std::string listing = disassemble(*gradient());
  for (const char* line :
       {"0 sends num", "1 the result: num", "r12 = leastSum message[0], nbrRange, infinity", "store r14, slot=1"}) {
    CHECK_MESSAGE(listing.find(line) != std::string::npos, listing);
  }
}

}  // namespace shoal::vm::testing
