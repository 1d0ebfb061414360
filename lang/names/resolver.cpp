#include "lang/names/resolver.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "lang/names/builtins.hpp"
#include "lang/names/hole_lines.hpp"
#include "lang/names/own_names.hpp"
#include "lang/names/unknown_names.hpp"
#include "lang/names/well_formed.hpp"

namespace shoal::lang {
namespace {

using ast::Statement;
using NameKind = ast::Name::Kind;

class Resolver {
 public:
  Resolver(ast::Function& file, const Sources& sources, OuterNames& outer, Constants& constants, Faults* faults,
           NameIndex* index)
      : sources_(sources),
        outer_(outer),
        constants_(constants),
        faults_(faults),
        index_(index),
        file_(file),
        function_(&file) {}

  std::vector<const ast::Pattern*> run() && {
    visit(*file_.body);
    file_.definers.resize(file_.variableCount);
    std::vector<const ast::Pattern*> unused = own_.unused();
    std::erase_if(unused, [&](const ast::Pattern* val) { return std::ranges::count(misread_, val->name) > 0; });
    return unused;
  }

 private:
  /// `statement` is null for a parameter. The name is seen from the offset `from` to the end of the innermost scope.
  void bind(const OwnNames::Binding& binding, const Statement* statement, std::uint32_t from) {
    if (index_ != nullptr) index_->bindings.push_back({binding.meaning, statement, {scope_.file, from, scope_.end}});
    own_.bind(binding);
  }

  bool atTopLevel() const { return blocks_.size() == 1 && function_ == &file_; }
  bool directlyInHole() const {
    return function_->kind == ast::Function::Kind::Hole &&
           blocks_.back() == std::get_if<ast::Block>(&function_->body->node);
  }

  /// `statement` is null for a parameter. At the top level, `declare` has already numbered the variables.
  void bindPattern(ast::Pattern& pattern, Statement* statement) {
    const Statement* definer = atTopLevel() ? statement : nullptr;
    Statement* line = directlyInHole() ? statement : nullptr;
    const bool isVal = statement != nullptr && statement->kind == Statement::Kind::Val && !statement->faulty;
    forEachName(pattern, [&](ast::Pattern& name) {
      if (definer == nullptr) name.variable = function_->variableCount++;
      bind({.name = name.name,
            .meaning = {.kind = NameKind::Variable,
                        .function = function_,
                        .index = name.variable,
                        .definer = definer,
                        .span = name.span},
            .unusedVal = isVal ? &name : nullptr,
            .holeLine = line,
            .isHoleParameter = statement == nullptr && function_->kind == ast::Function::Kind::Hole},
           statement, statement != nullptr ? statement->span.end : pattern.span.end);
    });
  }

  void bindDef(Statement& def, std::uint32_t from) {
    bind({.name = def.function->name,
          .meaning = {.kind = NameKind::Function,
                      .function = def.function.get(),
                      .definer = atTopLevel() ? &def : nullptr,
                      .span = def.function->span},
          .holeLine = directlyInHole() ? &def : nullptr},
         &def, from);
  }

  /// Replaces `alias.name`, which was parsed as a component, by the imported name.
  bool resolveQualified(ast::Expr& expr) {
    const auto* component = std::get_if<ast::Component>(&expr.node);
    const auto* alias = component == nullptr ? nullptr : std::get_if<ast::Name>(&component->tuple->node);
    if (alias == nullptr || component->label.name.empty()) return false;
    if (own_.has(alias->text)) return false;
    std::optional<Meaning> meaning = Meaning();  // It stays unresolved if the import lacks the name.
    attempt(faults_, [&] {
      // GCC drops the earlier value of a variable that is assigned a call's result, even if the call throws.
      const std::optional<Meaning> found = outer_.findIn(alias->text, component->label);
      meaning = found;
    });
    if (!meaning) return false;
    if (index_ != nullptr) index_->uses.push_back({component->tuple->span, meaningOfAlias(file_, alias->text)});
    ast::Name name{.text = component->label.name, .qualifier = alias->text};
    const Span span = component->label.span;
    give(expr.node.emplace<ast::Name>(std::move(name)), *meaning, span);
    return true;
  }

  void visit(ast::Expr& expr) {
    if (resolveQualified(expr)) return;
    std::visit([&](auto& node) { this->visit(node, expr.span); }, expr.node);
  }
  void visit(std::vector<ast::ExprPtr>& exprs) {
    for (const ast::ExprPtr& expr : exprs) visit(*expr);
  }

  void visit(ast::Number& /*literal*/, Span /*span*/) {}
  void visit(ast::Boolean& /*literal*/, Span /*span*/) {}
  void visit(ast::String& /*literal*/, Span /*span*/) {}
  void visit(ast::List& list, Span /*span*/) { visit(list.elements); }
  void visit(ast::Unary& unary, Span /*span*/) { visit(*unary.operand); }
  void visit(ast::Component& component, Span /*span*/) { visit(*component.tuple); }
  void visit(ast::Lambda& lambda, Span /*span*/) { visit(*lambda.function); }

  void visit(ast::Tuple& tuple, Span /*span*/) {
    UniqueNames names(sources_, "components");
    const bool differ = attempt(faults_, [&] {
      for (const ast::Label& label : tuple.labels) names.add(label.name, label.span);
    });
    visit(tuple.components);
    unsure_ = unsure_ || !differ;  // It has no type, so the statement must not be evaluated.
  }

  void visit(ast::Map& map, Span /*span*/) {
    for (std::size_t i = 0; i < map.keys.size(); ++i) {
      visit(*map.keys[i]);
      visit(*map.values[i]);
    }
  }

  void visit(ast::Chain& chain, Span /*span*/) {
    visit(*chain.first);
    for (const ast::Chain::Link& link : chain.links) visit(*link.operand);
  }

  void visit(ast::Index& index, Span /*span*/) {
    visit(*index.collection);
    visit(*index.key);
  }

  void visit(ast::If& conditional, Span /*span*/) {
    visit(*conditional.condition);
    visit(*conditional.then);
    if (conditional.otherwise) visit(*conditional.otherwise);
  }

  void visit(ast::Call& call, Span /*span*/) {
    if (auto* name = std::get_if<ast::Name>(&call.callee->node)) {
      lookUp(*name, call.callee->span);
    } else {
      visit(*call.callee);
    }
    for (const ast::Argument& argument : call.arguments) {
      if (index_ != nullptr && !argument.name.empty())
        index_->namedArguments.push_back({argument.span, call.callee.get()});
      const bool lacksParameter = &argument == &call.arguments.back() &&
                                  namesBuiltin(*call.callee, trait::lambdaLast) &&
                                  std::holds_alternative<ast::Block>(argument.value->node);
      const bool outer = std::exchange(lacksParameter_, lacksParameter_ || lacksParameter);
      visit(*argument.value);
      lacksParameter_ = outer;
    }
  }

  void visit(ast::Name& name, Span span) {
    lookUp(name, span);
    if (name.kind == NameKind::Builtin && builtins()[name.index].has(trait::delays)) {
      name.kind = NameKind::Unresolved;
      if (unsure_) return;
      report(faults_, errorOf(Fault::Misplaced, {.message = fmt::format("`{}` cannot be passed as a value", name.text),
                                                 .location = sources_.locate(span),
                                                 .label = "it delays its blocks, which no function can do",
                                                 .hint = "call it here, or inside a lambda"}));
    }
  }

  void visit(ast::Block& block, Span span) {
    const std::size_t outerBindings = own_.count();
    blocks_.push_back(&block);
    const Span outerScope =
        std::exchange(scope_, atTopLevel() ? Span{span.file, 0, std::numeric_limits<std::uint32_t>::max()} : span);
    UniqueNames functions(sources_, "functions in one block");
    UniqueNames params(sources_, "params");
    for (Statement& statement : block.statements) {
      if (statement.kind == Statement::Kind::Param) attempt(faults_, [&] { params.add(statement.pattern); });
      if (statement.kind == Statement::Kind::Import && statement.faulty) lacksImport_ = true;
      if (statement.kind != Statement::Kind::Def) continue;
      attempt(faults_, [&] { functions.add(statement.function->name, statement.function->span); });
      bindDef(statement, scope_.begin);
    }
    if (directlyInHole()) {
      visitHoleLines(block.statements);
    } else {
      for (Statement& statement : block.statements) {
        if (atTopLevel()) current_ = &statement;
        visit(statement);
      }
    }
    scope_ = outerScope;
    blocks_.pop_back();
    own_.unbindDownTo(outerBindings);
  }

  void visitHoleLines(std::vector<Statement>& lines) {
    const auto choose = std::ranges::find(lines, Statement::Kind::Choose, &Statement::kind);
    for (Statement& line : lines) {
      holeLines_.beginLine(line);
      const std::size_t outerBindings = own_.count();
      // The name of a choice stands for the hole's result, which only the reward can know.
      const bool seesChoice = line.kind == Statement::Kind::Reward && choose != lines.end();
      if (seesChoice) bindPattern(choose->pattern, &*choose);
      visit(line);
      if (seesChoice) own_.unbindDownTo(outerBindings);
      if (line.kind != Statement::Kind::Choose) continue;
      holeLines_.beginRange(line);
      visit(*line.range);
    }
    holeLines_.endHole(choose != lines.end() ? &*choose : nullptr);
  }

  void visit(Statement& statement) {
    if (statement.faulty && index_ != nullptr) index_->skipped.push_back(statement.span);
    const bool wasUnsure = std::exchange(unsure_, unsure_ || statement.faulty);
    const std::size_t outerUnknowns = unknowns_.size();
    visitParts(statement);
    statement.faulty = std::exchange(unsure_, wasUnsure);
    if (statement.faulty && statement.function) statement.function->faulty = true;
    if (statement.faulty && directlyInHole()) function_->faulty = true;
    unknowns_.resize(outerUnknowns);
  }

  void visitParts(Statement& statement) {
    if (statement.value) visit(*statement.value);
    if (statement.kind == Statement::Kind::Param && statement.range) visit(*statement.range);
    switch (statement.kind) {
      case Statement::Kind::Def:
        bindDef(statement, statement.span.begin);  // Again, since a val above it may have hidden it.
        file_.defs.push_back(statement.function.get());
        if (statement.function->kind == ast::Function::Kind::Hole) {
          ast::Function& hole = *statement.function;
          hole.faulty = std::ranges::any_of(statementsOf(hole), &Statement::faulty) ||
                        !attempt(faults_, [&] { checkHole(hole, sources_); });
          constants_.readsDevice(statement, statement.function->span);
        }
        visit(*statement.function);
        break;
      case Statement::Kind::Val:
        if (!statement.pattern.parts.empty() && !statement.faulty) {
          attempt(faults_, [&] { UniqueNames(sources_, "parts of one pattern").add(statement.pattern); });
        }
        [[fallthrough]];
      case Statement::Kind::Param:
      case Statement::Kind::Observe:
      case Statement::Kind::Action: bindPattern(statement.pattern, &statement); break;
      case Statement::Kind::Import:
        if (index_ != nullptr && !statement.alias.name.empty()) {
          index_->bindings.push_back({{.definer = &statement, .span = statement.alias.span}, &statement, scope_});
        }
        break;
      default: break;
    }
  }

  void visit(ast::Function& function) {
    ast::Function* outerFunction = std::exchange(function_, &function);
    const std::size_t outerBindings = own_.count();
    const Span outerScope = std::exchange(scope_, function.body->span);
    function.parent = outerFunction;
    UniqueNames names(sources_, "parameters");
    for (ast::Parameter& parameter : function.parameters) {
      if (parameter.defaultValue) visit(*parameter.defaultValue);
      if (!attempt(faults_, [&] { names.add(parameter.pattern); })) function.faulty = true;
      bindPattern(parameter.pattern, nullptr);
    }
    visit(*function.body);
    own_.unbindDownTo(outerBindings);
    scope_ = outerScope;
    function_ = outerFunction;
  }

  void lookUp(ast::Name& name, Span span) { give(name, meaningOf(name.text, span), span); }

  void give(ast::Name& name, const Meaning& meaning, Span span) {
    name.kind = meaning.kind;
    name.function = meaning.function;
    name.index = meaning.index;
    if (index_ != nullptr) index_->uses.push_back({span, meaning});
    if (unsure_) return;
    const bool readsDevice = name.kind == NameKind::Ambient || name.kind == NameKind::Host ||
                             (name.kind == NameKind::Builtin && builtins()[name.index].has(trait::device));
    for (const Statement* user : {current_, holeLines_.user()}) {
      if (user != nullptr && meaning.definer != nullptr) constants_.uses(*user, *meaning.definer, span);
      if (user != nullptr && readsDevice) constants_.readsDevice(*user, span);
    }
  }

  Meaning meaningOf(std::string_view name, Span span) {
    if (const OwnNames::Binding* binding = own_.use(name)) {
      if (!unsure_) holeLines_.noteUse(*binding, span);
      return binding->meaning;
    }
    Meaning meaning;
    attempt(faults_, [&] {
      const std::optional<Meaning> outer = outer_.find(name, span);
      if (outer) meaning = *outer;
      if (!outer) reportUnknown(name, span);
    });
    return meaning;
  }

  void reportUnknown(std::string_view name, Span span) {
    if (unsure_ || lacksImport_ || std::ranges::count(unknowns_, name) > 0) return;
    unknowns_.push_back(name);
    UnknownUse use{
        .name = name, .span = span, .statement = current_, .blocks = blocks_, .lacksParameter = lacksParameter_};
    use.ownNames = own_.all();
    Diagnosis diagnosis = diagnose(use, sources_, outer_);
    unsure_ = diagnosis.isForeign;
    misread_.push_back(std::move(diagnosis.meant));
    report(faults_, errorOf({Fault::UnknownName, name}, std::move(diagnosis.error)));
  }

  const Sources& sources_;
  OuterNames& outer_;
  Constants& constants_;
  Faults* faults_;
  NameIndex* index_;
  ast::Function& file_;
  ast::Function* function_;
  const Statement* current_ = nullptr;  ///< The top-level statement that is being resolved.
  bool lacksParameter_ = false;         ///< Inside a plain block that stands where a lambda must.
  HoleLines holeLines_{constants_};
  OwnNames own_;
  std::vector<const ast::Block*> blocks_;
  Span scope_;  ///< Of the innermost block or function.

  // These keep one fault from causing more.
  bool unsure_ = false;       ///< The statement did not parse, or is in another language, so its names may be anything.
  bool lacksImport_ = false;  ///< An import failed, so any name may be one of that file's.
  std::vector<std::string_view> unknowns_;  ///< Those that have been reported in the statements around here.
  std::vector<std::string> misread_;        ///< The vals that an unknown name was probably meant to use.
};

}  // namespace

std::vector<const ast::Pattern*> resolve(ast::Function& file, const Sources& sources, OuterNames& outer,
                                         Constants& constants, Faults* faults, NameIndex* index) {
  return Resolver(file, sources, outer, constants, faults, index).run();
}

}  // namespace shoal::lang
