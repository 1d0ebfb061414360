#include "lang/specialise/holes.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "base/finally.hpp"
#include "lang/specialise/arguments.hpp"
#include "lang/specialise/calls.hpp"
#include "lang/specialise/checks.hpp"
#include "lang/specialise/conditionals.hpp"
#include "lang/specialise/evaluator.hpp"
#include "lang/specialise/ports.hpp"
#include "lang/specialise/ranges.hpp"
#include "lang/specialise/records.hpp"
#include "lang/specialise/state.hpp"

namespace shoal::lang {
namespace {

using Line = ast::Statement::Kind;

bool isVector(const Term& value) {
  return !value.components().empty() &&
         std::ranges::all_of(value.components(), [](const Term& part) { return part.is(Type::Kind::Num); });
}

/// A record may mix the kinds, since a policy sees each of its components by name.
bool isObservable(const Term& value) {
  const auto isSimple = [](const Term& x) { return !x.hasFunction() && x.type().kind() <= Type::Kind::String; };
  if (value.type().names().empty()) return isSimple(value) || isVector(value);
  return std::ranges::all_of(value.components(), isSimple);
}

/// The value of the action whose number is `index`.
Term pickAction(Builder& b, Leaf index, const Arguments& actions) {
  Term chosen = actions[0].value;
  for (std::size_t i = 1; i < actions.size(); ++i) {
    const Term shape = commonShape(b, chosen, actions[i].value, "the actions of a hole", actions[i].span);
    if (index.isField()) expectData(b, {shape, actions[i].span}, "be chosen for each neighbour");
    chosen = select(b, b.each(Op::Equal, {index, {b.num(static_cast<double>(i))}}), actions[i].value, chosen);
  }
  return chosen;
}

}  // namespace

/// One call of a hole. Its *choice* is the number of its action, or the value of its `choose`.
class Holes::Expansion {
 public:
  Expansion(Holes& holes, Environment& environment)
      : holes_(holes),
        b_(holes.b_),
        environment_(environment),
        function_(*environment.function),
        shared_(holes.shared_[&function_]),
        choose_(findLine(function_, Line::Choose)),
        trained_(holes.isTrained(function_)) {
    for (const ast::Statement& line : statementsOf(function_)) {
      if (line.kind == Line::Action) actions_.push_back(line.pattern.name);
    }
  }

  /// For `Builder::fixpoint`. The last choice is kept only if it is read, and for each neighbour only if the hole
  /// decides so, which an attempt finds out only at its end.
  std::optional<Term> attempt();
  Term lastAction();
  bool inTraining() const { return trainingLine_ != nullptr; }
  /// Whether the reward or the target that is being evaluated will be part of the program.
  bool keepsLine() const {
    return trained_ && (trainingLine_->kind == Line::Reward || !holes_.inputs_.options.trainsOnDevices);
  }
  const std::string& name() const { return function_.name; }
  bool isGuessingType() const { return guessingType_; }

 private:
  /// What the lines give to decide on.
  struct Decision {
    Term when;
    std::map<const ast::Statement*, Term> observed;  ///< In the order of the lines.
    Arguments actions;
    bool finishes = true;  ///< Nothing that the decision needs is `Never`.
  };

  Decision readHole(bool defaultFirst);
  void readLine(const ast::Statement& line, Decision& decision);
  void observe(const ast::Statement& line, const Term& value, Decision& decision);
  const Value& bounds();
  Term withinBounds(const Term& value);
  void checkSameType(const ast::Statement& line, std::string_view what, const Type& type);
  void registerHole(const Decision& decision, bool forEach);
  std::pair<Term, Ref> decide(const Decision& decision);
  void forTraining(const ast::Statement& line, const std::function<void()>& body);
  void reward(const ast::Statement& line, const Term& result, Ref step, bool perNeighbour);
  void target(const ast::Statement& line, Ref step, bool perNeighbour);

  Holes& holes_;
  Builder& b_;
  Environment& environment_;
  const ast::Function& function_;
  Shared& shared_;
  const ast::Statement* choose_;  ///< Null if the hole has actions.
  bool trained_;
  std::vector<std::string> actions_;
  std::uint32_t index_ = 0;
  Term kept_;        ///< The shape of the state that holds the last choice; `Never` while there is none.
  Term lastChoice_;  ///< That state's value. For a `choose` it is NaN before the first choice, which is never NaN.
  Term fallback_;    ///< The default of the `choose` within its bounds, once that line has been evaluated.
  bool needsLastChoice_ = false;
  bool guessingType_ = false;
  const ast::Statement* trainingLine_ = nullptr;  ///< The reward or the target, while it is evaluated.
};

std::optional<Term> Holes::Expansion::attempt() {
  b_.markAggregate(true);
  const Ref first = b_.num(choose_ != nullptr ? std::numeric_limits<double>::quiet_NaN() : 0);
  const Term init = kept_.mapLeaves([&](const Term& /*leaf*/) { return Term::num({first}); });
  const State state = kept_.isNever() ? State() : loadState(b_, kept_, init);
  lastChoice_ = state.value;
  fallback_ = {};
  const Decision decision = readHole(!kept_.isNever());
  if (std::exchange(guessingType_, false)) {
    kept_ = fallback_.isNever() ? shapeOfBounds(bounds(), first) : fallback_;
    return std::nullopt;
  }
  if (!decision.finishes) return choose_ != nullptr ? fallback_ : decision.actions[0].value;
  const auto [choice, step] = decide(decision);
  const bool forEach = choice.hasField() || b_.hasUnknowns;  // What is not known may be a field.
  if (const ast::Statement* line = findLine(function_, Line::Target)) target(*line, step, forEach);
  if (needsLastChoice_) {
    const std::optional<Term> joined = joinShapes(kept_, choice);
    if (!joined) {
      b_.fail(Fault::TypeMismatch, choose_->value->span,
              "the type of this default depends on `lastAction()`, which has its type",
              fmt::format("expected {}, found {}", kept_.type().toString(), choice.type().toString()),
              "write the bounds as vectors, as in `(-1, -1)..(1, 1)`");
    }
    kept_ = *joined;
    if (!sameShape(kept_, state.value)) return std::nullopt;
    storeState(b_, state, choice);
  }
  Term result = choose_ != nullptr ? choice : pickAction(b_, choice.leaf(), decision.actions);
  lastChoice_ = choice;
  if (const ast::Statement* line = findLine(function_, Line::Reward)) reward(*line, result, step, forEach);
  return result;
}

/// With `defaultFirst`, the lines that the default of a `choose` needs run before the others, which can then have that
/// default as their first `lastAction()`.
Holes::Expansion::Decision Holes::Expansion::readHole(bool defaultFirst) {
  Decision decision{.when = Term::boolean({b_.num(1)})};
  for (const bool early : {true, false}) {
    for (const ast::Statement& line : statementsOf(function_)) {
      if ((defaultFirst && line.feedsDefault) == early) readLine(line, decision);
    }
  }
  return decision;
}

void Holes::Expansion::readLine(const ast::Statement& line, Decision& decision) {
  if (line.kind == Line::Reward || line.kind == Line::Target) return;
  if (line.kind == Line::When || line.kind == Line::Choose) {
    const Argument given = holes_.evaluator_.argument(*line.value);
    decision.finishes = decision.finishes && !given.value.isNever();
    if (line.kind == Line::When) {
      expect(b_, given, Type::Kind::Bool, "`when`");
      decision.when = given.value;
    } else if (given.value.is(Type::Kind::Num) || isVector(given.value)) {
      fallback_ = withinBounds(given.value);
    } else if (!given.value.isNever()) {
      b_.demand(Fault::TypeMismatch, given.span, "the default of `choose`", "a num or a vector",
                "expected num or a tuple of nums, found " + given.value.toString(),
                "to pick among other values, write an `action` for each");
    }
    return;
  }
  const Term value = holes_.evaluator_.execute(line);
  if (line.kind == Line::Action) decision.actions.push_back({value, line.value->span});
  if (line.kind == Line::Observe) observe(line, value, decision);
}

void Holes::Expansion::observe(const ast::Statement& line, const Term& value, Decision& decision) {
  if (!isObservable(value)) {
    b_.demand(Fault::TypeMismatch, line.value->span, "an observation", "a num, a vector, a bool or a string",
              (value.type().names().empty() ? "expected num, a tuple of nums, bool or string, found "
                                            : "expected a record of nums, bools and strings, found ") +
                  value.toString(),
              "observe each part that matters on its own line");
  }
  decision.observed[&line] = value;
  decision.finishes = decision.finishes && !value.isNever();
}

const Value& Holes::Expansion::bounds() {
  if (!shared_.bounds) shared_.bounds = evaluateBounds(holes_.inputs_, function_, b_);
  return *shared_.bounds;
}

Term Holes::Expansion::withinBounds(const Term& value) {
  const vm::Param::Range range =
      readRange(*choose_, bounds(), value.type().width(), value.type().names(), *holes_.inputs_.modules.sources);
  return clampToRange(b_, value, range);
}

void Holes::Expansion::checkSameType(const ast::Statement& line, std::string_view what, const Type& type) {
  const Type& first = shared_.types.try_emplace(&line, type).first->second;
  if (type == first) return;
  b_.fail(Fault::TypeMismatch, function_.span,
          fmt::format("the {} `{}` must have one type in every call of the hole", what, line.pattern.name),
          fmt::format("expected {}, found {}", first.toString(), type.toString()),
          "all calls share one policy: write a second hole for the other type");
}

/// Adds the hole to the program at its first call, and checks that later calls agree with that one.
void Holes::Expansion::registerHole(const Decision& decision, bool forEach) {
  vm::Hole hole{.name = function_.name,
                .actions = actions_,
                .hasReward = findLine(function_, Line::Reward) != nullptr,
                .hasTarget = findLine(function_, Line::Target) != nullptr,
                .inLibrary = function_.parent->inLibrary};
  for (const auto& [line, value] : decision.observed) {
    checkSameType(*line, "observation", value.type());
    const Type& type = value.type();
    if (type.parts().empty()) hole.observations.push_back({line->pattern.name, type});
    for (std::size_t i = 0; i < type.parts().size(); ++i) {
      hole.observations.push_back({line->pattern.name + '.' + type.componentName(i), type.parts()[i]});
    }
  }
  if (choose_ != nullptr) {
    checkSameType(*choose_, "choice", fallback_.type());
    auto [low, high] = readRange(*choose_, bounds(), fallback_.type().width(), fallback_.type().names(),
                                 *holes_.inputs_.modules.sources);
    hole.continuous = {choose_->pattern.name, fallback_.type(), std::move(low), std::move(high)};
  }
  if (!shared_.index) {
    shared_.index = static_cast<std::uint32_t>(holes_.holes_.size());
    if (trained_) holes_.trained_.push_back(holes_.holes_.size());
    holes_.holes_.push_back(std::move(hole));
  }
  index_ = *shared_.index;
  if (forEach) holes_.holes_[index_].perNeighbour = true;
}

/// Gives the choice, and the step that a reward or a target belongs to.
std::pair<Term, Ref> Holes::Expansion::decide(const Decision& decision) {
  std::vector<Leaf> read{decision.when.leaf()};
  for (const auto& [line, value] : decision.observed) std::ranges::copy(value.leaves(), std::back_inserter(read));
  std::ranges::copy(fallback_.leaves(), std::back_inserter(read));
  const bool forEach = std::ranges::any_of(read, &Leaf::isField);
  registerHole(decision, forEach);

  ir::Node node{.op = forEach ? Op::DecideEach : Op::Decide};
  if (choose_ != nullptr) node.op = forEach ? Op::ChooseEach : Op::Choose;
  if (forEach) node.operands.push_back(neighbourIds());
  for (const Leaf leaf : read) node.operands.push_back(leaf.entries());
  // Nothing is decided for the device's own entry, which is the default.
  Term choice = (choose_ != nullptr ? fallback_ : Term::num({b_.num(0)})).mapLeaves([&](const Term& x) {
    const Ref chosen = node.results.emplace_back(b_.unit.fresh(forEach));
    return Term::num(forEach ? Leaf{x.leaf().own, chosen} : Leaf{chosen});
  });
  const Ref step = node.results.emplace_back(b_.unit.fresh(false));
  node.immediates = {index_, node.results[0]};  // The result is unique to this call, so it serves to tell calls apart.
  b_.add(std::move(node));
  return {std::move(choice), step};
}

/// Builds a reward or a target. If the hole is not trained, it is only checked, and leaves no trace.
void Holes::Expansion::forTraining(const ast::Statement& line, const std::function<void()>& body) {
  const std::uint32_t recordWidth = b_.record.width;
  trainingLine_ = &line;
  const bool isKept = keepsLine();
  const bool wasChecking = std::exchange(b_.onlyChecking, b_.onlyChecking || !isKept);
  Fragment built = b_.build([&] {
    isKept ? body() : holes_.ports_.inDraft(body);
    return Term();
  });
  trainingLine_ = nullptr;
  b_.onlyChecking = wasChecking;
  if (built.effects.aligns != noSite) {
    b_.fail(
        Fault::EffectNotAllowed, b_.innermost(built.effects.aligns, line.span),
        fmt::format("a {} cannot send, open a scope or call a hole", line.kind == Line::Reward ? "reward" : "target"),
        {},
        "training must exchange the same messages as deployment: compute this in a `val` above, and use `mux` for "
        "`if`");
  }
  if (isKept) {
    b_.splice(std::move(built));
  } else {
    b_.record.width = recordWidth;
  }
}

void Holes::Expansion::reward(const ast::Statement& line, const Term& result, Ref step, bool perNeighbour) {
  if (choose_ != nullptr) bindPattern(b_, environment_, choose_->pattern, result);
  forTraining(line, [&] {
    const Argument function = holes_.evaluator_.argument(*line.value);
    b_.span = function.span;
    const Argument value{holes_.calls_.call(function, {{result, function.span}}), resultSpan(function)};
    expect(b_, value, Type::Kind::Num, "a reward");
    if (!perNeighbour) expectLocal(b_, value, "the reward of a hole that decides once for the device");
    if (value.value.isNever()) return;
    b_.effect(Op::Reward, {step, value.value.leaf().entries()}, {index_, perNeighbour ? 1U : 0U});
  });
}

void Holes::Expansion::target(const ast::Statement& line, Ref step, bool perNeighbour) {
  forTraining(line, [&] {
    if (choose_ == nullptr) checkActionNames(b_, *line.value, function_.name, actions_);
    const Argument given = holes_.evaluator_.argument(*line.value);
    if (given.value.isNever()) return;
    const Type wanted = choose_ != nullptr ? fallback_.type() : Type::string();
    if (given.value.type() != wanted) {
      const std::string label = fmt::format("expected {}, found {}", wanted.toString(), given.value.toString());
      if (choose_ != nullptr) {
        b_.fail(Fault::TypeMismatch, given.span, "a target must have the type of the choice", label,
                recordHint(wanted, given.value.type()));
      }
      b_.demand(Fault::TypeMismatch, given.span, "a target", "the name of an action", label,
                fmt::format("write the name in quotes, as in \"{}\"", actions_[0]));
    }
    if (!perNeighbour) expectLocal(b_, given, "the target of a hole that decides once for the device");
    std::vector<Ref> operands{step};
    for (const Leaf leaf : given.value.leaves()) operands.push_back(leaf.entries());
    b_.span = given.span;
    b_.effect(Op::Target, std::move(operands), {index_, perNeighbour ? 1U : 0U});
  });
}

Term Holes::Expansion::lastAction() {
  // A reward is given this round's choice, and a target that is dropped needs no state.
  if (!inTraining() || (keepsLine() && trainingLine_->kind == Line::Target)) needsLastChoice_ = true;
  const Term& last = lastChoice_;
  if (choose_ == nullptr) {
    Arguments names;
    for (const std::string& name : actions_) names.push_back({b_.constant(name, Type::string())});
    return last.isNever() ? names[0].value : pickAction(b_, last.leaf(), names);
  }
  if (last.isNever()) {
    if (fallback_.isNever()) guessingType_ = true;
    return fallback_;
  }
  // The default cannot start from itself, so it starts from 0, which is what `withinBounds` makes of NaN.
  if (fallback_.isNever()) return withinBounds(last);
  return select(b_, b_.each(Op::IsNaN, {last.leaves()[0]}), fallback_, last);
}

Term Holes::call(Environment& environment) {
  Expansion expansion(*this, environment);
  Expansion* outer = std::exchange(current_, &expansion);
  const Finally returned([&] { current_ = outer; });
  const Span outerSpan = std::exchange(b_.span, environment.function->span);
  const std::vector<std::optional<Term>> parameters = environment.variables;
  Fragment body = b_.fixpoint([&] {
    environment.variables = parameters;
    return expansion.attempt();
  });
  b_.span = outerSpan;
  return b_.splice(std::move(body));
}

Term Holes::lastAction() {
  if (current_ == nullptr) b_.fail(Fault::Misplaced, b_.span, "`lastAction` can stand only in a hole");
  return current_->lastAction();
}

Term Holes::oracle(const Argument& name, bool ofNeighbours) {
  if (!inTraining()) {
    b_.fail(Fault::Misplaced, b_.span, "an oracle can be read only in the `reward` or the `target` of a hole", {},
            "a deployed device has no global knowledge: read a sensor, or compute the value from the neighbours");
  }
  return ports_.oracle(name, ofNeighbours, current_->name());
}

bool Holes::inTraining() const { return current_ != nullptr && current_->inTraining(); }

bool Holes::isGuessingType() const { return current_ != nullptr && current_->isGuessingType(); }

/// The program's own hole of that name hides the library's.
bool Holes::isTrained(const ast::Function& hole) const {
  if (std::ranges::count(inputs_.options.trainedHoles, hole.name) == 0) return false;
  const auto hides = [&](const ast::Statement& statement) {
    return statement.function && statement.function->kind == ast::Function::Kind::Hole &&
           statement.function->name == hole.name;
  };
  return !hole.parent->inLibrary || std::ranges::none_of(inputs_.modules.files, [&](const auto& file) {
    return !file->inLibrary && std::ranges::any_of(statementsOf(*file), hides);
  });
}

void Holes::moveInto(vm::Program& program) {
  program.holes = std::move(holes_);
  program.trainedHoles = std::move(trained_);
}

}  // namespace shoal::lang
