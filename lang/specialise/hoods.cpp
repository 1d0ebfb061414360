#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "lang/specialise/specialiser.hpp"

namespace shoal::lang {
namespace {

using Kind = Type::Kind;
constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

Term Specialiser::reduceHood(Builtin builtin, const Argument& field) {
  markAggregate(false);
  const std::string_view name = info(builtin).name;
  const bool withOwn = builtin < Builtin::MinHoodPlus;
  constexpr int plusOffset = static_cast<int>(Builtin::MinHoodPlus) - static_cast<int>(Builtin::MinHood);
  const Builtin kind = withOwn ? builtin : static_cast<Builtin>(static_cast<int>(builtin) - plusOffset);
  expectData(field, fmt::format("be reduced by `{}`", name));
  if (kind <= Builtin::MaxHood) return extremeHood(name, field, kind == Builtin::MaxHood, withOwn);

  const std::string what = fmt::format("each entry of `{}`", name);
  const bool overBools = kind >= Builtin::CountHood;
  if (overBools) expect(field, Kind::Bool, what);
  return field.value.mapLeaves([&](const Term& x) {
    if (!overBools) expect({x, field.span}, Kind::Num, what);
    const Ref sum = b_.local(Op::Sum, {b_.asField(x.leaf()), withOwn ? x.leaf().own : b_.num(0)});
    if (kind == Builtin::SumHood || kind == Builtin::CountHood) return Term::num({sum});
    if (kind == Builtin::AnyHood) return Term::boolean({b_.local(Op::Less, {b_.num(0), sum})});
    Ref count = b_.local(Op::Count, {});
    if (withOwn) count = b_.local(Op::Add, {count, b_.num(1)});
    if (kind == Builtin::AllHood) return Term::boolean({b_.local(Op::Equal, {sum, count})});
    return Term::num({b_.local(Op::Divide, {sum, count})});
  });
}

Term Specialiser::extremeHood(std::string_view name, const Argument& field, bool greatest, bool withOwn) {
  const Term own = field.value.mapLeaves([](const Term& x) { return Term(x.type(), {x.leaf().own}); });
  const Term orElse = withOwn ? own : field.value.mapLeaves([&](const Term& x) {
    if (x.is(Kind::Num)) return Term::num({b_.num(greatest ? -infinity : infinity)});
    if (x.is(Kind::Bool)) return Term::boolean({b_.num(greatest ? 0 : 1)});
    b_.fail(field.span, fmt::format("`{}` has no {} to give where there are no neighbours", name, x.type().toString()),
            "expected nums or bools, found " + field.value.toString(),
            fmt::format("use {}By(key, value, orElse), which takes that value", name));
  });
  Term best;
  if (field.value.is(Kind::Num)) {
    best =
        Term::num({b_.local(greatest ? Op::Greatest : Op::Least, {b_.asField(field.value.leaf()), orElse.leaf().own})});
  } else {
    best = pick(field.value, bestNeighbour(field.value, greatest), orElse);
  }
  if (!withOwn) return best;
  Term result = extreme(own, best, greatest);
  if (const auto state = plusRange_.find(own.leaf().own); !greatest && state != plusRange_.end()) {
    stuck_.insert_or_assign(result.leaf().own, Stuck{state->second, b_.site()});
  }
  return result;
}

Ref Specialiser::bestNeighbour(const Term& key, bool greatest) {
  std::vector<Ref> fields;
  // A local component is the same for all, so it cannot decide.
  for (const Leaf leaf : key.leaves()) {
    if (leaf.isField()) fields.push_back(leaf.others);
  }
  return b_.local(greatest ? Op::ArgGreatest : Op::ArgLeast, std::move(fields));
}

/// The two must have a common shape.
Term Specialiser::pick(const Term& field, Ref index, const Term& orElse) {
  const std::vector<Leaf> entries = field.leaves();
  const std::vector<Leaf> fallbacks = orElse.leaves();
  std::size_t next = 0;
  return joinShapes(field, orElse).value_or(field).mapLeaves([&](const Term& shape) {
    const Ref picked = b_.local(Op::Pick, {b_.asField(entries[next]), index, fallbacks[next].own});
    ++next;
    return Term(shape.type(), {picked});
  });
}

Term Specialiser::bestBy(Builtin builtin, const Arguments& arguments) {
  markAggregate(false);
  const std::string_view name = info(builtin).name;
  for (const Argument& given : arguments) expectData(given, fmt::format("be given to `{}`", name));
  expectLocal(arguments[2], fmt::format("the `orElse` of `{}`", name));
  const std::string what = fmt::format("the `value` and the `orElse` of `{}`", name);
  commonShape(arguments[1].value, arguments[2].value, {what, arguments[2].span});
  return pick(arguments[1].value, bestNeighbour(arguments[0].value, builtin == Builtin::MaxHoodPlusBy),
              arguments[2].value);
}

Term Specialiser::foldhood(const Arguments& arguments, bool withOwn) {
  const Argument& init = arguments[0];
  const Argument& op = arguments[1];
  expectData(init, "be folded");
  expectData(arguments[2], "be folded");
  expectLocal(init, "the first value of `foldhood`");
  markAggregate(false);
  const Term field =
      arguments[2].value.mapLeaves([&](const Term& x) { return Term(x.type(), {x.leaf().own, b_.asField(x.leaf())}); });
  // `Pick` gives the own entry for the index -1.
  const Ref lead = b_.num(withOwn ? 1 : 0);
  const Ref count = b_.local(Op::Add, {b_.local(Op::Count, {}), lead});
  return repeat(count, {init.value, resultSpan(op)}, [&](Ref index, const Term& carried) {
    const Term entry = pick(field, withOwn ? b_.local(Op::Subtract, {index, lead}) : index, field);
    Fragment step = b_.build([&] { return call(op, {{carried, init.span}, {entry, arguments[2].span}}); });
    if (step.effects.isAggregate()) {
      b_.fail(op.span, "the `op` of `foldhood` cannot be aggregate", {},
              "it runs once for each entry: compute that before the fold",
              {b_.note(step.effects.aggregate, "this makes it aggregate")});
    }
    if (step.effects.readsField != noSite || step.value.hasField()) {
      std::vector<Diagnostic::Note> notes;
      if (step.effects.readsField != noSite) notes.push_back(b_.note(step.effects.readsField, "this is a field"));
      b_.fail(op.span, "the `op` of `foldhood` cannot read a field", {},
              "fold over a tuple of the fields, so that `op` gets an entry of each", std::move(notes));
    }
    return b_.splice(std::move(step));
  });
}

void Specialiser::inheritStuck(Leaf result, Leaf a, Leaf b) {
  for (const Ref source : {a.own, b.own}) {
    if (const auto found = stuck_.find(source); found != stuck_.end())
      stuck_.insert_or_assign(result.own, found->second);
  }
}

void Specialiser::warnIfStuck(const Term& state, const Term& next) {
  const std::vector<Leaf> before = state.leaves();
  const std::vector<Leaf> after = next.leaves();
  for (std::size_t i = 0; i < after.size(); ++i) {
    const auto found = stuck_.find(after[i].own);
    if (found == stuck_.end() || found->second.state != before[i].own) continue;
    const Span span = (*b_.sites)[found->second.site].span;
    if (std::ranges::count(warnedAt_, span) > 0) continue;
    warnedAt_.push_back(span);
    Diagnostic warning =
        b_.sites->at(found->second.site, "this distance can never rise, so it will not recover when a source goes");
    warning.severity = Diagnostic::Severity::Warning;
    warning.label = "this includes the device's own last value, at range 0";
    warning.hint = "use minHoodPlus, which leaves the own entry out";
    result_.warnings.push_back(std::move(warning));
  }
}

}  // namespace shoal::lang
