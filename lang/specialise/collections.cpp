#include <utility>

#include <fmt/core.h>

#include "lang/specialise/specialiser.hpp"
#include "vm/convert.hpp"

namespace shoal::lang {
namespace {

using Kind = Type::Kind;
using Primitive = vm::Primitive::Kind;

std::vector<Leaf> operator+(std::vector<Leaf> leaves, const Term& term) {
  for (const Leaf leaf : term.leaves()) leaves.push_back(leaf);
  return leaves;
}

}  // namespace

Type Specialiser::commonType(const Type& sofar, const Argument& value, std::string_view what) {
  expectData(value, "be stored in a collection");
  std::optional<Type> type = join(sofar, value.value.type());
  if (!type) {
    b_.fail(value.span, fmt::format("{} must have one type", what),
            fmt::format("expected {}, found {}", sofar.toString(), value.value.toString()));
  }
  return std::move(*type);
}

/// The cells of one element, or of a key and its value.
std::vector<Leaf> Specialiser::cellsOf(const Term& element) {
  std::vector<Leaf> cells = element.leaves();
  if (cells.empty()) cells.push_back({b_.num(0)});
  return cells;
}

Term Specialiser::collection(const Type& type, Primitive primitive, const std::vector<Leaf>& operands) {
  b_.checkSize(type);
  return {type, b_.each(primitive, type, operands)};
}

Term Specialiser::eval(const ast::List& list, Span /*span*/) {
  Type element;
  std::vector<Leaf> cells;
  bool finishes = true;
  for (const ast::ExprPtr& expr : list.elements) {
    const Argument value = argument(*expr);
    element = commonType(element, value, "the elements of a list");
    finishes = finishes && !value.value.isNever();
    for (const Leaf leaf : cellsOf(value.value)) cells.push_back(leaf);
    b_.charge(element.width() / 8);
  }
  return finishes ? collection(Type::list(element), Primitive::MakeList, cells) : Term();
}

Term Specialiser::eval(const ast::Map& map, Span /*span*/) {
  Type keyType;
  Type valueType;
  std::vector<Leaf> cells;
  bool finishes = true;
  for (std::size_t i = 0; i < map.keys.size(); ++i) {
    const Argument key = argument(*map.keys[i]);
    const Argument value = argument(*map.values[i]);
    keyType = commonType(keyType, key, "the keys of a map");
    valueType = commonType(valueType, value, "the values of a map");
    const Term entry = tuple({key.value, value.value});
    finishes = finishes && !entry.isNever();
    for (const Leaf leaf : cellsOf(entry)) cells.push_back(leaf);
  }
  return finishes ? collection(Type::map(keyType, valueType), Primitive::MakeMap, cells) : Term();
}

void Specialiser::expectCollection(const Argument& value, std::string_view what) {
  if (value.value.is(Kind::List) || value.value.is(Kind::Map)) return;
  std::string hint;
  if (value.value.kind() == Term::Kind::Tuple) hint = "a tuple's components are ._1, ._2 and so on";
  if (value.value.kind() == Term::Kind::Function) hint = "the collection comes first, and the function last";
  if (value.value.kind() == Term::Kind::Leaf && value.value.hasField())
    hint = "a field is not a collection: use foldhood, or toMap(…)";
  b_.fail(value.span, fmt::format("{} needs a list or a map", what),
          "expected list or map, found " + value.value.toString(), std::move(hint));
}

/// The collection's type, once it is known to have such a key or index.
Type Specialiser::withKey(const Argument& collection, const Argument& key) {
  const Type& type = collection.value.type();
  if (type.kind() == Kind::Map) {
    return Type::map(commonType(type.parts()[0], key, "a map's keys and the key that is looked up"), type.parts()[1]);
  }
  expect(key, Kind::Num, "the index of a list");
  return type;
}

/// The element at that position among the cells. For a map, the value, or `withKey` the pair.
Term Specialiser::itemAt(const Term& collection, Leaf position, bool withKey) {
  const std::span<const Type> parts = collection.type().parts();
  const bool isMap = collection.is(Kind::Map);
  auto offset = static_cast<std::uint32_t>(isMap && !withKey ? parts[0].width() : 0);
  return Term::assemble(isMap && withKey ? Type::tuple({parts[0], parts[1]}) : parts.back(),
                        [&] { return b_.each(Op::Item, {collection.leaf(), position}, offset++); });
}

Leaf Specialiser::sizeOf(const Term& collection) {
  const std::size_t stride = collection.is(Kind::String) ? 1 : vm::stride(collection.type());
  return b_.each(Op::Divide, {b_.each(Op::Length, {collection.leaf()}), {b_.num(static_cast<double>(stride))}});
}

Term Specialiser::eval(const ast::Index& index, Span /*span*/) {
  const Argument collection = argument(*index.collection);
  const Argument key = argument(*index.key);
  if (collection.value.isNever() || key.value.isNever()) return {};
  expectCollection(collection, "`[…]`");
  const Leaf position = b_.each(Primitive::Demand, withKey(collection, key), collection.value.leaves() + key.value);
  return itemAt(collection.value, position, false);
}

Term Specialiser::get(const Arguments& arguments) {
  const Term& collection = arguments[0].value;
  const Leaf position =
      b_.each(Primitive::Find, withKey(arguments[0], arguments[1]), collection.leaves() + arguments[1].value);
  commonType(collection.type().parts().back(), arguments[2], "the collection's values and the `orElse` of `get`");
  return select(b_.each(Op::Less, {position, {b_.num(0)}}), arguments[2].value, itemAt(collection, position, false));
}

Term Specialiser::contains(const Argument& collection, const Argument& key) {
  const bool isMap = collection.value.is(Kind::Map);
  const Type type = isMap ? withKey(collection, key)
                          : Type::list(commonType(collection.value.type().parts()[0], key,
                                                  "a list's elements and the one that is looked for"));
  const Leaf position =
      b_.each(isMap ? Primitive::Find : Primitive::Search, type, collection.value.leaves() + key.value);
  return Term::boolean(b_.each(Op::LessEqual, {{b_.num(0)}, position}));
}

Term Specialiser::collectionBuiltin(Builtin builtin, const Arguments& arguments) {
  using enum Builtin;
  const Argument& first = arguments[0];
  const Type& type = first.value.type();
  const std::string name = fmt::format("`{}`", info(builtin).name);
  const std::string firstOf = (arguments.size() == 1 ? "the argument of " : "the first argument of ") + name;
  std::vector<Leaf> operands;
  for (const Argument& given : arguments) operands = std::move(operands) + given.value;
  if (builtin == ToString) {
    expectData(first, "be written as a string");
    return {Type::string(), b_.each(Primitive::ToString, type, operands)};
  }
  if (builtin == Range) {
    for (const Argument& bound : arguments) expect(bound, Kind::Num, "each bound of `range`");
    return collection(Type::list(Type::num()), Primitive::Range, operands);
  }
  if (builtin >= Put && builtin <= Values) expect(first, Kind::Map, firstOf);
  if (builtin == Sort || builtin == Distinct) expect(first, Kind::List, firstOf);
  if (builtin != Size || !first.value.is(Kind::String)) expectCollection(first, name);
  switch (builtin) {
    case Size: return Term::num(sizeOf(first.value));
    case Contains: return contains(first, arguments[1]);
    case Get: return get(arguments);
    case Put:
      if (operands.size() == 1) operands.push_back({b_.num(0)});
      return collection(Type::map(commonType(type.parts()[0], arguments[1], "the keys of a map"),
                                  commonType(type.parts()[1], arguments[2], "the values of a map")),
                        Primitive::Put, operands);
    case Remove: return {type, b_.each(Primitive::Remove, withKey(first, arguments[1]), operands)};
    case Keys: return {Type::list(type.parts()[0]), b_.each(Primitive::Keys, type, operands)};
    case Values: return {Type::list(type.parts()[1]), b_.each(Primitive::Values, type, operands)};
    case Sort:
    case Distinct: return collection(type, builtin == Sort ? Primitive::Sort : Primitive::Distinct, operands);
    default:
      expect(arguments[1], Kind::Num, "the count of " + name);
      return collection(type, builtin == Take ? Primitive::Take : Primitive::Drop, operands);
  }
}

}  // namespace shoal::lang
