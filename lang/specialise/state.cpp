#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "lang/specialise/specialiser.hpp"

namespace shoal::lang {
namespace {

/// The leaves of `term` that are fields in `shape`, or those that are not, as one value.
Term part(const Term& term, const Term& shape, bool fields) {
  const std::vector<Leaf> wanted = shape.leaves();
  if (std::ranges::all_of(wanted, [&](Leaf leaf) { return leaf.isField() == fields; })) return term;
  std::vector<Term> chosen;
  std::size_t next = 0;
  term.mapLeaves([&](const Term& leaf) {
    if (wanted[next++].isField() == fields) chosen.push_back(leaf);
    return leaf;
  });
  return Term::tuple(std::move(chosen));
}

}  // namespace

Term Specialiser::nbr(const Argument& value) {
  expectData(value, "be sent");
  expectLocal(value, "what `nbr` sends",
              "there are no fields of fields: to send each neighbour its own entry, use exchange");
  markAggregate(true);
  const Type& type = value.value.type();
  std::uint32_t slot = b_.addPlace({.sent = true, .type = type}, type.width());
  b_.store(value.value, slot);
  return value.value.mapLeaves(
      [&](const Term& x) { return Term(x.type(), {x.leaf().own, b_.field(Op::Gather, {}, {slot++})}); });
}

std::uint32_t Specialiser::addPerNeighbour(const Type& type, bool sent) {
  return b_.addPlace({.kind = vm::Place::Kind::PerNeighbour, .sent = sent, .type = type}, 1 + 2 * type.width());
}

void Specialiser::storePerNeighbour(const Term& value, std::uint32_t slot) {
  b_.effect(Op::StoreEach, {neighbourIds()}, {slot++});
  b_.store(value, slot);
  slot += static_cast<std::uint32_t>(value.type().width());
  for (const Leaf leaf : value.leaves()) b_.effect(Op::StoreEach, {b_.asField(leaf)}, {slot++});
}

Specialiser::State Specialiser::loadState(const Term& shape, const Term& init) {
  State state;
  const Type locals = part(shape, shape, false).type();
  const Type fields = shape.hasField() ? part(shape, shape, true).type() : Type();
  if (locals.width() > 0) state.localSlot = b_.addPlace({.type = locals}, locals.width());
  Ref indexes = ir::none;
  if (shape.hasField()) {
    state.fieldSlot = addPerNeighbour(fields, false);
    indexes = b_.field(Op::FindEarlier, {neighbourIds()}, {state.fieldSlot});
  }
  const std::vector<Leaf> inits = init.leaves();
  std::size_t next = 0;
  std::uint32_t localSlot = state.localSlot;
  std::uint32_t ownSlot = state.fieldSlot;
  state.value = shape.mapLeaves([&](const Term& x) {
    const Leaf first = inits[next++];
    if (!x.hasField()) return Term(x.type(), {b_.local(Op::Load, {first.own}, {localSlot++})});
    const Ref own = b_.local(Op::Load, {first.own}, {++ownSlot});
    const std::uint32_t listSlot = ownSlot + static_cast<std::uint32_t>(fields.width());
    return Term(x.type(), {own, b_.field(Op::LoadEach, {indexes, first.entries()}, {listSlot})});
  });
  return state;
}

void Specialiser::storeState(const State& state, const Term& next) {
  if (next.isNever()) return;
  b_.store(part(next, state.value, false), state.localSlot);
  if (state.value.hasField()) storePerNeighbour(part(next, state.value, true), state.fieldSlot);
}

/// The shape that holds both the state so far and its next value.
Term Specialiser::nextShape(const Term& shape, const Argument& next, std::string_view construct) {
  expectData(next, construct == "rep" ? "be stored" : "be sent");
  std::optional<Term> joined = joinShapes(shape, next.value);
  if (!joined) {
    b_.fail(next.span, fmt::format("the value of `{}` must keep the type that it starts with", construct),
            fmt::format("expected {}, found {}", shape.type().toString(), next.value.toString()));
  }
  b_.checkSize(joined->type());
  return std::move(*joined);
}

Term Specialiser::rep(const Arguments& arguments) {
  const Argument& init = arguments[0];
  expectData(init, "be stored");
  Term shape = init.value;
  return b_.splice(b_.settle([&]() -> std::optional<Term> {
    markAggregate(false);
    const State state = loadState(shape, init.value);
    const Term next = call(arguments[1], {{state.value, init.span}});
    shape = nextShape(shape, {next, resultSpan(arguments[1])}, "rep");
    if (!sameShape(shape, state.value)) return std::nullopt;
    warnIfStuck(state.value, next);
    storeState(state, next);
    return next;
  }));
}

Term Specialiser::exchange(const Arguments& arguments, bool isShare) {
  const std::string_view construct = isShare ? "share" : "exchange";
  const Argument& init = arguments[0];
  expectData(init, "be sent");
  expectLocal(init, fmt::format("the first value of `{}`", construct));
  const Span blame = resultSpan(arguments[1]);
  Term shape = init.value;
  return b_.splice(b_.settle([&]() -> std::optional<Term> {
    markAggregate(true);
    const Type type = shape.type();
    const bool forEach = shape.hasField();
    const std::uint32_t slot =
        forEach ? addPerNeighbour(type, true) : b_.addPlace({.sent = true, .type = type}, type.width());
    const Term received = receive(type, init.value, slot, forEach);
    Term result = call(arguments[1], {{received, init.span}});
    if (result.isNever()) return result;
    Argument sent{result, blame};
    if (isShare) {
      expectLocal(sent, "what `share` sends");
    } else if (result.components().size() == 2) {
      sent.value = result.components()[1];
      result = Term(result.components()[0]);
    } else {
      b_.fail(blame, "the function of `exchange` must give a pair: what to return, and what to send",
              "expected (result, send), found " + result.toString());
    }
    shape = nextShape(shape, sent, construct);
    if (shape.type() != type || shape.hasField() != forEach) return std::nullopt;
    warnIfStuck(received, sent.value);
    if (forEach) {
      storePerNeighbour(sent.value, slot);
    } else {
      b_.store(sent.value, slot);
    }
    return result;
  }));
}

/// The field of what the neighbours last sent from the place at `slot`.
Term Specialiser::receive(const Type& type, const Term& init, std::uint32_t slot, bool forEach) {
  const Ref indexes = forEach ? b_.field(Op::FindOwn, {ir::Unit::input(vm::Input::Id)}, {slot++}) : ir::none;
  const std::vector<Leaf> inits = init.leaves();
  std::uint32_t next = 0;
  return Term::assemble(type, [&] {
    const Ref first = inits[next].own;
    const std::uint32_t at = slot + next++;
    const Ref own = b_.local(Op::Load, {first}, {at});
    if (!forEach) return Leaf{own, b_.field(Op::Gather, {}, {at})};
    return Leaf{own, b_.field(Op::GatherEach, {indexes, first}, {at + static_cast<std::uint32_t>(type.width())})};
  });
}

}  // namespace shoal::lang
