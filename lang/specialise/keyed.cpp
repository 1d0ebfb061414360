#include <utility>

#include "lang/specialise/specialiser.hpp"
#include "vm/convert.hpp"

namespace shoal::lang {

/// Gives the immediates of the instructions on the table: its slot and its layout.
Builder::Immediates Specialiser::addKeyed(const Type& key, std::uint32_t layout) {
  markAggregate(true);
  return {b_.addPlace({.kind = vm::Place::Kind::Keyed, .sent = true, .type = key, .record = layout}, 1), layout};
}

void Specialiser::openTable(Ref table, Ref count, Builder::Immediates place) {
  b_.add({.op = Op::OpenTable, .immediates = place, .results = {table}, .operands = {count}});
}

Term Specialiser::enterKey(Ref table, const Term& key, Fragment scope) {
  ir::Node node{.kind = ir::Node::Kind::Scope, .op = Op::EnterKey, .operands = Builder::refs(key)};
  node.operands.insert(node.operands.begin(), table);
  node.regions.push_back(std::move(scope.region));
  b_.add(std::move(node));
  b_.effects.add(scope.effects);
  return std::move(scope.value);
}

Term Specialiser::inKeyedScope(const Term& key, std::uint32_t layout, Fragment scope) {
  const Ref table = b_.unit.fresh(false);
  openTable(table, b_.num(1), addKeyed(key.type(), layout));
  return enterKey(table, key, std::move(scope));
}

Term Specialiser::alignedOn(const ast::Expr& key, const ast::Expr& body) {
  const Argument value = argument(key);
  if (value.value.isNever()) {
    markAggregate(true);
    checkUnreached([&] { return eval(body); });
    return {};
  }
  expectData(value, "be a key");
  expectLocal(value, "the key of `alignedOn`");
  Fragment scope = b_.build([&] { return eval(body); }, value.value.type().width());
  checkLeavesScope(scope, "`alignedOn`");
  const std::uint32_t layout = b_.addLayout(std::move(scope.record));
  return inKeyedScope(value.value, layout, std::move(scope));
}

/// One process of a `spawn`. Its record starts with the key, and then whether it spreads.
Term Specialiser::process(const Argument& function, const Argument& key) {
  const std::uint32_t spreadSlot = b_.addPlace({.sent = true, .type = Type::boolean()}, 1);
  const Argument result{call(function, {key}), resultSpan(function)};
  if (result.value.isNever()) return {};
  if (result.value.components().size() != 2) {
    b_.fail(result.span, "the function of `spawn` must give a pair: its value, and whether to spread",
            "expected (value, bool), found " + result.value.toString());
  }
  expectData(result, "be the value of a process");
  expectLocal(result, "what a process gives");
  expect({result.value.components()[1], result.span}, Type::Kind::Bool, "whether a process spreads");
  b_.store(result.value.components()[1], spreadSlot);
  return result.value.components()[0];
}

Term Specialiser::spawn(const Arguments& arguments) {
  const Argument& listed = arguments[0];
  expect(listed, Type::Kind::List, "the first argument of `spawn`");
  expectLocal(listed, "the keys of `spawn`");
  markAggregate(true);
  const Type keyType = listed.value.type().parts()[0];
  Type type = Type::map({}, {});
  if (keyType.kind() == Type::Kind::Never) {
    checkUnreached([&] { return process(arguments[1], {{}, listed.span}); });
    return {type, {b_.num(0)}};
  }

  const Term keys(listed.value.type(), {b_.unit.fresh(false)});
  Fragment counting = b_.build([&] { return Term::num(sizeOf(keys)); });
  const Ref count = counting.value.leaf().own;
  const Ref table = b_.unit.fresh(false);
  vm::RecordLayout record;
  Fragment loop = b_.build([&] {
    return repeat(count, {emptyBuffer()}, [&](Ref index, const Term& carried) {
      const Ref position = b_.local(Op::Multiply, {index, b_.num(static_cast<double>(vm::stride(keys.type())))});
      const Term key = itemAt(keys, {position}, true);
      Fragment scope = b_.build([&] { return process(arguments[1], {key, listed.span}); }, keyType.width());
      record = std::move(scope.record);
      const Term value = enterKey(table, key, std::move(scope));
      if (!value.isNever()) type = Type::map(keyType, value.type());
      return appendTo(carried, Term::tuple({key, value}));
    });
  });
  b_.checkSize(type);
  const Builder::Immediates place = addKeyed(keyType, b_.addLayout(std::move(record)));
  b_.add(
      {.op = Op::SpawnKeys, .immediates = place, .results = {keys.leaf().own}, .operands = {listed.value.leaf().own}});
  b_.splice(std::move(counting));
  openTable(table, count, place);
  return {type, b_.splice(std::move(loop)).leaf()};
}

}  // namespace shoal::lang
