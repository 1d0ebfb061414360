#include "lang/syntax/parser.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <tao/pegtl.hpp>

#include "lang/syntax/builder.hpp"
#include "lang/syntax/tokens.hpp"

// The grammar, over tokens. The next two tokens decide each choice (or, for a lambda, the one after the closing
// bracket), so no rule fails once it has taken a step, and the time is linear.
namespace shoal::lang {
namespace {

namespace grammar {
using tao::pegtl::apply, tao::pegtl::at, tao::pegtl::not_at, tao::pegtl::one, tao::pegtl::opt, tao::pegtl::plus,
    tao::pegtl::seq, tao::pegtl::sor, tao::pegtl::star;
using B = TreeBuilder;
using enum Token;

template <Token... tokens>
using Is = one<static_cast<char>(tokens)...>;
template <Token... tokens>
using At = at<Is<tokens...>>;
using Skip = tao::pegtl::any;

template <auto step>
struct Step {
  static auto apply(const auto& input, TreeBuilder& builder) {
    builder.moveTo(input.begin());
    return (builder.*step)();
  }
};
/// Takes steps of the builder. One that returns false fails the rule.
template <auto... steps>
using Do = apply<Step<steps>...>;

template <std::size_t size>
struct Words {
  constexpr Words(const char (&words)[size]) { std::copy_n(words, size, text.begin()); }  // NOLINT: from a literal.
  std::array<char, size> text{};
};
template <Words expected>
struct Rejection {
  static void apply(const auto& input, TreeBuilder& builder) {
    builder.moveTo(input.begin());
    builder.reject(expected.text.data());
  }
};
/// The first of the rules that matches, or else a syntax error.
template <Words expected, typename... Rules>
using Expect = sor<Rules..., apply<Rejection<expected>>>;

/// Items with commas between them, and perhaps after them, and then the closing bracket.
template <Token closer, Words expected, typename... Item>
using ItemsUntil = seq<star<not_at<Is<closer>>, Item..., Expect<expected, Is<Comma>, At<closer>>>, Skip>;
template <typename... Item>
using InParens = ItemsUntil<CloseParen, "`,` or `)`", Item...>;
template <typename... Item>
using InSquares = ItemsUntil<CloseSquare, "`,` or `]`", Item...>;

struct Expression;
struct Operand;
struct Statement;

struct Identifier : Is<Name, In, Observe, Action, Choose, When, Target, Reward> {};
struct NamePattern : seq<Identifier, Do<&B::pushName>> {};
template <auto step>
struct Label : seq<at<Identifier, Is<Assign>>, Do<step>, Skip, Skip> {};
struct Pattern : Expect<"a name", NamePattern,
                        seq<Is<OpenParen>, Do<&B::openPattern>,
                            InParens<opt<Label<&B::labelPart>>, Pattern, Do<&B::addPart>>, Do<&B::closePattern>>> {};

/// A statement, and the separators after it. If the builder goes on past faults, it skips one that has an error.
template <typename... Rules>
struct OrSkipped : seq<Rules...> {
  template <tao::pegtl::apply_mode applies, tao::pegtl::rewind_mode rewinds, template <typename...> class Action,
            template <typename...> class Control>
  static bool match(auto& input, TreeBuilder& builder) {
    const TreeBuilder::Mark mark = builder.mark(input.current());
    try {
      return seq<Rules...>::template match<applies, rewinds, Action, Control>(input, builder);
    } catch (const Error& error) {
      if (!builder.canSkip(error)) throw;
      input.iterator() = builder.skip(mark, error);
      return true;
    }
  }
};

struct Separator : Is<Newline, Semicolon> {};
template <typename Line>
struct Lines : seq<star<Separator>,
                   star<not_at<Is<CloseBrace, End>>,
                        OrSkipped<Line, Do<&B::closeStatement>,
                                  Expect<"the end of the statement", plus<Separator>, At<CloseBrace, End>>>>,
                   Skip, Do<&B::close>> {};

struct LambdaHead : seq<sor<seq<NamePattern, Do<&B::addParameter>>, seq<Skip, InParens<Pattern, Do<&B::addParameter>>>>,
                        Do<&B::closeParameters>, Is<Arrow>> {};
struct Lambda : seq<Do<&B::atLambda, &B::openLambda>, LambdaHead, Expression, Do<&B::setBody, &B::close>> {};
struct BlockLambda : seq<Do<&B::atBlockLambda, &B::openLambda>, Skip, LambdaHead, Do<&B::openBlock>, Lines<Statement>,
                         Do<&B::setBody, &B::close>> {};
struct Braces : seq<At<OpenBrace>, sor<BlockLambda, seq<Do<&B::openBlock>, Skip, Lines<Statement>>>> {};

struct FirstChange : seq<Do<&B::atWith, &B::turnIntoCopy>, Skip, Expect<"`name = value`", Label<&B::labelComponent>>,
                         Expression, Do<&B::addComponent>> {};
struct Parens : seq<At<OpenParen>, Do<&B::openTuple>, Skip,
                    InParens<opt<Label<&B::labelComponent>>, Expression, Do<&B::addComponent>, opt<FirstChange>>,
                    Do<&B::closeTuple>> {};

struct EmptyMap : seq<Is<Colon>, Do<&B::turnIntoMap>, Expect<"`]`", Is<CloseSquare>>> {};
struct AfterElement : Expect<"`,` or `]`", Is<Comma>, At<CloseSquare>> {};
struct MapRest : seq<Is<Colon>, Do<&B::turnIntoMap>, Expression, Do<&B::addValue>, AfterElement,
                     InSquares<Expression, Do<&B::addKey>, Expect<"`:`", Is<Colon>>, Expression, Do<&B::addValue>>> {};
struct ListRest : seq<AfterElement, InSquares<Expression, Do<&B::addElement>>> {};
struct Squares
    : seq<At<OpenSquare>, Do<&B::openList>, Skip,
          sor<Is<CloseSquare>, EmptyMap, seq<Expression, Do<&B::addElement>, sor<MapRest, ListRest>>>, Do<&B::close>> {
};

struct TrailingBlocks : seq<star<Braces, Do<&B::addTrailingBlock>>, Do<&B::close>> {};
struct Argument : seq<sor<Label<&B::nameArgument>, Do<&B::openArgument>>, Expression, Do<&B::setArgument>> {};
struct Call : seq<Is<OpenParen>, Do<&B::wrapCall>, InParens<Argument>, TrailingBlocks> {};
struct Index
    : seq<Is<OpenSquare>, Do<&B::wrapIndex>, Expression, Expect<"`]`", Is<CloseSquare>>, Do<&B::setKey, &B::close>> {};
struct Component : seq<Is<Dot>, Do<&B::wrapComponent>, Skip, Do<&B::close>,
                       opt<At<OpenBrace>, Do<&B::afterLabel, &B::wrapCall>, TrailingBlocks>> {};

struct Named : seq<at<Identifier>, Do<&B::pushAtom>, Skip, opt<At<OpenBrace>, Do<&B::wrapCall>, TrailingBlocks>> {};
struct Literal : seq<At<Number, String, True, False, Infinity>, Do<&B::pushAtom>, Skip> {};
struct Postfix : seq<sor<Named, Literal, Parens, Squares, Braces>, star<sor<Call, Index, Component>>> {};

struct IfPart : seq<Expression, Do<&B::addIfPart>> {};
struct Conditional : seq<At<If>, Do<&B::openIf>, Skip, Expect<"`(`", Is<OpenParen>>, IfPart,
                         Expect<"`)`", Is<CloseParen>>, IfPart, opt<Is<Else>, IfPart>> {};
struct Prefix : seq<At<Minus, Bang>, Do<&B::openUnary>, Skip, Operand, Do<&B::setOperand>> {};
struct Operand : seq<Do<&B::descend>, Expect<"an expression", Lambda, Postfix, Prefix, Conditional>, Do<&B::ascend>> {};

template <typename Tighter, Token... operators>
using Chain = seq<Tighter, opt<At<operators...>, Do<&B::wrapChain>,
                               plus<Is<operators...>, Do<&B::addOperator>, Tighter, Do<&B::addOperand>>>>;
struct Product : Chain<Operand, Star, Slash, Percent> {};
struct Sum : Chain<Product, Plus, Minus> {};
struct Comparison : Chain<Sum, Less, LessEqual, Greater, GreaterEqual> {};
struct Equality : Chain<Comparison, Equal, NotEqual> {};
struct Conjunction : Chain<Equality, And> {};
struct Expression : Chain<Conjunction, Or> {};

template <Token... keywords>
using Keyword = seq<Is<keywords...>, Do<&B::openKeywordStatement>>;
struct Value : seq<Expression, Do<&B::setValue>> {};
struct Binding : seq<Do<&B::setPattern>, Expect<"`=`", Is<Assign>>, Value> {};
struct NameBinding : seq<Expect<"a name", NamePattern>, Binding> {};
struct Range : seq<Is<In>, Do<&B::openTuple>, Expression, Do<&B::addComponent>, Expect<"`..`", Is<DotDot>>, Expression,
                   Do<&B::addComponent, &B::close, &B::setRange>> {};
struct Signature : seq<Expect<"a name", Identifier>, Do<&B::nameFunction>, Expect<"`(`", Is<OpenParen>>,
                       InParens<Pattern, Do<&B::addParameter>, opt<Is<Assign>, Expression, Do<&B::setDefault>>>,
                       Do<&B::closeSignature>> {};

struct ValLine : seq<Keyword<Val>, Pattern, Binding> {};
struct DefLine
    : seq<Keyword<Def>, Signature, Expect<"`=` or `{`", Braces, seq<Is<Assign>, Expression>>, Do<&B::setBody>> {};
struct HoleLine
    : Expect<"`val`, `def`, `observe`, `action`, `choose`, `when`, `target` or `reward`", ValLine, DefLine,
             seq<Keyword<Observe, Action>, NameBinding>, seq<Keyword<Choose>, NameBinding, Expect<"`in`", Range>>,
             seq<Keyword<When, Target, Reward>, Value>> {};
struct HoleDefinition : seq<Keyword<Hole>, Signature, Expect<"`{`", At<OpenBrace>>, Do<&B::openBlock>, Skip,
                            Lines<HoleLine>, Do<&B::setBody>> {};
struct Alias : seq<Do<&B::atAs>, Skip, Expect<"a name", Identifier>, Do<&B::setAlias>> {};
struct Statement : sor<ValLine, DefLine, HoleDefinition, seq<Keyword<Param>, NameBinding, opt<Range>>,
                       seq<Keyword<Import>, Expect<"a path", Is<String>>, Do<&B::setPath>, opt<Alias>>,
                       seq<Do<&B::openStatement>, Value>> {};

using File = Lines<Statement>;

}  // namespace grammar
}  // namespace

std::unique_ptr<ast::Function> parse(const Sources& sources, std::uint32_t file, Faults* faults) {
  return parse(tokenise(sources, file, faults), faults);
}

std::unique_ptr<ast::Function> parse(const Tokens& tokens, Faults* faults) {
  TreeBuilder builder(tokens, faults);
  tao::pegtl::memory_input<tao::pegtl::tracking_mode::lazy> input(tokens.kinds, "");
  tao::pegtl::parse<grammar::File>(input, builder);
  return std::move(builder).finish();
}

}  // namespace shoal::lang
