#include "perfrig/events/syntax.h"

#include <tao/pegtl/ascii.hpp>
#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/parse.hpp>
#include <tao/pegtl/rules.hpp>

#include "perfrig/support/error.h"

namespace perfrig {
namespace event_grammar {
namespace {

using namespace tao::pegtl;

// Matches nothing; its action reports the mistake, so no rule backtracks over an action.
template <const std::string_view& Cause>
struct Refuse : success {};
template <typename Rule, const std::string_view& Cause>
using Expect = sor<Rule, Refuse<Cause>>;

constexpr std::string_view kWantEvent = "expected an event's name";
constexpr std::string_view kWantPart = "expected modifiers or a tracepoint's name after ':'";
constexpr std::string_view kWantModifiers = "expected modifiers after ':'";
constexpr std::string_view kWantTerm = "expected a term, such as event=0x3c";
constexpr std::string_view kWantValue = "expected a value after '='";
constexpr std::string_view kWantQuote = "expected a closing quote";
constexpr std::string_view kWantSlash = "expected ',' or the closing '/'";
constexpr std::string_view kWantBrace = "expected ',' or the closing '}'";
constexpr std::string_view kWantComma = "expected ',' or the end";
constexpr std::string_view kNoNesting = "groups do not nest";

using Gap = star<space>;
using Comma = seq<Gap, one<','>, Gap>;
using Word = plus<sor<alnum, one<'_', '-', '.', '*', '?', '[', ']', '!'>>>;

struct TermName : Word {};
struct BareValue : plus<not_one<',', '/', '\'', '{', '}', ' ', '\t', '\r', '\n'>> {};
struct QuotedValue : star<not_one<'\''>> {};
using Value = sor<seq<one<'\''>, QuotedValue, Expect<one<'\''>, kWantQuote>>, BareValue>;
using Term = seq<TermName, opt<Gap, one<'='>, Gap, Expect<Value, kWantValue>>>;
using Terms = seq<Gap, opt<Term, star<Comma, Expect<Term, kWantTerm>>>, Gap>;

struct Name : Word {};
struct Part : Word {};
struct OpenTerms : one<'/'> {};
struct Modifiers : plus<alpha> {};
using TermList = seq<OpenTerms, Terms, Expect<one<'/'>, kWantSlash>,
                     sor<seq<one<':'>, Expect<Modifiers, kWantModifiers>>, opt<Modifiers>>>;
struct Event : seq<Name, rep_opt<2, one<':'>, Expect<Part, kWantPart>>, opt<TermList>> {};

struct StartItem : success {};
struct OpenGroup : seq<opt<Word>, one<'{'>> {};
struct GroupModifiers : plus<alpha> {};
using Member = sor<Event, seq<at<one<'{'>>, Refuse<kNoNesting>>, Refuse<kWantEvent>>;
using Group = seq<OpenGroup, Gap, list<Member, Comma>, Gap, Expect<one<'}'>, kWantBrace>,
                  opt<one<':'>, Expect<GroupModifiers, kWantModifiers>>>;
using Item = seq<StartItem, Expect<sor<Group, Event>, kWantEvent>>;
using End = Expect<eof, kWantComma>;
struct WholeList : seq<Gap, list<Item, Comma>, Gap, End> {};
struct WholeTerms : seq<Terms, End> {};

struct Builder {
  std::string_view text;
  std::vector<GroupSyntax> groups;

  EventSyntax& event() { return groups.back().events.back(); }

  void on(StartItem, std::string_view) { groups.emplace_back(); }
  void on(OpenGroup, std::string_view) { groups.back().braced = true; }
  void on(GroupModifiers, std::string_view word) { groups.back().modifiers = word; }
  void on(Name, std::string_view word) { groups.back().events.push_back({.name = word}); }
  void on(Part, std::string_view word) { event().parts.push_back(word); }
  void on(OpenTerms, std::string_view) { event().terms.emplace(); }
  void on(TermName, std::string_view word) { event().terms->push_back({.name = word}); }
  void on(BareValue, std::string_view word) { event().terms->back().value = word; }
  void on(QuotedValue, std::string_view word) { event().terms->back().value = word; }
  void on(Modifiers, std::string_view word) { event().modifiers = word; }
  void on(Event, std::string_view word) { event().text = word; }
  template <const std::string_view& Cause>
  void on(Refuse<Cause>, std::string_view place) const {
    refuse_event(text, place, Cause);
  }
};

template <typename Rule>
struct Action : nothing<Rule> {};

template <typename Rule>
  requires requires(Builder& builder) { builder.on(Rule{}, std::string_view()); }
struct Action<Rule> {
  template <typename Input>
  static void apply(const Input& input, Builder& builder) {
    builder.on(Rule{}, input.string_view());
  }
};

template <typename Grammar>
void build(Builder& builder) {
  memory_input<tracking_mode::lazy, eol::lf_crlf, const char*> input(builder.text.data(),
                                                                     builder.text.size(), "");
  parse<Grammar, Action>(input, builder);
}

}  // namespace
}  // namespace event_grammar

void refuse_event(std::string_view text, std::string_view place, std::string_view cause) {
  throw ParseError("event", text, static_cast<std::size_t>(place.data() - text.data()), cause);
}

bool is_event_modifiers(std::string_view text) {
  return !text.empty() && text.find_first_not_of("ukhHGIpPSDWebRX") == std::string_view::npos;
}

std::vector<GroupSyntax> parse_event_syntax(std::string_view text) {
  event_grammar::Builder builder{.text = text};
  event_grammar::build<event_grammar::WholeList>(builder);
  return std::move(builder.groups);
}

std::vector<TermSyntax> parse_term_syntax(std::string_view text) {
  event_grammar::Builder builder{.text = text};
  builder.groups.emplace_back().events.emplace_back().terms.emplace();
  event_grammar::build<event_grammar::WholeTerms>(builder);
  return std::move(*builder.event().terms);
}

}  // namespace perfrig
