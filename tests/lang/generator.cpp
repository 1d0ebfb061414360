#include "tests/lang/generator.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

namespace shoal::test {
namespace {

// A type is a letter: n num, b bool, s string, p pair of nums, r record of a num and a string, l list of nums,
// m map from num to num, and f function from num to num, which may be aggregate. A capital may also be a field.
// In a rule's text:
//   $t  is an expression of that type;
//   ?t  is one that can be evaluated for a single entry of a field: not aggregate, and with no effect;
//   ~t  is one that does not read a field either;
//   @t  is a new variable, which is visible from the next `=>` or `;` on.
enum Freedom : std::uint8_t { sealed, entrywise, any };

struct Rule {
  char type;
  Freedom needs;
  std::string_view text;
};

// The sign of a zero is left open by `min` and by sums, so no rule divides by one that may be negative.
// clang-format off
constexpr auto rules = std::to_array<Rule>({
  {'n', sealed, "0"}, {'n', sealed, "1"}, {'n', sealed, "2.5"}, {'n', sealed, "infinity"}, {'n', sealed, "speed"},
  {'n', sealed, "mid()"}, {'n', sealed, "(mid() % 3)"}, {'n', sealed, "time()"}, {'n', sealed, "deltaTime()"},
  {'n', sealed, "sense(\"heat\")"}, {'n', any, "random()"},
  {'n', sealed, "($n + $n)"}, {'n', sealed, "($n - $n * $n)"}, {'n', sealed, "($n / abs($n))"}, {'n', sealed, "($n % $n)"},
  {'n', sealed, "-abs($n)"}, {'n', sealed, "min($n, $n)"}, {'n', sealed, "max(round($n), floor($n))"},
  {'n', sealed, "atan2(sin($n), sqrt(abs($n)))"}, {'n', sealed, "$p._2"}, {'n', sealed, "size($s)"},
  {'n', sealed, "(asin(tanh($n)) + acos(sign($n)) * atan($n))"}, {'n', any, "gaussian()"}, {'n', any, "gaussian($n, $n)"},
  {'n', sealed, "norm(($n, $n, $n))"}, {'n', sealed, "dot($p, $p)"}, {'n', sealed, "distance($p, $p)"},
  {'p', sealed, "unit($p)"}, {'p', sealed, "rotate($p, $n)"}, {'P', entrywise, "rotate(unit($P), $N)"},
  {'N', entrywise, "(dot($P, $P) * sign($N) + distance($P, $p))"},
  {'n', sealed, "get($l, $n, $n)"}, {'n', sealed, "get($m, $n, $n)"}, {'n', sealed, "($l + [$n])[0]"},
  {'n', sealed, "scale($n)"}, {'n', sealed, "scale(by = $n, v = $n)"}, {'n', sealed, "triangle(min($n, 4))"},
  {'n', sealed, "fold($l, $n, (@n, @n) => $n)"}, {'n', sealed, "fold($m, $n, (@n, (@n, @n)) => $n)"},
  {'n', entrywise, "self($N)"}, {'n', any, "$f($n)"}, {'n', any, "twice($f, $n)"},
  {'n', any, "minHood($N)"}, {'n', any, "maxHood($N)"}, {'n', any, "sumHood($N)"}, {'n', any, "meanHood($N)"},
  {'n', any, "minHoodPlus($N)"}, {'n', any, "maxHoodPlus($N)"}, {'n', any, "sumHoodPlus($N)"},
  {'n', any, "meanHoodPlus($N)"}, {'n', any, "countHood($B)"}, {'n', any, "countHoodPlus($B)"},
  {'n', any, "minHoodPlus($N + nbrRange())"}, {'n', any, "minHoodPlusBy($N, $N, $n)"},
  {'n', any, "foldhood($n, (@n, @n) => ~n) { $N }"}, {'n', any, "layers(mid() % 3, $n)"},
  {'n', any, "choose($n, $b)"}, {'n', any, "reach($b)"}, {'n', any, "({ output(\"o\", $n); $n })"},
  {'n', any, "({ if ($b) output(\"s\", $s); $n })"},
  // Every wait is whole and no change can shorten it, so synchronous rounds stay so.
  {'n', any, "({ nextRound(if ($b) 2 else 3); $n })"}, {'n', any, "({ if ($b) nextRound(1, $b); $n })"},
  {'n', any, "({ send($b); $n })"}, {'b', any, "({ if ($b) send($b); $b })"},

  {'b', sealed, "true"}, {'b', sealed, "false"}, {'b', sealed, "(mid() % 2 == 0)"}, {'b', sealed, "(mid() < 5)"},
  {'b', sealed, "((mid() + floor(time())) % 3 > 0)"}, {'b', sealed, "($n < $n)"}, {'b', sealed, "($n >= $n)"},
  {'b', sealed, "($p <= $p)"}, {'b', sealed, "($l == $l)"}, {'b', sealed, "($s != $s)"}, {'b', sealed, "!$b"},
  {'b', sealed, "($b && ?b)"}, {'b', sealed, "($b || ?b)"}, {'b', sealed, "isFinite($n)"},
  {'b', sealed, "contains($l, $n)"}, {'b', sealed, "contains($m, $n)"},
  {'b', any, "($b || anyHood($B))"}, {'b', any, "anyHood($B)"}, {'b', any, "allHood($B)"}, {'b', any, "anyHoodPlus($B)"}, {'b', any, "allHoodPlus($B)"},

  {'s', sealed, "\"a\""}, {'s', sealed, "toString(mid() % 2)"}, {'s', sealed, "($s + \"b\")"},
  {'s', sealed, "toString($p)"}, {'s', any, "maxHood($S)"}, {'s', any, "maxHoodPlusBy($P, $S, $s)"},

  {'p', any, "steer($p, $b)"}, {'P', any, "steer(wide($P), $B)"}, {'n', any, "boost($n)"}, {'N', any, "boost(wide($N))"},
  {'p', sealed, "position()"}, {'p', sealed, "($n, $n)"}, {'p', sealed, "($p - $p)"}, {'p', sealed, "($n * $p)"},
  {'p', sealed, "max($p, $p)"}, {'p', any, "minHood($P)"}, {'p', any, "maxHoodPlus($P)"}, {'p', any, "sumHood($P)"},

  {'l', sealed, "range(0, mid() % 3)"}, {'l', sealed, "[$n, $n]"}, {'l', sealed, "take($l + $l, 4)"},
  {'l', sealed, "drop($l + [$n], 1)"}, {'l', sealed, "sort($l)"}, {'l', sealed, "take(keys($m), 4)"},
  {'l', sealed, "take(values($m), 4)"}, {'l', sealed, "map($l, @n => $n)"}, {'l', sealed, "filter($l, @n => $b)"},
  {'l', sealed, "take(map($m, @p => $n), 4)"}, {'l', any, "minHood($L)"}, {'l', any, "map($l, $f)"},
  {'l', any, "rep([]) { l => take([$n] + l, 3) }"}, {'l', any, "take(foldhoodPlus([], (l, x) => l + [x]) { $N }, 4)"},

  {'m', sealed, "[mid() % 2: 1]"}, {'m', sealed, "[$n: $n, $n: $n]"}, {'m', sealed, "put($m, $n, $n)"},
  {'m', sealed, "remove($m, $n)"}, {'m', sealed, "filter($m, (@n, @n) => $b)"},
  {'m', any, "spawn(take($l, 1)) { @n => ($n, $b) }"}, {'m', any, "rep([:]) { m => put(m, $n, $n) }"},

  {'r', sealed, "(cost = mid() % 2, tag = \"a\")"}, {'r', sealed, "(cost = $n, tag = $s)"}, {'r', sealed, "min($r, $r)"},
  {'r', sealed, "($r with cost = $n)"}, {'r', sealed, "($r with tag = $s, cost = $n)"}, {'r', any, "minHood($R)"},
  {'r', sealed, "sort([$r, $r])[1]"}, {'r', sealed, "get([$r: $r], $r, $r)"}, {'r', any, "maxHoodPlusBy($R, $R, $r)"},
  {'n', sealed, "$r.cost"}, {'n', any, "(by = $n, f = $f).f($n)"}, {'n', any, "sumHood((a = $N, b = $P)).b._1"},
  {'s', sealed, "$r.tag"}, {'s', sealed, "toString($r)"}, {'b', sealed, "($r < $r)"},
  {'R', entrywise, "(cost = nbrRange(), tag = \"b\")"}, {'R', entrywise, "(cost = $N, tag = $S)"},
  {'R', entrywise, "($R with cost = $N)"}, {'N', entrywise, "$R.cost"}, {'B', entrywise, "($R >= $R)"},

  {'l', sealed, "($n * $l / abs($n))"}, {'l', sealed, "(add([$n, $n], -[$n, $n]) - [$n, 1])"}, {'l', sealed, "unit($l)"},
  {'l', any, "meanHood([$N, $n])"}, {'l', any, "sumHoodPlus(nbr([$n, $n, $n]))"}, {'l', any, "meanHoodPlus($N * [1, $n])"},
  {'p', any, "sumHood([$P, $P])[1]"}, {'L', entrywise, "($L * $N)"}, {'n', sealed, "indexOf($l, $n)"},
  {'l', sealed, "sortBy($l, @n => $n)"}, {'l', sealed, "map(zip($l, [$r, $r]), (@n, @r) => $n)"},
  {'p', sealed, "get(sortBy($m, @p => $s), 0, (1, 2))"}, {'m', sealed, "merge($m, $m)"},
  {'m', sealed, "merge($m, $m, (@n, @n) => $n)"},

  {'n', sealed, "other.speed"}, {'n', any, "other.scale { $n }"}, {'f', any, "other.scale"},

  {'f', any, "abs"}, {'f', any, "counting"}, {'f', any, "(@n => $n)"}, {'f', any, "(if ($b) $f else $f)"},
  {'f', any, "mux($b, $f, $f)"},

  {'N', entrywise, "nbrId()"}, {'N', entrywise, "nbrRange()"}, {'N', entrywise, "nbrLag()"},
  {'N', entrywise, "($N + $N)"}, {'N', entrywise, "($N * $n - $N)"}, {'N', entrywise, "($n / abs($N))"},
  {'N', entrywise, "($N % $N)"}, {'N', entrywise, "min($N, $N)"}, {'N', entrywise, "-ceil($N)"},
  {'N', entrywise, "$P._1"}, {'N', entrywise, "get($L, $N, $N)"}, {'N', entrywise, "get([$N: $N], $N, $n)"},
  {'N', entrywise, "scale($N, $N)"}, {'N', entrywise, "triangle(min($N, 3))"},
  {'N', entrywise, "fold($L, $N, (@n, @n) => ~n)"}, {'N', entrywise, "fold($l, $N, (@N, @n) => ?N)"}, {'N', any, "weigh($N)"},
  {'B', entrywise, "(nbrId() > mid())"}, {'B', entrywise, "($N <= $N)"}, {'B', entrywise, "($P < $P)"},
  {'B', entrywise, "($S == $S)"}, {'B', entrywise, "($B && ?B)"}, {'B', entrywise, "(!$B || ?B)"},
  {'B', any, "($B && nbr($b))"},
  {'S', entrywise, "toString(nbrId())"}, {'S', entrywise, "($S + \"c\")"},
  {'P', entrywise, "nbrVector()"}, {'P', entrywise, "($N, $n)"}, {'P', entrywise, "($P + $P / abs($N))"},
  {'P', entrywise, "min($P, $P)"},
  {'L', entrywise, "[nbrId()]"}, {'L', entrywise, "take([$N] + $L, 3)"}, {'L', entrywise, "sort($L)"},

  // These stand for every local type t, or every field type T.
  {'t', sealed, "(if ($b) $t else $t)"}, {'t', sealed, "branch($b) { $t } { $t }"},
  {'t', sealed, "mux($b) { $t } { $t }"}, {'t', sealed, "({ val @t = $t; $t })"},
  {'t', sealed, "({ val (@n, @l) = ($n, $l); $t })"}, {'t', entrywise, "({ val @N = $N; $t })"},
  {'t', sealed, "({ val (tag = @s, cost = @n) = $r; $t })"}, {'t', entrywise, "({ val (cost = @N) = $R; $t })"},
  {'t', any, "rep($t) { @t => $t }"}, {'t', any, "share($t) { @T => $t }"},
  {'t', any, "exchange($t) { @T => ($t, wide($T)) }"}, {'t', any, "exchange($n) { @N => ($t, wide($N)) }"}, {'t', any, "exchange($n) { @N => ($t, $n) }"},
  {'t', any, "alignedOn($b) { $t }"}, {'t', any, "alignedOn(($s, $b)) { $t }"},
  {'T', sealed, "$t"}, {'T', entrywise, "mux($B) { $T } { $T }"}, {'T', entrywise, "(if ($B) ?T else ?T)"},
  {'T', any, "nbr($t)"}, {'T', any, "nbr { $t }"}, {'T', any, "rep(wide($T)) { @T => $T }"},
  {'T', any, "exchange($t) { @T => ($T, wide($T)) }"},
});
// clang-format on

constexpr std::string_view prelude = R"(import "tests/lang/imported.agg" as other
param speed = 3
def scale(v, by = 2) = v * by
def wide(x) = mux(nbrId() < 0) { x } { x }
def reach(source) = share(infinity) { d => mux(source) { 0 } { minHoodPlus(d + nbrRange()) } }
def twice(f, x) = f(f(x))
def triangle(n) = if (n <= 0) 0 else n + triangle(n - 1)
def counting(x) = rep(x) { n => n + countHood(true) }
def layers(n, x) = if (n <= 0) x else sumHood(nbr(x)) + layers(n - 1, x + 1)
hole choose(x, open) {
  observe before = lastAction()
  action keep = x
  action mix = meanHood(nbr(x))
  when open
}
hole weigh(x) {
  observe high = x > 1
  action keep = x
  action drop = 0
}
hole steer(target, open) {
  observe at = target
  observe before = lastAction()
  choose push = target * 2 in (-3, 1)..speed
  when open
}
hole boost(x) {
  observe level = x
  choose gain = lastAction() / 2 + x in 0.5..speed * 4
}
)";

bool isField(char type) { return std::isupper(type) != 0; }
char asLocal(char type) { return static_cast<char>(std::tolower(type)); }
/// Maps are never sent whole, which keeps the rules few.
char asField(char type) { return type == 'm' ? type : static_cast<char>(std::toupper(type)); }

bool fits(const Rule& rule, char type, Freedom freedom, int depth) {
  if (rule.needs > freedom || (depth <= 0 && rule.text.find_first_of("$?~") != std::string_view::npos)) return false;
  if (rule.type == 't') return !isField(type) && type != 'f' && (type != 'm' || rule.text.find('T') == rule.text.npos);
  return rule.type == 'T' ? isField(type) : rule.type == type;
}

/// Few programs may sleep or keep silent, since those miss most of the short cuts that the others are to test.
bool maySetPace(std::uint64_t seed) { return seed % 7 == 3; }

bool setsPace(const Rule& rule) {
  return rule.text.find("nextRound(") != rule.text.npos || rule.text.find(" send(") != rule.text.npos;
}

class Writer {
 public:
  Writer(std::uint64_t seed, std::set<std::size_t>& used, bool mayPace)
      : random_(seed), mayPace_(mayPace), used_(used) {}

  std::string expand(std::string_view text, char own, Freedom freedom, int depth) {
    const std::size_t outerVariables = variables_.size();
    std::vector<Variable> declared;
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const char mark = text[at];
      if (mark == ';' || text.substr(at, 2) == "=>") {
        for (Variable& variable : std::exchange(declared, {})) variables_.push_back(std::move(variable));
      }
      // The lambda of a `foldhood` or `fold` ends before the rule does, and its variables with it.
      if (text.substr(at, 4) == ") { ") variables_.resize(outerVariables);
      if (std::string_view("$?~@").find(mark) == std::string_view::npos) {
        result += mark;
        continue;
      }
      char type = text[++at];
      if (asLocal(type) == 't') type = isField(type) ? asField(own) : asLocal(own);
      if (mark == '@') {
        result += declared.emplace_back(Variable{.name = "v" + std::to_string(++names_), .type = type}).name;
      } else {
        const Freedom most = mark == '?' ? entrywise : any;
        result += expression(type, mark == '~' ? sealed : std::min(freedom, most), depth - 1);
      }
    }
    variables_.resize(outerVariables);
    return result;
  }

 private:
  struct Variable {
    std::string name;
    char type = 'n';
  };

  std::string expression(char type, Freedom freedom, int depth) {
    std::vector<const Variable*> variables;
    for (const Variable& variable : variables_) {
      if (variable.type == type || variable.type == asLocal(type)) variables.push_back(&variable);
    }
    if (!variables.empty() && random_() % 6 < (depth <= 0 ? 4U : 1U)) {
      return variables[random_() % variables.size()]->name;
    }
    std::vector<std::size_t> choices;
    for (std::size_t i = 0; i < rules.size(); ++i) {
      if (fits(rules[i], type, freedom, depth) && (mayPace_ || !setsPace(rules[i]))) choices.push_back(i);
    }
    const std::size_t chosen = choices[random_() % choices.size()];
    used_.insert(chosen);
    return expand(rules[chosen].text, type, freedom, depth);
  }

  std::mt19937_64 random_;
  bool mayPace_;
  std::set<std::size_t>& used_;
  std::vector<Variable> variables_;
  int names_ = 0;
};

}  // namespace

std::string Generator::program(std::uint64_t seed) {
  constexpr auto shapes = std::to_array<std::string_view>(
      {"$n", "val @N = $N;\n($b, $p)", "val @l = $l;\n($m, $s)", "val @n = $n;\nval @B = $B;\n($n, $l)"});
  const int depth = 3 + static_cast<int>(seed / shapes.size() % 3);
  // A program that can keep silent gives its messages longer lives, so that must not depend on the optimiser.
  return std::string(prelude) + (maySetPace(seed) ? "if (time() < 0) send(false)\n" : "") +
         Writer(seed, used_, maySetPace(seed)).expand(shapes[seed % shapes.size()], 'n', any, depth) + "\n";
}

std::string Generator::loop(std::uint64_t seed) {
  constexpr auto shapes = std::to_array<std::string_view>({
      "spawn(range(mid(), mid() + 7)) { @n => (share($n) { @N => $n }, true) }",
      "val @N = $N;\nspawn(range(0, 10)) { @n => ((minHoodPlus($N + nbr($n)), $n), $b) }",
      "val @N = $N;\nif ($b) map(range(0, 9), @n => rep($n) { @n => $n + sumHood($N) }) else []",
      "val @p = $p;\nmap(range(-3, 8), @n => ($n, $b))",
      "(foldhood($l, (@l, @l) => take(~l, 4)) { $L }, gossip([$n % 3], (a, b) => take(sort(a + b), 2)))",
      "foldhoodPlus(($s, $n), ((@s, @n), (@s, @n)) => (max(~s, ~s), ~n)) { ($S, $N) }",
  });
  const int depth = 1 + static_cast<int>(seed / shapes.size() % 3);
  return std::string(prelude) + Writer(seed, used_, false).expand(shapes[seed % shapes.size()], 'n', any, depth) + "\n";
}

std::size_t Generator::unusedRules() const { return rules.size() - used_.size(); }

}  // namespace shoal::test
