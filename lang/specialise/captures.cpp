#include <set>
#include <utility>

#include "lang/specialise/term.hpp"

namespace shoal::lang {
namespace {

/// Follows the names in closures to the values that they captured, and on through the closures among those.
class CaptureSearch {
 public:
  explicit CaptureSearch(Ref since) : since_(since) {}

  bool search(const Term& term) {
    visit(term);
    while (!found_ && !pending_.empty()) {
      const ast::Function* function = pending_.back().first;
      environment_ = pending_.back().second;
      pending_.pop_back();
      visit(*function);
    }
    return found_;
  }

  void operator()(const ast::Name& name) {
    const bool isDef = name.kind == ast::Name::Kind::Function;
    if (!isDef && name.kind != ast::Name::Kind::Variable) return;
    Environment* holder = environment_;
    while (holder != nullptr && holder->function != (isDef ? name.function->parent : name.function)) {
      holder = holder->parent;
    }
    if (holder == nullptr) return;
    if (isDef) {
      enqueue(name.function, holder);
    } else if (const std::optional<Term>& value = holder->slots[name.index]) {
      visit(*value);
    }
  }
  void operator()(const ast::Tuple& tuple) { visit(tuple.components); }
  void operator()(const ast::List& list) { visit(list.elements); }
  void operator()(const ast::Map& map) {
    visit(map.keys);
    visit(map.values);
  }
  void operator()(const ast::Unary& unary) { visit(unary.operand); }
  void operator()(const ast::Chain& chain) {
    visit(chain.first);
    for (const ast::Chain::Link& link : chain.links) visit(link.operand);
  }
  void operator()(const ast::Call& call) {
    visit(call.callee);
    for (const ast::Argument& argument : call.arguments) visit(argument.value);
  }
  void operator()(const ast::Index& index) {
    visit(index.collection);
    visit(index.key);
  }
  void operator()(const ast::Component& component) { visit(component.tuple); }
  void operator()(const ast::If& branch) {
    for (const ast::ExprPtr* part : {&branch.condition, &branch.then, &branch.otherwise}) visit(*part);
  }
  void operator()(const ast::Block& block) {
    for (const ast::Statement& statement : block.statements) {
      visit(statement.value);
      if (statement.function) visit(*statement.function);
    }
  }
  void operator()(const ast::Lambda& lambda) { visit(*lambda.function); }
  void operator()(const auto& /*literal*/) {}

 private:
  using Closure = std::pair<const ast::Function*, Environment*>;

  void enqueue(const ast::Function* function, Environment* environment) {
    if (seen_.emplace(function, environment).second) pending_.emplace_back(function, environment);
  }

  void visit(const Term& term) {
    found_ = found_ || (term.leaf().isField() && term.leaf().others >= since_);
    for (const Term& component : term.components()) visit(component);
    if (term.kind() != Term::Kind::Function) return;
    for (const Callee& callee : term.callable().options) {
      if (callee.kind == Callee::Kind::Closure) enqueue(callee.function, callee.environment);
    }
  }

  void visit(const ast::Function& function) {
    if (environment_ != nullptr && environment_->ifTrue != nullptr) {
      enqueue(&function, environment_->ifTrue);
      enqueue(&function, environment_->ifFalse);
      return;
    }
    for (const ast::Parameter& parameter : function.parameters) visit(parameter.defaultValue);
    visit(function.body);
  }

  void visit(const ast::ExprPtr& expr) {
    if (expr) std::visit(*this, expr->node);
  }

  void visit(const std::vector<ast::ExprPtr>& exprs) {
    for (const ast::ExprPtr& expr : exprs) visit(expr);
  }

  Ref since_;
  bool found_ = false;
  Environment* environment_ = nullptr;
  std::set<Closure> seen_;
  std::vector<Closure> pending_;
};

}  // namespace

bool capturesField(const Term& term, Ref since) { return term.hasFunction() && CaptureSearch(since).search(term); }

}  // namespace shoal::lang
