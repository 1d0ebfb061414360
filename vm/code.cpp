#include "vm/code.hpp"

#include <algorithm>
#include <utility>

#include "vm/frame.hpp"

namespace shoal::vm {
namespace {

using Role = OpInfo::Role;

CodeWord narrowed(std::size_t number) {
  const auto word = static_cast<CodeWord>(number);
  if (word != number) throw Error("the program is too large for this machine");
  return word;
}

Handler chooseHandler(const Operation& operation, const Code& code) {
  switch (operation.op) {
#define FAMILY(Enum, ops) ops return handlerFor(static_cast<Enum>(operation.op), operation, code);
#define OP(Name, nature, words) case Op::Name:
#define WORD(role, name)
#include "vm/instructions.def"  // NOLINT(readability-duplicate-include)
  }
  return nullptr;
}

}  // namespace

std::uint32_t Code::append(const Operation& operation, SiteId site) {
  const OpInfo& row = info(operation.op);
  Instruction instruction;
  instruction.handler = chooseHandler(operation, *this);
  Detail detail{.op = operation.op, .site = site};
  std::size_t written = 0;
  const auto write = [&](std::size_t word) { instruction.words_.at(written++) = narrowed(word); };
  if (row.hasLists()) {
    write(lists.size());
    write(operation.results.size());
    write(operation.operands.size());
    lists.insert(lists.end(), operation.results.begin(), operation.results.end());
    lists.insert(lists.end(), operation.operands.begin(), operation.operands.end());
    longestList = std::max(longestList, operation.results.size() + operation.operands.size());
  } else {
    for (const Address result : operation.results) write(result.index);
    for (std::size_t i = 0; i < operation.operands.size(); ++i) {
      write(operation.operands[i].index);
      detail.modes.at(i) = operation.operands[i].mode;
    }
  }
  for (std::size_t i = 0; i < row.immediateCount(); ++i) write(operation.immediates.at(i));
  instructions.push_back(instruction);
  details.push_back(detail);
  return static_cast<std::uint32_t>(instructions.size() - 1);
}

void Code::setTarget(std::uint32_t jump, std::uint32_t target) {
  const auto& words = info(details[jump].op).words;
  const auto position = std::ranges::find(words, Role::Target, &OpInfo::Word::role) - words.begin();
  instructions[jump].words_.at(static_cast<std::size_t>(position)) = narrowed(target);
}

Operation Code::decode(std::size_t index) const {
  const Instruction& instruction = instructions[index];
  const Detail& detail = details[index];
  const OpInfo& row = info(detail.op);
  Operation operation{.op = detail.op};
  if (row.hasLists()) {
    operation.results.assign(results(instruction).begin(), results(instruction).end());
    operation.operands.assign(operands(instruction).begin(), operands(instruction).end());
  }
  operation.operands.reserve(detail.modes.size());
  std::size_t immediates = 0;
  for (std::size_t i = 0; i < maxWords; ++i) {
    const std::uint32_t word = instruction.words_[i];
    switch (row.words[i].role) {
      case Role::Result: operation.results.push_back({word, isField[word] ? Mode::Field : Mode::Local}); break;
      case Role::Operand:
      case Role::Entries: operation.operands.push_back({word, detail.modes.at(operation.operands.size())}); break;
      case Role::Immediate:
      case Role::Target: operation.immediates.at(immediates++) = word; break;
      case Role::List:
      case Role::None: break;
    }
  }
  return operation;
}

Cell evaluate(Op op, std::span<const Cell> operands, std::uint32_t immediate) {
  std::array<Register, 4> registers;
  Operation operation{.op = op, .results = {Address{0}}, .immediates = {immediate}};
  for (std::uint32_t i = 1; i <= operands.size(); ++i) {
    registers.at(i).cell = operands[i - 1];
    operation.operands.push_back({i});
  }
  Code code;
  code.append(operation);
  code.append({.op = Op::Halt});
  Frame frame;
  code.instructions.front().handler(code.instructions.data(), registers.data(), frame);
  return registers[0].cell;
}

}  // namespace shoal::vm
