#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "lang/specialise/specialiser.hpp"

namespace shoal::lang {

Term Specialiser::eval(const ast::If& branch, Span span) {
  return evalIf(*branch.condition, *branch.then, branch.otherwise.get(), span);
}

Term Specialiser::evalIf(const ast::Expr& condition, const ast::Expr& then, const ast::Expr* otherwise, Span span) {
  const Argument test = argument(condition);
  expect(test, Type::Kind::Bool, "a condition");
  const auto first = [&] {
    Term value = eval(then);
    if (otherwise == nullptr && !value.isNever() && !sameShape(value, Term::unit())) {
      b_.fail(span, "this `if` has a value, so it needs an `else`", "expected (), found " + value.toString(),
              "add `else` and the value for when the condition is false");
    }
    return value;
  };
  return conditional(test, first, [&] { return otherwise == nullptr ? Term::unit() : eval(*otherwise); },
                     {.blame = otherwise == nullptr ? span : otherwise->span});
}

Term Specialiser::conditional(const Argument& condition, const Thunk& then, const Thunk& otherwise,
                              const Choice& choice) {
  // On the heap, since calls nest through here.
  std::vector<Fragment> arms;
  arms.reserve(2);
  for (const Thunk* arm : {&then, &otherwise}) arms.push_back(b_.build(*arm));
  return joinArms(condition, arms[0], arms[1], choice);
}

Term Specialiser::joinArms(const Argument& condition, Fragment& then, Fragment& otherwise, const Choice& choice) {
  const Leaf test = condition.value.isNever() ? Leaf{b_.num(0)} : condition.value.leaf();
  if (choice.hoistsAggregate && then.effects.isAggregate())
    return select(test, b_.splice(std::move(then)), otherwise.value);
  Effects effects = then.effects;
  effects.add(otherwise.effects);
  if (effects.isAggregate()) {
    makeScopes(condition, then, otherwise);
  } else if (test.isField() && effects.acts != noSite) {
    b_.fail(condition.span, "this condition is a field, so what depends on it cannot use `output` or `random`",
            "expected bool, found " + condition.value.toString(),
            "it runs once for each entry: move the call out, or reduce the condition with anyHood(…)",
            {b_.note(effects.acts, "the call is here")});
  }
  b_.effects.add(effects);
  const Term shape = commonShape(then.value, otherwise.value, choice);
  if (test.isField()) expectData({shape, condition.span}, "be chosen by a condition that is a field");

  ir::Node node{.kind = ir::Node::Kind::If, .guarded = choice.guarded, .operands = {test.own}};
  Term data;
  if (test.isField()) {
    node.kind = ir::Node::Kind::EntryIf;
    node.operands.push_back(test.others);
    for (Fragment* arm : {&then, &otherwise}) {
      if (arm->value.isNever())
        arm->value = shape.mapLeaves([&](const Term& x) { return Term(x.type(), {b_.num(0)}); });
      for (const Leaf leaf : arm->value.leaves()) arm->region.yields.push_back(leaf.entries());
    }
    while (node.results.size() < then.region.yields.size()) node.results.push_back(b_.unit.fresh(true));
  } else {
    data = b_.fresh(shape);
    node.results = Builder::refs(data);
    for (Fragment* arm : {&then, &otherwise}) {
      b_.extend(arm->region, [&] { b_.unit.body.yields = b_.refsAs(arm->value, shape); });
    }
  }
  const std::vector<Ref> results = node.results;
  node.regions.push_back(std::move(then.region));
  node.regions.push_back(std::move(otherwise.region));
  b_.add(std::move(node));

  if (test.isField()) {
    const std::vector<Leaf> first = then.value.leaves();
    const std::vector<Leaf> second = otherwise.value.leaves();
    std::size_t next = 0;
    data = Term::assemble(shape.type(), [&] {
      const Leaf leaf{b_.local(Op::Select, {test.own, first[next].own, second[next].own}), results[next]};
      ++next;
      return leaf;
    });
  } else if (data.kind() == Term::Kind::Leaf) {
    inheritStuck(data.leaf(), then.value.leaf(), otherwise.value.leaf());
  }
  return withFunctions(data, test, then.value, otherwise.value);
}

void Specialiser::makeScopes(const Argument& condition, Fragment& then, Fragment& otherwise) {
  if (condition.value.hasField()) {
    const vm::SiteId cause = (then.effects.isAggregate() ? then : otherwise).effects.aggregate;
    b_.fail(condition.span, "an `if` with an aggregate arm needs a local condition, not a field",
            "expected bool, found " + condition.value.toString(),
            "use mux(…) { … } { … }, which evaluates both arms and selects for each entry",
            {b_.note(cause, "this makes the arm aggregate")});
  }
  vm::Place place{.kind = vm::Place::Kind::Branch, .sent = true};
  for (Fragment* arm : {&then, &otherwise}) {
    checkLeavesScope(*arm, "an arm of an aggregate `if`");
    place.arms.push_back(std::move(arm->record.places));
  }
  const std::uint32_t slot = b_.addPlace(std::move(place), 1);
  std::uint32_t number = 0;
  for (Fragment* arm : {&then, &otherwise}) {
    ir::Node scope{.kind = ir::Node::Kind::Scope, .op = Op::EnterArm, .immediates = {slot, ++number, 1}};
    scope.regions.push_back(std::exchange(arm->region, {}));
    b_.extend(arm->region, [&] { b_.add(std::move(scope)); });
  }
  if (b_.effects.aligns == noSite) b_.effects.aligns = b_.site();
}

void Specialiser::checkLeavesScope(const Fragment& scope, std::string_view what) {
  const std::string hint = "a field holds only the neighbours of its scope: reduce it inside, as with sumHood(…)";
  expectLocal({scope.value, b_.span}, fmt::format("the value of {}", what), hint);
  if (capturesField(scope.value, scope.firstValue)) {
    b_.fail(b_.span, fmt::format("a field made in {} cannot leave it inside a function", what), {}, hint);
  }
}

Term Specialiser::commonShape(const Term& a, const Term& b, const Choice& choice) {
  std::optional<Term> shape = joinShapes(a, b);
  if (!shape) {
    b_.fail(choice.blame, fmt::format("{} must have one type", choice.what),
            fmt::format("expected {}, found {}", a.toString(), b.toString()));
  }
  b_.checkSize(shape->type());
  return std::move(*shape);
}

/// The two must have a common shape.
Term Specialiser::select(Leaf condition, const Term& a, const Term& b) {
  if (a.isNever() || b.isNever()) return a.isNever() ? b : a;
  const std::vector<Leaf> first = a.leaves();
  const std::vector<Leaf> second = b.leaves();
  std::size_t next = 0;
  const Term data = joinShapes(a, b).value_or(a).mapLeaves([&](const Term& shape) {
    const Leaf leaf = b_.each(Op::Select, {condition, first[next], second[next]});
    inheritStuck(leaf, first[next], second[next]);
    ++next;
    return Term(shape.type(), leaf);
  });
  return withFunctions(data, condition, a, b);
}

/// `data` with each function replaced by the choice between those of `a` and `b`.
Term Specialiser::withFunctions(const Term& data, Leaf condition, const Term& a, const Term& b) {
  if (!data.hasFunction() || a.isNever() || b.isNever()) return data;
  if (data.kind() == Term::Kind::Function) {
    return sameFunctions(a, b) ? a : chooseFunction(condition, a.callable(), b.callable());
  }
  std::vector<Term> components;
  for (std::size_t i = 0; i < data.components().size(); ++i) {
    components.push_back(withFunctions(data.components()[i], condition, a.components()[i], b.components()[i]));
  }
  return Term::tuple(std::move(components));
}

Term Specialiser::chooseFunction(Leaf condition, const Callable& a, const Callable& b) {
  Callable both{a.options};
  Ref second = ir::none;
  for (std::size_t i = 0; i < b.options.size(); ++i) {
    const Callee& callee = b.options[i];
    b_.charge(both.options.size());
    // A function is known by where it is written, whatever it has captured.
    const auto twin = std::ranges::find_if(both.options, [&](const Callee& other) {
      return other.kind == callee.kind && other.function == callee.function && other.index == callee.index;
    });
    const Ref position = b_.num(static_cast<double>(twin - both.options.begin()));
    if (twin == both.options.end()) {
      both.options.push_back(callee);
    } else {
      twin->environment = chooseEnvironment(condition.own, twin->environment, callee.environment);
    }
    second = i == 0 ? position
                    : b_.local(Op::Select,
                               {b_.local(Op::Equal, {b.selector, b_.num(static_cast<double>(i))}), position, second});
  }
  if (both.options.size() > 1) {
    both.selector = b_.local(Op::Select, {condition.own, a.options.size() == 1 ? b_.num(0) : a.selector, second});
  }
  return Term(std::move(both));
}

Environment* Specialiser::chooseEnvironment(Ref condition, Environment* a, Environment* b) {
  if (a == b) return a;
  b_.charge(1);
  Environment* parent = chooseEnvironment(condition, a->parent, b->parent);
  return &environments_.emplace_back(Environment{a->function, parent, {}, condition, a, b});
}

Term Specialiser::mux(const Arguments& arguments) {
  expect(arguments[0], Type::Kind::Bool, "the condition of `mux`");
  const Leaf condition = arguments[0].value.leaf();
  const Term shape = commonShape(arguments[1].value, arguments[2].value, {"the values of `mux`", arguments[2].span});
  if (condition.isField()) expectData({shape, arguments[0].span}, "be chosen by a condition that is a field");
  Term chosen = select(condition, arguments[1].value, arguments[2].value);
  if (!chosen.hasField() || chosen.hasFunction()) return chosen;
  // A tuple that is selected as one value is a field if any component is.
  return chosen.mapLeaves([&](const Term& x) { return Term(x.type(), {x.leaf().own, b_.asField(x.leaf())}); });
}

}  // namespace shoal::lang
