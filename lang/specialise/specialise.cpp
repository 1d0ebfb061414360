#include "lang/specialise/specialise.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include "lang/codegen/codegen.hpp"
#include "lang/ir/passes.hpp"
#include "lang/specialise/calls.hpp"
#include "lang/specialise/checks.hpp"
#include "lang/specialise/evaluator.hpp"
#include "lang/specialise/holes.hpp"
#include "lang/specialise/identities.hpp"
#include "lang/specialise/ports.hpp"
#include "lang/specialise/ranges.hpp"
#include "vm/convert.hpp"
#include "vm/machine.hpp"

namespace shoal::lang {
namespace {

/// The parts for one walk.
struct Specialiser {
  explicit Specialiser(const Inputs& inputs)
      : b(inputs.modules.sources, startOf(*inputs.modules.files.back())),
        ports(b, inputs.options),
        evaluator(b, inputs, calls, ports, holes),
        calls(b, inputs.options.hostFunctions, evaluator, ports, holes),
        holes(b, inputs, evaluator, calls, ports) {
    b.types = inputs.types;
  }

  static Span startOf(const ast::Function& file) { return {file.span.file, file.span.begin, file.span.begin}; }

  Term evalRange(const ast::Statement& statement) {
    const Argument bounds = evaluator.argument(*statement.range);
    expectData(b, bounds, "be a bound");
    if (b.hasUnknowns) throw FollowOn();
    if (bounds.value.isNever()) b.fail(Fault::BadRange, bounds.span, "a bound of this range never has a value");
    return bounds.value;
  }

  /// Lays out the record: the places, then the result, then the outputs.
  Specialised finish(const Term& result) {
    vm::Program program;
    program.resultType = result.type();
    program.resultSlot = b.record.width;
    b.store(result, program.resultSlot);
    b.unit.outputBase = program.resultSlot + static_cast<std::uint32_t>(result.type().width());
    b.record.width = std::max(b.unit.outputBase + ports.moveInto(program, b.unit.outputBase), 1U);
    b.layouts.front() = std::move(b.record);
    program.layouts = std::move(b.layouts);
    program.sites = b.sites;
    holes.moveInto(program);
    ir::Region prologue = evaluator.takePrologue();
    std::vector<ir::Node>& nodes = b.unit.body.nodes;
    nodes.insert(nodes.begin(), std::make_move_iterator(prologue.nodes.begin()),
                 std::make_move_iterator(prologue.nodes.end()));
    return {.unit = std::move(b.unit), .program = std::move(program)};
  }

  Builder b;
  Ports ports;
  Evaluator evaluator;
  Calls calls;
  Holes holes;
};

/// Runs a program that reads nothing of a device. A constant may be any such expression, so only the machine can
/// compute every one.
Value runConstants(Specialised constants) {
  restrictFields(constants.unit);
  generate(std::move(constants.unit), constants.program);
  const auto program = std::make_shared<const vm::Program>(std::move(constants.program));
  std::vector<vm::Cell> record(program->recordWidth());
  vm::Heap heap;
  vm::Machine(program).run({}, record.data(), heap);
  return vm::load(&record[program->resultSlot], program->resultType);
}

/// The program whose result has two components for each of `findParams`: its value, and its bounds or `()`.
Specialised specialiseParams(const Modules& modules, const Options& options, Faults* faults) {
  const ParamValues none;
  const Inputs inputs{modules, options, none, faults};
  Specialiser walk(inputs);
  std::vector<Term> values;
  for (const auto& file : modules.files) {
    Environment* environment = walk.evaluator.environmentOf(*file);
    walk.evaluator.switchTo(environment);
    for (const ast::Statement& statement : statementsOf(*file)) {
      if (statement.kind != ast::Statement::Kind::Param) continue;
      const std::optional<Term>& value = environment->variables[statement.pattern.variable];
      if (!value) walk.evaluator.defineConstant(*file, statement);
      values.push_back(value.value_or(Term()));
      values.push_back(statement.range ? walk.evalRange(statement) : Term::unit());
    }
  }
  if (walk.b.hasUnknowns) throw FollowOn();
  return walk.finish(Term::tuple(std::move(values)));
}

/// An environment for the code in `function`, in which nothing is known of any variable but those of the file.
Environment* unknownEnvironment(Specialiser& walk, const ast::Function& function) {
  if (function.parent == nullptr) return walk.evaluator.environmentOf(function);
  Environment* environment = walk.b.newEnvironment(function, unknownEnvironment(walk, *function.parent));
  std::ranges::fill(environment->variables, Term());
  return environment;
}

/// Calls each def that `done` did not, with arguments of no known type. What fails then would fail for every type.
void checkUncalledDefs(const Inputs& inputs, Specialiser& done) {
  const ast::Function& main = *inputs.modules.files.back();
  std::vector<const ast::Function*> defs = main.defs;
  std::erase_if(defs, [&](const ast::Function* def) { return def->faulty || done.calls.hasCalled(*def); });
  if (defs.empty()) return;

  // A walk of its own leaves the program as it is.
  Faults faults;
  const Inputs own{inputs.modules, inputs.options, inputs.params, &faults, inputs.types};
  Specialiser walk(own);
  walk.b.hasUnknowns = true;
  walk.b.leaveSteps(500'000);
  for (std::size_t i = 0; i < main.variableCount; ++i) {
    const Term known = done.evaluator.environmentOf(main)->variables[i].value_or(Term());
    walk.evaluator.environmentOf(main)->variables[i] =
        known.hasFunction() ? Term() : known.mapLeaves([&](const Term& leaf) {
          return Term(leaf.type(), {walk.b.num(0), leaf.hasField() ? neighbourIds() : ir::none});
        });
  }
  for (const ast::Function* def : defs) {
    const std::size_t first = faults.all().size();
    try {
      walk.b.span = def->span;
      walk.b.caller = noSite;
      walk.evaluator.switchTo(unknownEnvironment(walk, *def->parent));
      const Term callee(Callee{.function = def, .environment = unknownEnvironment(walk, *def->parent)});
      attempt(&faults, [&] {
        walk.ports.inDraft([&] { walk.calls.call({callee, def->span}, Arguments(def->parameters.size())); });
      });
    } catch (const Error&) {
      return;  // At a limit, which the real arguments may well keep within.
    }
    for (Diagnostic fault : std::span(faults.all()).subspan(first)) {
      // These two depend on the caller: whether it is a hole, and which functions it passes.
      if (fault.code == Fault::Misplaced || fault.code == Fault::BadRecursion) continue;
      const auto isAt = [&](const Diagnostic& error) { return samePlace(error.location, fault.location); };
      if (inputs.faults != nullptr && std::ranges::any_of(inputs.faults->all(), isAt)) continue;
      if (!fault.notes.empty())
        fault.notes.back().message = fmt::format("no call of `{}` is reached, but any would fail", def->name);
      fault.severity = Diagnostic::Severity::Warning;
      fault.code = Fault::UncalledFault;
      fault.subject = def->name;
      done.b.warn(std::move(fault));
    }
  }
}

}  // namespace

Specialised specialise(const Inputs& inputs) {
  Specialiser walk(inputs);
  const ast::Function& main = *inputs.modules.files.back();
  Argument result{Term::unit(), walk.b.span};
  for (const ast::Statement& statement : statementsOf(main)) {
    const Term value = walk.evaluator.execute(statement, mayHaveValue(statementsOf(main), statement));
    result = {statement.kind == ast::Statement::Kind::Expression ? value : Term::unit(), statement.span};
    ++walk.b.statement;
  }
  const bool fits = attempt(inputs.faults, [&] {
    expectLocal(walk.b, result, "the program's result");
    expectData(walk.b, result, "be the program's result");
  });
  walk.b.span = result.span;
  Specialised specialised = walk.finish(fits ? result.value : Term());
  if (inputs.faults == nullptr) identifyPlaces(specialised.program.layouts, *walk.b.sites, inputs.modules);
  specialised.outline = outlineOf(main, inputs.modules.sources, [&](const ast::Pattern& name) {
    const Term value = walk.evaluator.environmentOf(main)->variables[name.variable].value_or(Term());
    if (value.hasField() || value.hasFunction()) walk.b.charge(value.type().components());
    return value.staticType();
  });
  for (Diagnostic& warning : findStuckGradients(specialised.unit, *walk.b.sites)) walk.b.warn(std::move(warning));
  for (Diagnostic& warning : findCutOffSources(specialised.unit, *walk.b.sites, walk.calls.sourceArguments())) {
    walk.b.warn(std::move(warning));
  }
  checkUncalledDefs(inputs, walk);
  specialised.warnings = std::move(walk.b.warnings);
  return specialised;
}

std::vector<const ast::Statement*> findParams(const Modules& modules) {
  std::vector<const ast::Statement*> params;
  for (const auto& file : modules.files) {
    for (const ast::Statement& statement : statementsOf(*file)) {
      if (statement.kind == ast::Statement::Kind::Param) params.push_back(&statement);
    }
  }
  return params;
}

ParamValues evaluateParams(const Modules& modules, const Options& options, Faults* faults) {
  const std::vector<const ast::Statement*> params = findParams(modules);
  if (params.empty()) return {};
  Specialised constants = specialiseParams(modules, options, faults);
  const Type types = constants.program.resultType;
  const Value results = runConstants(std::move(constants));
  ParamValues values;
  for (std::size_t i = 0; i < params.size(); ++i) {
    vm::Param param{.name = params[i]->pattern.name, .value = results.items()[2 * i]};
    if (params[i]->range) {
      const auto given = options.params.find(param.name);
      attempt(faults, [&] {
        param.range =
            checkParamRange(*params[i], param.value, results.items()[2 * i + 1],
                            given == options.params.end() ? nullptr : &given->second.origin, *modules.sources);
      });
    }
    values[params[i]] = {std::move(param), types.parts()[2 * i]};
  }
  return values;
}

Value evaluateBounds(const Inputs& inputs, const ast::Function& hole, Cursor& cursor) {
  Specialiser walk(inputs);
  walk.b.nestWithin(cursor);
  walk.evaluator.switchTo(walk.b.newEnvironment(hole, walk.evaluator.environmentOf(*hole.parent)));
  for (const ast::Statement& line : statementsOf(hole)) {
    if (line.feedsRange) walk.evaluator.execute(line);
  }
  Specialised bounds = walk.finish(walk.evalRange(*findLine(hole, ast::Statement::Kind::Choose)));
  cursor.charge(walk.b.steps());
  return runConstants(std::move(bounds));
}

}  // namespace shoal::lang
