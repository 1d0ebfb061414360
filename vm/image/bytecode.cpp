#include "vm/image/bytecode.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>

namespace shoal::vm {

template <>
struct Stored<Cost> {
  static auto members(auto& cost) { return std::tie(cost.steps, cost.stepsPerBlock); }
};

template <>
struct Stored<Function> {
  static auto members(auto& it) { return std::tie(it.entry, it.firstRegister, it.registerCount, it.cost); }
};

template <>
struct Stored<HostFunction> {
  static auto members(auto& host) { return std::tie(host.name, host.parameters, host.result); }
};

template <>
struct Stored<NanOrder> {
  static constexpr std::string_view what = "order";
  static constexpr std::array<std::string_view, 3> names{"last", "first", "unordered"};
};

namespace {

constexpr auto storedOpNames = std::to_array<std::string_view>({
#define FAMILY(Enum, ops) ops
#define OP(Name, nature, words) #Name,
#define WORD(role, name)
#include "vm/instructions.def"
});

/// By `Input`.
constexpr auto storedInputNames =
    std::to_array<std::string_view>({"id", "time", "dt", "x", "y", "z", "ids", "ranges", "lags", "xs", "ys", "zs"});
static_assert(storedInputNames.size() == inputCount);

/// The byte that each register after the inputs starts with. With `hasValueFlag`, a constant follows.
constexpr unsigned constantFlag = 1;
constexpr unsigned fieldFlag = 2;
constexpr unsigned hasValueFlag = 4;

/// An address is stored as its index times this, plus its mode.
constexpr std::uint64_t storedModes = 4;

void writeConstant(ImageWriter& out, Cell cell) {
  if (!cell.isObject()) {
    out.byte('n');
    out.num(cell.num);
  } else if (cell.object()->isText != 0) {
    out.byte('s');
    out.text(cell.text());
  } else {
    out.byte(cell.object()->isSet != 0 ? 'S' : 'l');
    out.varint(cell.items().size());
    for (const Cell item : cell.items()) writeConstant(out, item);
  }
}

Cell readConstant(ImageReader& in, Heap& heap, std::size_t depth) {
  in.checkValueDepth(depth);
  const std::uint8_t letter = in.byte();
  if (letter == 'n') return {in.num()};
  if (letter == 's') return heap.makeText(in.text());
  const std::size_t size = in.count();
  expectWellFormed((letter == 'l' || letter == 'S') && size > 0);
  const Heap::Items items = heap.makeItems(size);
  for (std::size_t i = 0; i < size; ++i) {
    items.cells[i] = readConstant(in, heap, depth + 1);
    if (letter == 'S')
      expectWellFormed(i == 0 ? !items.cells[0].isObject() : items.cells[i - 1].num < items.cells[i].num);
  }
  items.value.object()->isSet = letter == 'S' ? 1 : 0;
  return items.value;
}

void writeRegisters(ImageWriter& out, const Code& code) {
  out.varint(inputCount);
  for (std::size_t i = 0; i < inputCount; ++i) {
    out.text(storedInputNames.at(i));
    out.write(code.readsInput.at(i));
  }
  out.varint(code.registers.size() - inputCount);
  for (std::size_t i = inputCount; i < code.registers.size(); ++i) {
    const bool hasValue = code.registers[i].bits() != 0;
    out.varint((code.isConstant[i] ? constantFlag : 0) | (code.isField[i] ? fieldFlag : 0) |
               (hasValue ? hasValueFlag : 0));
    if (hasValue) writeConstant(out, code.registers[i]);
  }
}

void writePrimitive(ImageWriter& out, const Primitive& primitive) {
  out.write(primitive.host != nullptr);
  if (primitive.host) {
    out.write(*primitive.host);
  } else {
    out.text(primitive.name());
  }
  out.write(primitive.type, primitive.order);
}

void writeInstructions(ImageWriter& out, const Code& code, SiteCollector& sites) {
  std::vector<Op> used;
  for (const Detail& detail : code.details) {
    if (std::ranges::count(used, detail.op) == 0) used.push_back(detail.op);
  }
  out.varint(used.size());
  for (const Op op : used) out.text(info(op).name);

  out.varint(code.instructions.size());
  for (std::size_t i = 0; i < code.instructions.size(); ++i) {
    const Operation operation = code.decode(i);
    out.varint(static_cast<std::size_t>(std::ranges::find(used, operation.op) - used.begin()));
    out.varint(sites.add(code.details[i].site));
    for (const auto* addresses : {&operation.results, &operation.operands}) {
      out.varint(addresses->size());
      for (const auto [index, mode] : *addresses) out.varint(index * storedModes + static_cast<std::uint64_t>(mode));
    }
    for (std::size_t k = 0; k < info(operation.op).immediateCount(); ++k) out.varint(operation.immediates.at(k));
  }
}

Primitive::Kind primitiveNamed(std::string_view name) {
  for (unsigned number = 0; number <= std::numeric_limits<std::uint8_t>::max() && !name.empty(); ++number) {
    const auto kind = static_cast<Primitive::Kind>(number);
    if (kind != Primitive::Kind::Host && Primitive(kind, {}).name() == name) return kind;
  }
  refuseUnknown("built-in", name);
}

std::shared_ptr<const HostFunction> offered(const HostFunction& wanted, std::span<const HostFunction> functions) {
  const auto found = std::ranges::find(functions, wanted.name, &HostFunction::name);
  if (found != functions.end() && found->parameters == wanted.parameters && found->result == wanted.result) {
    return std::make_shared<const HostFunction>(*found);
  }
  throw Error(printable("the image calls the host function `" + wanted.name + "`, of the type " +
                        Type::tuple(wanted.parameters).toString() + " -> " + wanted.result.toString() +
                        (found == functions.end() ? ", which the host lacks" : ", but the host's has another")));
}

class CodeReader {
 public:
  CodeReader(ImageReader& in, const Program& program, std::size_t siteCount)
      : in_(in), program_(program), siteCount_(siteCount) {
    for (const RecordLayout& layout : program.layouts) widestRecord_ = std::max(widestRecord_, layout.width);
  }

  Code read(std::span<const HostFunction> functions) {
    in_.read(code_.cost, code_.clearsRecord, code_.functions);
    readRegisters();
    const std::size_t primitives = in_.count();
    code_.primitives.reserve(primitives);
    while (code_.primitives.size() < primitives) code_.primitives.push_back(readPrimitive(functions));
    readInstructions();
    for (Function& function : code_.functions) {
      // A function that the optimiser dropped has no registers.
      if (function.registerCount > 0) function.firstRegister = registerAt(function.firstRegister);
      expectWellFormed(function.entry < code_.instructions.size() &&
                       std::uint64_t{function.firstRegister} + function.registerCount <= code_.registers.size());
    }
    return std::move(code_);
  }

 private:
  void readRegisters() {
    for (std::size_t left = in_.count(); left > 0; --left) {
      inputs_.push_back(static_cast<std::uint32_t>(in_.oneOf(storedInputNames, "input")));
      in_.read(code_.readsInput.at(inputs_.back()));
    }
    const std::size_t count = inputCount + in_.count();
    code_.registers = std::vector<Cell>(count);
    code_.isConstant = code_.isField = std::vector<bool>(count);
    for (auto i = static_cast<std::size_t>(Input::Ids); i < inputCount; ++i) code_.isField[i] = true;
    for (std::size_t i = inputCount; i < count; ++i) {
      const std::uint64_t flags = in_.upTo(constantFlag | fieldFlag | hasValueFlag);
      code_.isConstant[i] = (flags & constantFlag) != 0;
      code_.isField[i] = (flags & fieldFlag) != 0;
      if ((flags & hasValueFlag) != 0) code_.registers[i] = readConstant(in_, code_.constants, 0);
    }
  }

  /// The image's inputs come first, and the release that wrote it may have had fewer.
  std::uint32_t registerAt(std::uint64_t stored) const {
    if (stored < inputs_.size()) return inputs_[static_cast<std::size_t>(stored)];
    const std::uint64_t index = stored - inputs_.size() + inputCount;
    expectWellFormed(index < code_.registers.size());
    return static_cast<std::uint32_t>(index);
  }

  Primitive readPrimitive(std::span<const HostFunction> functions) {
    const auto host = in_.next<bool>() ? offered(in_.next<HostFunction>(), functions) : nullptr;
    const Primitive::Kind kind = host ? Primitive::Kind::Host : primitiveNamed(in_.text());
    Primitive primitive(kind, in_.next<Type>());
    primitive.host = host;
    in_.read(primitive.order);
    return primitive;
  }

  void readInstructions() {
    std::vector<Op> used(in_.count());
    for (Op& op : used) op = static_cast<Op>(in_.oneOf(storedOpNames, "instruction"));
    const std::size_t count = in_.count();
    code_.instructions.reserve(count);
    code_.details.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      Operation operation{.op = used[in_.index(used.size())]};
      const SiteId site = in_.index(siteCount_);
      operation.results = readAddresses();
      operation.operands = readAddresses();
      checkAddresses(operation);
      std::size_t next = 0;
      for (const auto& [role, name] : info(operation.op).words) {
        if (role == OpInfo::Role::Target) operation.immediates.at(next++) = in_.index(count);
        if (role == OpInfo::Role::Immediate) operation.immediates.at(next++) = readImmediate(operation.op, name);
      }
      code_.append(operation, site);
    }
    expectWellFormed(count > 0 && code_.details.back().op == Op::Halt);
  }

  std::vector<Address> readAddresses() {
    std::vector<Address> addresses(in_.count());
    for (Address& address : addresses) {
      const std::uint64_t stored = in_.varint();
      const std::uint64_t index = stored / storedModes;
      address.mode = static_cast<Mode>(stored % storedModes);
      expectWellFormed(address.mode < Mode::Message || (address.mode == Mode::Message && index < widestRecord_));
      address.index = address.mode == Mode::Message ? static_cast<std::uint32_t>(index) : registerAt(index);
    }
    return addresses;
  }

  static void checkAddresses(const Operation& operation) {
    const OpInfo& row = info(operation.op);
    expectWellFormed(std::ranges::count(operation.results, Mode::Message, &Address::mode) == 0);
    if (row.hasLists()) return;
    expectWellFormed(operation.results.size() == row.count(OpInfo::Role::Result) &&
                     operation.operands.size() == row.count(OpInfo::Role::Operand) + row.count(OpInfo::Role::Entries));
    for (std::size_t i = 0; i < operation.operands.size(); ++i) {
      expectWellFormed(operation.operands[i].mode != Mode::Message || row.readsInPlace(i));
    }
  }

  /// Its name in the table of instructions says what it counts.
  std::uint32_t readImmediate(Op op, std::string_view name) {
    if (name == "primitive") return in_.index(code_.primitives.size());
    if (name == "function") return in_.index(code_.functions.size());
    if (name == "hole") return in_.index(program_.holes.size());
    if (name == "layout") return in_.index(program_.layouts.size());
    if (name == "sensor") return in_.index(program_.sensors.size());
    if (name == "stream") return in_.index(2);
    if (op == Op::Sense) return in_.index(program_.sensorWidth);
    if (op == Op::Oracle || op == Op::GatherOracle) return in_.index(program_.oracleWidth);
    if (name == "slot") return in_.index(widestRecord_);
    return in_.next<std::uint32_t>();
  }

  ImageReader& in_;
  const Program& program_;
  std::size_t siteCount_;
  std::uint32_t widestRecord_ = 0;
  std::vector<std::uint32_t> inputs_;
  Code code_;
};

}  // namespace

void writeCode(ImageWriter& out, const Code& code, SiteCollector& sites) {
  out.write(code.cost, code.clearsRecord, code.functions);
  writeRegisters(out, code);
  out.varint(code.primitives.size());
  for (const Primitive& primitive : code.primitives) writePrimitive(out, primitive);
  writeInstructions(out, code, sites);
}

Code readCode(ImageReader& in, const Program& program, std::size_t siteCount, std::span<const HostFunction> functions) {
  return CodeReader(in, program, siteCount).read(functions);
}

}  // namespace shoal::vm
