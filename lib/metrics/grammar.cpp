// The grammar of formulas. It never backtracks over an action, so the actions can emit terms as
// they go. Binary operators are read as a flat chain and ordered by a table, which keeps the stack
// shallow.
#include <algorithm>
#include <limits>
#include <tao/pegtl.hpp>
#include <utility>

#include "perfrig/metrics/event_name.h"
#include "perfrig/metrics/expression.h"
#include "perfrig/support/error.h"
#include "perfrig/support/text.h"

namespace perfrig {
namespace formula_grammar {
namespace {

namespace peg = tao::pegtl;

struct Infix {
  std::string_view spelling;
  Operation operation = Operation::kNumber;
  // Higher binds tighter. 0 marks the start of a chain.
  int binding = 0;
};

constexpr std::array<Infix, 12> kInfixes = {{
    {"|", Operation::kOr, 1},
    {"^", Operation::kXor, 2},
    {"&", Operation::kAnd, 3},
    {"<", Operation::kLess, 4},
    {"<=", Operation::kLessOrEqual, 4},
    {">", Operation::kGreater, 4},
    {">=", Operation::kGreaterOrEqual, 4},
    {"+", Operation::kAdd, 5},
    {"-", Operation::kSubtract, 5},
    {"*", Operation::kMultiply, 6},
    {"/", Operation::kDivide, 6},
    {"%", Operation::kRemainder, 6},
}};

class Builder {
 public:
  Builder(std::string_view text, std::string_view subject) : text_(text), subject_(subject) {}

  [[noreturn]] void refuse(std::string_view place, const std::string& cause) const {
    throw ParseError(subject_, text_, offset_of(place), cause);
  }

  // Blames the character itself where no formula could have it.
  [[noreturn]] void expected(std::string_view place, std::string_view wanted) const {
    const std::string_view rest = text_.substr(offset_of(place));
    if (rest.empty()) refuse(place, "expected " + std::string(wanted) + ", but the formula ends");
    const char letter = to_lower(rest.substr(0, 1))[0];
    if (letter == '\\') refuse(place, "a backslash escapes only '-', ',' and '=', within a name");
    if (letter < ' ' || letter > '~') refuse(place, "unknown character; formulas are plain ASCII");
    if (contains("!\"$';=[]`{}~", letter)) {
      refuse(place, "unknown character '" + std::string(1, letter) + "'");
    }
    refuse(place, "expected " + std::string(wanted));
  }

  void emit(FormulaTerm term) {
    for (std::size_t i = operand_count(term.operation); i-- > 0; values_.pop_back()) {
      term.operands.at(i) = values_.back();
    }
    values_.push_back(static_cast<std::uint32_t>(expression_.terms.size()));
    expression_.terms.push_back(term);
  }

  void emit_name(Operation operation, std::string_view name) {
    if (name.size() > kLongestFormulaName) {
      refuse(name, "a name may have " + std::to_string(kLongestFormulaName) + " bytes at most");
    }
    emit({.operation = operation, .name = static_cast<std::uint32_t>(expression_.names.size())});
    expression_.names.push_back(operation == Operation::kLiteral ? to_lower(name)
                                                                 : unescape_event_name(name));
  }

  void start_chain() { pending_.emplace_back(); }

  void add_infix(const Infix& infix) {
    reduce(infix.binding);
    pending_.push_back(infix);
  }

  void end_chain() {
    reduce(1);
    pending_.pop_back();
  }

  void descend(std::string_view place) {
    if (++depth_ <= kDeepestFormula) return;
    refuse(place, "nested deeper than the limit of " + std::to_string(kDeepestFormula) + " levels");
  }

  void ascend() { --depth_; }

  Expression finish() { return std::move(expression_); }

 private:
  std::size_t offset_of(std::string_view place) const {
    return static_cast<std::size_t>(place.data() - text_.data());
  }

  void reduce(int binding) {
    for (; pending_.back().binding >= binding; pending_.pop_back()) {
      emit({.operation = pending_.back().operation});
    }
  }

  std::string_view text_;
  std::string_view subject_;
  Expression expression_;
  std::vector<std::uint32_t> values_;
  std::vector<Infix> pending_;
  std::size_t depth_ = 0;
};

// A rule that has a static `act` is given the text that it matched.
template <typename Rule>
struct Action : peg::nothing<Rule> {};

template <typename Rule>
  requires requires { &Rule::act; }
struct Action<Rule> {
  template <typename Input>
  static void apply(const Input& input, Builder& builder) {
    Rule::act(input.string_view(), builder);
  }
};

enum class Wanted : std::uint8_t { kOperand, kName, kOpen, kClose, kComma, kElse, kEnd };

constexpr std::array<std::string_view, 7> kWantedWords = {
    "a number, a name or '('", "a name", "'('", "')'", "','", "'else'", "an operator or the end"};

template <Wanted What>
struct Missing : peg::success {
  static void act(std::string_view place, Builder& builder) {
    builder.expected(place, kWantedWords[static_cast<std::size_t>(What)]);
  }
};

struct Blanks : peg::star<peg::space> {};

template <typename Rule, Wanted What>
struct Expect : peg::seq<peg::sor<Rule, Missing<What>>, Blanks> {};

template <Operation What, typename... Rules>
struct Emitting : peg::seq<Rules...> {
  static void act(std::string_view, Builder& builder) { builder.emit({.operation = What}); }
};

template <void (Builder::*Step)()>
struct Doing : peg::success {
  static void act(std::string_view, Builder& builder) { (builder.*Step)(); }
};

struct Descend : peg::success {
  static void act(std::string_view place, Builder& builder) { builder.descend(place); }
};

template <typename... Rules>
struct Nested : peg::seq<Descend, Rules..., Doing<&Builder::ascend>> {};

struct NameLetter : peg::sor<peg::alnum, peg::one<'_', '.', ':', '@', '?'>,
                             peg::seq<peg::one<'\\'>, peg::one<'-', ',', '='>>> {};
// Between two @, the marks of terms need no backslash.
struct Terms
    : peg::seq<peg::one<'@'>,
               peg::star<peg::not_at<peg::one<'@'>>, peg::sor<NameLetter, peg::one<'=', ','>>>,
               peg::one<'@'>> {};
struct Letters : peg::plus<peg::sor<Terms, NameLetter>> {};

template <typename Spelling>
struct Keyword : peg::seq<Spelling, peg::not_at<NameLetter>, Blanks> {};

struct If : Keyword<peg::string<'i', 'f'>> {};
struct Else : Keyword<peg::string<'e', 'l', 's', 'e'>> {};

template <Operation What>
struct Name : peg::seq<peg::not_at<peg::sor<If, Else>>, Letters> {
  static void act(std::string_view text, Builder& builder) { builder.emit_name(What, text); }
};

struct Digits : peg::plus<peg::digit> {};

// What goes on with a name's letters is a name, as 4K_ALIAS and 0x410fd490 are.
struct Number : peg::seq<peg::sor<peg::seq<Digits, peg::opt<peg::one<'.'>, peg::opt<Digits>>>,
                                  peg::seq<peg::one<'.'>, Digits>>,
                         peg::opt<peg::one<'e', 'E'>, peg::opt<peg::one<'+', '-'>>, Digits>,
                         peg::not_at<NameLetter>> {
  static void act(std::string_view text, Builder& builder) {
    const auto number = parse_number<double>(text);
    if (!number) builder.refuse(text, "this number is out of range");
    builder.emit({.number = *number});
  }
};

struct NotANumber : Keyword<peg::string<'N', 'a', 'N'>> {
  static void act(std::string_view, Builder& builder) {
    builder.emit({.number = std::numeric_limits<double>::quiet_NaN()});
  }
};

struct Literal : peg::seq<peg::one<'#'>, peg::star<NameLetter>> {
  static void act(std::string_view text, Builder& builder) {
    const auto& known = formula_literals();
    if (std::find(known.begin(), known.end(), to_lower(text)) == known.end()) {
      builder.refuse(text, "unknown literal" + suggest(text, known));
    }
    builder.emit_name(Operation::kLiteral, text);
  }
};

struct Formula;
struct Operand;
struct Open : Expect<peg::one<'('>, Wanted::kOpen> {};
struct Close : Expect<peg::one<')'>, Wanted::kClose> {};

template <typename Spelling, Operation What>
struct CallOfTwo
    : Emitting<What, Keyword<Spelling>,
               Nested<Open, Formula, Expect<peg::one<','>, Wanted::kComma>, Formula>, Close> {};

template <typename Spelling, Operation What>
struct CallOfName : peg::seq<Keyword<Spelling>, Open, Expect<Name<What>, Wanted::kName>, Close> {};

struct UnknownCall : peg::seq<peg::not_at<peg::sor<If, Else>>, Letters, Blanks, peg::one<'('>> {
  static void act(std::string_view text, Builder& builder) {
    const std::vector<std::string> known = {
        "min", "max", "d_ratio", "source_count", "aggr_nr", "has_event", "strcmp_cpuid_str"};
    builder.refuse(text,
                   "unknown function" + suggest(trim(text.substr(0, text.size() - 1)), known));
  }
};

struct Call : peg::sor<CallOfTwo<peg::string<'m', 'i', 'n'>, Operation::kMin>,
                       CallOfTwo<peg::string<'m', 'a', 'x'>, Operation::kMax>,
                       CallOfTwo<TAO_PEGTL_STRING("d_ratio"), Operation::kRatio>,
                       CallOfName<TAO_PEGTL_STRING("source_count"), Operation::kSourceCount>,
                       CallOfName<TAO_PEGTL_STRING("aggr_nr"), Operation::kSiteCount>,
                       CallOfName<TAO_PEGTL_STRING("has_event"), Operation::kHasEvent>,
                       CallOfName<TAO_PEGTL_STRING("strcmp_cpuid_str"), Operation::kCpuidMatches>,
                       UnknownCall> {};

struct Negation : Emitting<Operation::kNegate, peg::one<'-'>, Blanks, Nested<Operand>> {};
struct Parenthesised : peg::seq<peg::one<'('>, Blanks, Nested<Formula>, Close> {};

struct Operand : Expect<peg::sor<Parenthesised, Negation, Number, NotANumber, Literal, Call,
                                 Name<Operation::kName>>,
                        Wanted::kOperand> {};

struct Operator : peg::sor<peg::seq<peg::one<'<', '>'>, peg::opt<peg::one<'='>>>,
                           peg::one<'|', '^', '&', '+', '-', '*', '/', '%'>> {
  static void act(std::string_view text, Builder& builder) {
    builder.add_infix(*std::find_if(kInfixes.begin(), kInfixes.end(),
                                    [&](const Infix& infix) { return infix.spelling == text; }));
  }
};

struct Chain : peg::seq<Doing<&Builder::start_chain>, Operand, peg::star<Operator, Blanks, Operand>,
                        Doing<&Builder::end_chain>> {};

struct Branches
    : Emitting<Operation::kConditional, If, Chain, Expect<Else, Wanted::kElse>, Nested<Formula>> {};

struct Formula : peg::seq<Chain, peg::opt<Branches>> {};
struct Whole : peg::seq<Blanks, Formula, Expect<peg::eof, Wanted::kEnd>> {};

}  // namespace
}  // namespace formula_grammar

Expression parse_expression(std::string_view text, std::string_view subject) {
  namespace grammar = formula_grammar;
  if (text.size() > kLongestFormula) {
    throw ParseError(subject, text, kLongestFormula,
                     "longer than the limit of " + std::to_string(kLongestFormula) + " bytes");
  }
  grammar::Builder builder(text, subject);
  tao::pegtl::memory_input<tao::pegtl::tracking_mode::lazy> input(text.data(), text.size(), "");
  tao::pegtl::parse<grammar::Whole, grammar::Action>(input, builder);
  return builder.finish();
}

}  // namespace perfrig
