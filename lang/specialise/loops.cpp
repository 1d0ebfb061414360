#include <utility>

#include "lang/specialise/specialiser.hpp"
#include "vm/convert.hpp"

namespace shoal::lang {
namespace {

using Kind = Type::Kind;

}  // namespace

/// `init.span` is blamed if the carried value changes its type.
Term Specialiser::repeat(Ref count, const Argument& init, const Step& step) {
  Term shape = init.value;
  return b_.splice(b_.settle([&]() -> std::optional<Term> {
    const Ref index = b_.unit.fresh(false);
    const Term carried = b_.fresh(shape);
    Fragment body = b_.build([&] { return step(index, carried); });
    expectData({body.value, init.span}, "be folded");
    shape = commonShape(shape, body.value, {"the first value of a fold and the values of its `op`", init.span});
    if (!sameShape(shape, carried)) return std::nullopt;
    b_.effects.add(body.effects);
    b_.extend(body.region, [&] { b_.unit.body.yields = b_.refsAs(body.value, shape); });
    Term result = b_.fresh(shape);
    ir::Node node{
        .kind = ir::Node::Kind::Loop, .results = Builder::refs(result), .operands = b_.refsAs(init.value, shape)};
    node.operands.insert(node.operands.begin(), count);
    body.region.parameters = Builder::refs(carried);
    body.region.parameters.insert(body.region.parameters.begin(), index);
    node.regions.push_back(std::move(body.region));
    b_.add(std::move(node));
    return result;
  }));
}

/// Visits each element, in a scope of its own if that is aggregate, and gathers what the visits give.
/// A field of collections is walked for as long as its longest entry lasts.
Term Specialiser::traverse(const Argument& collection, const Argument& init, const Visit& visit, const Gather& gather) {
  const Type& type = collection.value.type();
  if (type.parts()[0].kind() == Kind::Never) {
    checkUnreached([&] {
      const Term visited = visit(init.value, {});
      const Term gathered = gather(init.value, {}, visited);
      return commonShape(init.value, gathered, {"the first value of a fold and the values of its `op`", init.span});
    });
    return init.value;
  }
  const Type keyType = type.kind() == Kind::Map ? type.parts()[0] : Type::num();
  const Leaf size = sizeOf(collection.value);
  const Ref count =
      size.isField() ? b_.local(Op::Max, {size.own, b_.local(Op::Greatest, {size.others, size.own})}) : size.own;
  const Ref table = b_.unit.fresh(false);
  std::optional<vm::RecordLayout> record;
  const auto step = [&](Ref index, const Term& carried) {
    const Ref position = b_.local(Op::Multiply, {index, b_.num(static_cast<double>(vm::stride(type)))});
    const Term item = itemAt(collection.value, {position}, true);
    Fragment visited = b_.build([&] { return visit(carried, item); }, keyType.width());
    record.reset();
    if (size.isField() && visited.effects.acts != noSite) {
      b_.fail(collection.span,
              "this collection is a field, so the function that walks it cannot use `output` or `random`",
              "found " + collection.value.toString(), "it runs for each entry: move the call out",
              {b_.note(visited.effects.acts, "the call is here")});
    }
    if (!visited.effects.isAggregate()) return gather(carried, item, b_.splice(std::move(visited)));
    expectLocal(collection, "a collection that is given to an aggregate function");
    checkLeavesScope(visited, "an aggregate function that is called for each element");
    record = std::move(visited.record);
    const Term key = type.kind() == Kind::Map ? item.components()[0] : Term::num({index});
    return gather(carried, item, enterKey(table, key, std::move(visited)));
  };
  Fragment loop = b_.build([&] {
    return repeat(count, init, [&](Ref index, const Term& carried) {
      if (!size.isField()) return step(index, carried);
      return conditional(
          {Term::boolean(b_.each(Op::LessEqual, {size, {index}})), collection.span}, [&] { return carried; },
          [&] { return step(index, carried); },
          {.what = "the first value of a fold and the values of its `op`", .blame = init.span});
    });
  });
  if (record) openTable(table, count, addKeyed(keyType, b_.addLayout(std::move(*record))));
  return b_.splice(std::move(loop));
}

/// A collection under construction is typed as a string, so that learning its real type takes no second attempt.
Term Specialiser::emptyBuffer() { return {Type::string(), {b_.num(0)}}; }

Term Specialiser::appendTo(const Term& buffer, const Term& element) {
  if (element.isNever()) return buffer;
  std::vector<Leaf> operands = cellsOf(element);
  operands.insert(operands.begin(), buffer.leaf());
  return {Type::string(), b_.each(vm::Primitive::Kind::Append, {}, operands)};
}

Term Specialiser::map(const Arguments& arguments) {
  expectCollection(arguments[0], "`map`");
  Type type = Type::list({});
  const Term buffer = traverse(
      arguments[0], {emptyBuffer()},
      [&](const Term& /*carried*/, const Term& item) { return call(arguments[1], {{item, arguments[0].span}}); },
      [&](const Term& carried, const Term& /*item*/, const Term& visited) {
        expectData({visited, resultSpan(arguments[1])}, "be stored in a collection");
        type = Type::list(visited.type());
        return appendTo(carried, visited);
      });
  b_.checkSize(type);
  return {type, buffer.leaf()};
}

Term Specialiser::filter(const Arguments& arguments) {
  expectCollection(arguments[0], "`filter`");
  const Term buffer = traverse(
      arguments[0], {emptyBuffer()},
      [&](const Term& /*carried*/, const Term& item) { return call(arguments[1], {{item, arguments[0].span}}); },
      [&](const Term& carried, const Term& item, const Term& visited) {
        const Argument keep{visited, resultSpan(arguments[1])};
        expect(keep, Kind::Bool, "what the function of `filter` gives");
        return conditional(keep, [&] { return appendTo(carried, item); }, [&] { return carried; }, {});
      });
  return {arguments[0].value.type(), buffer.leaf()};
}

Term Specialiser::fold(const Arguments& arguments) {
  expectCollection(arguments[0], "`fold`");
  if (arguments[1].value.kind() == Term::Kind::Function) {
    b_.fail(arguments[1].span, "a function cannot be folded", "found function", "it is fold(collection, init, op)");
  }
  expectData(arguments[1], "be folded");
  return traverse(
      arguments[0], {arguments[1].value, resultSpan(arguments[2])},
      [&](const Term& carried, const Term& item) {
        return call(arguments[2], {{carried, arguments[1].span}, {item, arguments[0].span}});
      },
      [](const Term& /*carried*/, const Term& /*item*/, const Term& visited) { return visited; });
}

}  // namespace shoal::lang
