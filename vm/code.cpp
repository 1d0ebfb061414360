#include "vm/code.hpp"

#include "vm/frame.hpp"

namespace shoal::vm {

void Code::link() {
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    const Detail& detail = details[i];
    Handler handler = reductionHandler(detail, instructions[i]);
    if (handler == nullptr) handler = primitiveHandler(detail, instructions[i], *this);
    for (const auto find : {entrywiseHandler, recordHandler, scopeHandler, tableHandler, holeHandler, controlHandler}) {
      if (handler == nullptr) handler = find(detail);
    }
    instructions[i].handler = handler;
  }
}

Cell evaluate(Op op, std::span<const Cell> operands, std::uint32_t immediate) {
  std::array<Register, 4> registers;
  std::array<Instruction, 2> code{{{entrywiseHandler({op})}, {controlHandler({Op::Halt})}}};
  for (std::uint32_t i = 1; i <= operands.size(); ++i) {
    registers[i].cell = operands[i - 1];
    code[0].words[i] = i;
  }
  code[0].words[operands.size() + 1] = immediate;
  Frame frame;
  code[0].handler(code.data(), registers.data(), frame);
  return registers[0].cell;
}

}  // namespace shoal::vm
